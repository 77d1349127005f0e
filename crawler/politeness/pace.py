"""How a gate answers each verdict. Pure: time and chance are arguments.

Every function returns a new gate. docs/architecture.md gives the reasoning behind the numbers.
"""

from dataclasses import dataclass, replace
from random import Random

from crawler.politeness import bans
from crawler.politeness.gate import Gate, Limits
from crawler.politeness.reasons import Cause, Reason
from crawler.politeness.verdict import ANSWERS, REFUSALS, SUCCESSES, Judgement, Verdict

REFUSALS_TO_HALT = 5
FAILED_URLS_TO_HALT = 3
ERRORS_TO_HALVE_CONCURRENCY = 2
SUCCESSES_PER_RECOVERED_SLOT = 10

_REFUSAL_CAUSES = {
    Verdict.RATE_LIMITED: Cause.RATE_LIMITED,
    Verdict.CHALLENGE: Cause.CHALLENGE,
    Verdict.BANNED: Cause.BANNED,
}
_SLOWING = 1.2
_STRIKE_FACTOR = 1.3
_LONGEST_FIRST_GUESS = 0.5
_GUESS_MARGIN = 1.25
_MARGIN_OVER_REFUSED = 1.1
_EASING = 1 / 1000
_PROBING = 1 / 200_000
_FASTEST_EASING = 0.9
_SETTLED_STREAK = 100
_NEGLIGIBLE_DELAY = 0.005


@dataclass(frozen=True, slots=True)
class PaceEvent:
    """One attempt, as the gate needs to know it. Times are on the frontier's clock."""

    judgement: Judgement
    granted_at: float
    sent_at: float
    ended_at: float
    latency: float | None = None
    """The site's share of the response time; None leaves the latency rule alone."""
    is_news: bool = True
    """False when this URL or proxy has failed this way before, which says little of the site."""
    urls_fault: bool = False
    """This URL was refused before, and others have succeeded since."""
    ban_sign: bans.Sign | None = None
    good_url: str | None = None
    """The URL, if it has worked and a plain GET can ask for it again."""


def after_attempt(gate: Gate, event: PaceEvent, limits: Limits, random: Random) -> Gate:
    gate = replace(gate)
    verdict = event.judgement.verdict
    # What was already on its way when the domain backed off neither escalates nor eases.
    is_current = event.granted_at >= gate.backed_off_at
    _follow_latency(gate, event, limits)
    bans.record(gate, event.ban_sign, event.good_url, event.ended_at)
    if verdict in REFUSALS:
        _back_off(gate, event, limits, is_current)
    elif verdict is Verdict.SERVER_ERROR and not event.judgement.is_routine:
        _count_error(gate, event, limits)
    elif verdict in ANSWERS and is_current and not bans.is_check_due(gate):
        gate.errors_in_a_row = gate.refusals_in_a_row = 0
        if verdict is not Verdict.REDIRECT:  # In an outage, every page may lead to its notice.
            gate.failed_urls_in_a_row = 0
        if verdict in SUCCESSES:
            _ease(gate, event, limits)
    if verdict in ANSWERS and (wait := event.judgement.retry_after):
        _pause(gate, event.ended_at, wait, Reason(Cause.NOTHING_LEFT))
    _space(gate, event.sent_at, event.ended_at, limits, random)
    return gate


def after_unjudged(gate: Gate, now: float, limits: Limits, random: Random) -> Gate:
    """A request may have gone out, and nothing is known of it: it costs a full delay."""
    gate = replace(gate)
    _space(gate, now, now, limits, random)
    return gate


def with_crawl_delay(gate: Gate, crawl_delay: float, stated_at: float, limits: Limits) -> Gate:
    gate = replace(gate, crawl_delay=crawl_delay)
    gate.next_at = max(gate.next_at, stated_at + crawl_delay)
    gate.limit = _limit(gate, limits)
    gate.spacing = max(gate.spacing, crawl_delay)
    return gate


def resting(gate: Gate, until: float, reason: Reason) -> Gate:
    """A wait of our own making. Unlike a pause that a site asked for, it may be lifted."""
    return replace(gate, rests_until=until, reason=reason)


def lifted(gate: Gate, cause: Cause | None) -> Gate:
    """Ends a halt or a rest that has this cause, or with None any."""
    return replace(gate, halted_until=0, rests_until=0) if cause in (None, gate.cause) else gate


def halted(gate: Gate, until: float, reason: Reason) -> Gate:
    return replace(gate, halted_until=max(gate.halted_until, until), reason=reason)


def reopened(gate: Gate, limits: Limits, crashed_at: float | None = None) -> Gate:
    """For a new run: halts lift and today's config applies; pauses and learned delays stay.

    After a crash the last request may not be on record, so it counts as having just ended.
    """
    ended_at = max(gate.last_ended_at, crashed_at or 0)
    return replace(
        gate,
        next_at=ended_at + max(floor(gate, limits), gate.learned_delay),
        limit=1,
        halted_until=0,
        rests_until=0,
        refusals_in_a_row=0,
        errors_in_a_row=0,
        failed_urls_in_a_row=0,
        forbidden_in_a_row=0,
        ban_checks_passed=0,
    )


def repaced(gate: Gate, limits: Limits, random: Random) -> Gate:
    """For an edited config: the wait that is under way is worked out again, longer or shorter."""
    if not gate.last_ended_at:
        return gate
    gate = replace(gate, next_at=0)
    _space(gate, gate.last_ended_at, gate.last_ended_at, limits, random)
    return gate


def floor(gate: Gate, limits: Limits) -> float:
    return max(limits.delay, gate.crawl_delay)


def _limit(gate: Gate, limits: Limits) -> int:
    if gate.crawl_delay > limits.delay:
        return 1
    return min(limits.concurrency, gate.lowered_to or limits.concurrency)


def _space(gate: Gate, sent_at: float, ended_at: float, limits: Limits, random: Random) -> None:
    gate.limit = _limit(gate, limits)
    gate.last_ended_at = max(gate.last_ended_at, ended_at)
    delay = floor(gate, limits) + random.uniform(0, limits.jitter)
    adaptive = max(gate.learned_delay, gate.latency_delay or 0)
    gate.spacing = max(delay, adaptive if adaptive > _NEGLIGIBLE_DELAY else 0)
    # Alone, a request counts from its end, so the gap holds however slow a proxy was.
    counted_from = ended_at if gate.limit == 1 else sent_at
    gate.next_at = max(gate.next_at, counted_from + delay, sent_at + gate.spacing)


def _follow_latency(gate: Gate, event: PaceEvent, limits: Limits) -> None:
    """Scrapy's AutoThrottle rule. Errors are quick to serve, so they may not speed things up."""
    if limits.target_concurrency is None:
        gate.latency_delay = None
    elif event.latency is not None:
        current = limits.start_delay if gate.latency_delay is None else gate.latency_delay
        target = event.latency / limits.target_concurrency
        delay = min(max(target, (current + target) / 2), limits.max_delay)
        gate.latency_delay = delay if event.judgement.verdict in SUCCESSES else max(delay, current)


def _back_off(gate: Gate, event: PaceEvent, limits: Limits, is_current: bool) -> None:
    judgement, now = event.judgement, event.ended_at
    pause = judgement.retry_after or 0
    if is_current:
        if not pause or judgement.verdict is Verdict.CHALLENGE:
            pause = max(pause, limits.backoff * 2 ** min(gate.refusals_in_a_row, REFUSALS_TO_HALT))
        if event.urls_fault and judgement.verdict is Verdict.CHALLENGE:
            # Others succeed, so the pace was not why this URL was first refused.
            gate.refused_delay /= 2
            gate.strikes = 0
        elif event.is_news and not gate.refusals_in_a_row:
            _slow_down(gate, event, limits)
        gate.paused_for = pause + (gate.paused_for if gate.refusals_in_a_row else 0)
        gate.refusals_in_a_row += not event.urls_fault
        gate.backed_off_at = now
        gate.lowered_to = 1
    reason = Reason(_REFUSAL_CAUSES[judgement.verdict], (judgement.reason,))
    _pause(gate, now, pause, reason)
    if is_current and gate.refusals_in_a_row >= REFUSALS_TO_HALT:
        gate.halted_until = now + limits.halt_for
        gate.forbidden_in_a_row = 0  # After the halt, new pages get their chance too.
        in_a_row = Reason(Cause.REFUSALS, (gate.refusals_in_a_row, judgement.reason))
        gate.reason = reason if judgement.verdict is Verdict.BANNED else in_a_row


def _pause(gate: Gate, now: float, seconds: float, reason: Reason) -> None:
    if now + seconds > gate.paused_until:
        gate.paused_until = now + seconds
        if gate.halted_until <= now:
            gate.reason = reason


def _slow_down(gate: Gate, event: PaceEvent, limits: Limits) -> None:
    refused = gate.interval if gate.streak else _interval(gate, event, limits)
    gate.strikes = gate.strikes + 1 if gate.learned_delay and gate.streak < _SETTLED_STREAK else 0
    if gate.strikes > 1:
        # It may count over a long window. But it did take this streak, pause included.
        sustained = refused + gate.paused_for / max(gate.streak, 1)
        refused = min(refused * _STRIKE_FACTOR ** min(gate.strikes - 1, 20), sustained)
    # A site that took n requests in a burst likely allows n a second.
    guess = min(1 / max(gate.streak, 1), _LONGEST_FIRST_GUESS) * _GUESS_MARGIN
    longest = max(limits.max_delay, 2 * floor(gate, limits))
    gate.learned_delay = min(max(guess, refused * _SLOWING, gate.learned_delay), longest)
    gate.refused_delay = min(refused, longest / _SLOWING)
    gate.streak = 0


def _ease(gate: Gate, event: PaceEvent, limits: Limits) -> None:
    gate.successes += 1
    gate.streak += 1
    gate.interval += (_interval(gate, event, limits) - gate.interval) / min(gate.streak, 50)
    # Both steps grow with the streak: careful after a refusal, quick once it is long past.
    gate.refused_delay *= max(1 - gate.streak * _PROBING, _FASTEST_EASING)
    if gate.learned_delay:
        eased = gate.learned_delay * max(1 - gate.streak * _EASING, _FASTEST_EASING)
        eased = max(eased, min(gate.learned_delay, gate.refused_delay * _MARGIN_OVER_REFUSED))
        gate.learned_delay = eased if eased > _NEGLIGIBLE_DELAY else 0
    if gate.lowered_to and gate.successes % SUCCESSES_PER_RECOVERED_SLOT == 0:
        gate.lowered_to = gate.lowered_to + 1 if gate.lowered_to + 1 < limits.concurrency else None


def _interval(gate: Gate, event: PaceEvent, limits: Limits) -> float:
    """The time between requests at this pace. Measured gaps would count idle time too."""
    took = event.ended_at - event.sent_at if event.latency is None else event.latency
    delay = floor(gate, limits) + limits.jitter / 2
    unslowed = delay + took if gate.limit == 1 else max(delay, took / gate.limit)
    return max(unslowed, gate.learned_delay)


def _count_error(gate: Gate, event: PaceEvent, limits: Limits) -> None:
    gate.errors_in_a_row += 1
    if gate.errors_in_a_row % ERRORS_TO_HALVE_CONCURRENCY == 0:
        gate.lowered_to = max(1, _limit(gate, limits) // 2)
    if event.is_news:
        gate.failed_urls_in_a_row += 1
        if gate.failed_urls_in_a_row >= FAILED_URLS_TO_HALT:
            gate.halted_until = event.ended_at + limits.halt_for
            gate.reason = Reason(Cause.FAILURES, (FAILED_URLS_TO_HALT, event.judgement.reason))
            gate.failed_urls_in_a_row = 0
