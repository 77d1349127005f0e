from dataclasses import replace
from itertools import pairwise
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.politeness import pace
from crawler.politeness.gate import Gate, Limits
from crawler.politeness.verdict import REFUSALS, Judgement, Verdict
from tests.politeness.simulation import (
    OK,
    START,
    TOO_MANY,
    script,
    simulate,
    sliding_window,
    token_bucket,
)

CHALLENGE = Judgement(Verdict.CHALLENGE, "a captcha")
ERROR = Judgement(Verdict.SERVER_ERROR, "HTTP 500")
FAST = Limits(delay=0, jitter=0, backoff=1, target_concurrency=1)
ROUNDING = 1e-6

any_limits = st.builds(
    Limits,
    delay=st.floats(0.05, 5),
    jitter=st.floats(0, 2),
    concurrency=st.integers(1, 6),
    backoff=st.floats(0.1, 30),
    halt_for=st.just(60),
    target_concurrency=st.none() | st.floats(0.5, 6),
)


def moody_site(seed):
    random = Random(seed)
    moods = [OK] * 12 + [CHALLENGE, TOO_MANY, replace(TOO_MANY, retry_after=7), ERROR]
    return lambda now: random.choice(moods)


def moody_crawl(limits, seed):
    return simulate(limits, moody_site(seed), 300, seed=seed, latency=lambda r: r.uniform(0.01, 3))


def after(gate, judgement, limits=FAST, at=START, **event):
    event = pace.PaceEvent(judgement, **{"granted_at": at, "sent_at": at, "ended_at": at} | event)
    return pace.after_attempt(gate, event, limits, Random(0))


@given(any_limits, st.integers())
def test_no_request_comes_before_the_delay(limits, seed):
    for first, second in pairwise(moody_crawl(limits, seed)):
        counted_from = first.ended_at if limits.concurrency == 1 else first.sent_at
        assert second.sent_at >= counted_from + limits.delay - ROUNDING
        assert second.overlapping < limits.concurrency


@given(any_limits, st.integers())
def test_nothing_is_sent_during_a_pause(limits, seed):
    exchanges = moody_crawl(limits, seed)
    for refused in (e for e in exchanges if e.judgement.verdict in REFUSALS):
        least = refused.judgement.retry_after or 0
        until = max(refused.gate.paused_until, refused.ended_at + least)
        assert not [e for e in exchanges if refused.ended_at < e.sent_at < until - ROUNDING]


@given(any_limits, st.integers())
def test_pauses_only_extend(limits, seed):
    in_order = sorted(moody_crawl(limits, seed), key=lambda exchange: exchange.ended_at)
    ends = [exchange.gate.paused_until for exchange in in_order]
    assert ends == sorted(ends)


def test_a_healthy_site_gets_its_full_rate_for_a_day_with_jitter_only_added():
    exchanges = simulate(Limits(delay=30, jitter=10, target_concurrency=1), script(), 86400)
    gaps = [second.sent_at - first.ended_at for first, second in pairwise(exchanges)]
    assert 30 <= min(gaps) < 30.1 and 39.9 < max(gaps) <= 40


@pytest.mark.parametrize("site", [sliding_window, token_bucket])
@pytest.mark.parametrize("per_second", [5, 10, 20, 40])
def test_an_unstated_limit_is_learned_within_thirty_seconds(site, per_second):
    verdicts = [exchange.judgement for exchange in simulate(FAST, site(per_second), 30)]
    assert verdicts.count(OK) >= 0.7 * per_second * 30
    assert verdicts.count(TOO_MANY) <= 0.03 * len(verdicts)


@pytest.mark.parametrize(("per_second", "window"), [(10, 1), (1, 1), (1, 60), (0.2, 60)])
def test_it_settles_under_the_limit_with_the_default_backoff(per_second, window):
    limits = replace(FAST, backoff=30, concurrency=4, target_concurrency=4)
    exchanges = simulate(limits, sliding_window(per_second, window), 7200, latency=lambda r: 0.05)
    verdicts = [e.judgement for e in exchanges if e.sent_at > START + 3600]
    assert verdicts.count(OK) >= 0.4 * per_second * 3600
    assert verdicts.count(TOO_MANY) <= 0.01 * len(verdicts)


def test_pauses_double_and_the_fifth_refusal_halts():
    exchanges = simulate(FAST, lambda now: CHALLENGE, 1000)
    pauses = [round(b.sent_at - a.ended_at, 3) for a, b in pairwise(exchanges)]
    assert pauses == [1, 2, 4, 8]
    assert "5 refusals in a row" in str(exchanges[-1].gate.reason)


def test_a_success_resets_the_doubling():
    gate = after(after(after(Gate(), CHALLENGE), CHALLENGE, at=START + 5), OK, at=START + 10)
    assert after(gate, CHALLENGE, at=START + 20).paused_until == START + 21


def test_speed_and_concurrency_recover_after_one_refusal():
    limits = replace(FAST, concurrency=4, target_concurrency=None)
    exchanges = simulate(limits, script(*[OK] * 8, CHALLENGE), 30, latency=lambda r: 0.01)
    refused = next(exchange for exchange in exchanges if exchange.judgement == CHALLENGE)
    assert refused.gate.limit == 1 and refused.gate.learned_delay > 0
    assert exchanges[-1].gate.limit == 4 and exchanges[-1].gate.spacing < 0.01


def test_requests_from_before_a_backoff_neither_escalate_nor_ease():
    gate = after(Gate(), CHALLENGE)
    for judgement in (CHALLENGE, OK):
        later = after(gate, judgement, granted_at=START - 1, ended_at=START + 0.1)
        assert later.refusals_in_a_row == 1
        assert (later.paused_until, later.learned_delay) == (gate.paused_until, gate.learned_delay)


def test_refusals_that_no_rate_would_avoid_do_not_stall_the_domain():
    every_twentieth = script(*([OK] * 19 + [replace(TOO_MANY, retry_after=1)]) * 10)
    assert simulate(FAST, every_twentieth, 300)[200].gate.learned_delay < 2


def test_a_url_that_is_always_refused_does_not_halt_its_domain():
    gate = Gate()
    for pause in range(10):
        gate = after(gate, CHALLENGE, at=START + pause * 2, is_news=False, urls_fault=True)
    assert (gate.halted_until, gate.paused_until) == (0, START + 19)


def test_a_refusal_that_is_no_news_pauses_but_does_not_slow():
    gate = after(Gate(), CHALLENGE, is_news=False)
    assert (gate.paused_until, gate.learned_delay) == (START + 1, 0)


def test_three_different_urls_halt_but_one_url_does_not():
    one_url = different = Gate()
    for tries in range(3):
        one_url, different = after(one_url, ERROR, is_news=not tries), after(different, ERROR)
    assert not one_url.halted_until
    assert different.halted_until > START


def test_repeated_errors_lower_concurrency():
    limits, gate, seen = replace(FAST, concurrency=8), Gate(), []
    for _ in range(6):
        gate = after(gate, ERROR, limits, is_news=False)
        seen.append(gate.limit)
    assert seen == [8, 4, 4, 2, 2, 1]


def test_the_latency_rule_is_scrapys_and_counts_a_304_as_success():
    limits = replace(FAST, target_concurrency=2)
    slow = after(Gate(), OK, limits, latency=4)
    assert slow.latency_delay == 2
    assert after(slow, Judgement(Verdict.NOT_MODIFIED), limits, latency=0).latency_delay == 1
    assert after(slow, ERROR, limits, latency=0).latency_delay == 2
    assert after(slow, OK, limits, latency=1000).latency_delay == limits.max_delay


def test_a_longer_crawl_delay_wins_from_its_response_and_forces_one_at_a_time():
    limits = replace(FAST, delay=1, concurrency=4)
    longer = pace.with_crawl_delay(Gate(), 2.5, START, limits)
    assert (longer.next_at, longer.limit) == (START + 2.5, 1)
    assert pace.with_crawl_delay(Gate(), 0.5, START, limits).limit == 4


def test_a_new_run_lifts_the_halt_and_keeps_pause_and_learned_delay():
    before = simulate(FAST, lambda now: CHALLENGE, 1000)[-1].gate
    gate = pace.reopened(before, FAST)
    assert gate.opens_at == before.paused_until
    assert gate.learned_delay == before.learned_delay > 0


def test_after_a_crash_a_full_delay_is_waited():
    assert pace.reopened(Gate(), Limits(delay=3), crashed_at=START).opens_at == START + 3
