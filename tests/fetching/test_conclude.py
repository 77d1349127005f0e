from copy import deepcopy

import pytest

from crawler.config.schema import DomainOptions
from crawler.fetching.conclude import Attempt, conclude
from crawler.fetching.pool_registry import DIRECT, Route
from crawler.politeness.gate import Gate
from crawler.politeness.retry import Fate
from crawler.politeness.ticket import RobotsTicket, Ticket
from crawler.politeness.verdict import FailedAt, Verdict
from crawler.transport.interface import Reply, Transfer, TransportFailure
from proxies.pool import Pool
from proxies.proxy import Proxy
from proxies.standing import Standing

NO_PROXY_THERE = TransportFailure(FailedAt.PROXY_UNREACHABLE, "cannot reach the proxy")


def attempt(answer, **fields):
    transfer = Transfer(started_at=10, sent_at=10.5, ended_at=12, latency=1, bytes=7)
    if isinstance(answer, int):
        transfer.reply = Reply(answer, [])
    else:
        transfer.failure = answer
    plain = {"url": "http://me:pw@shop.test/", "domain": "shop.test", "worker": "worker"}
    plain |= {"ticket": Ticket(), "options": DomainOptions(), "gate": Gate(), "granted_at": 9}
    return Attempt(**plain | {"route": DIRECT, "transfer": transfer, "challenge": None} | fields)


def by_first_of_two():
    standings = [Standing(Proxy("proxy.test", port, "http", id=port), port) for port in (1, 2)]
    return Route(standings[0].proxy, Pool(standings), standings[0])


@pytest.mark.parametrize(
    ("answer", "fields", "verdict", "fate"),
    [
        (200, {}, Verdict.OK, Fate.DONE),
        (200, {"challenge": "a captcha"}, Verdict.CHALLENGE, Fate.RETRY_LAST),
        (403, {}, Verdict.FORBIDDEN, Fate.DONE),
        (403, {"route": by_first_of_two()}, Verdict.FORBIDDEN, Fate.RETRY_FIRST),
        (500, {}, Verdict.SERVER_ERROR, Fate.RETRY_FIRST),
        (500, {"ticket": Ticket(server_errors=3)}, Verdict.SERVER_ERROR, Fate.GIVE_UP),
        (500, {"may_repeat": False}, Verdict.SERVER_ERROR, Fate.ABANDON),
        (NO_PROXY_THERE, {"route": by_first_of_two()}, Verdict.PROXY_ERROR, Fate.RETRY_FIRST),
    ],
)
def test_one_verdict_decides_the_retry_the_gates_event_and_the_record(
    answer, fields, verdict, fate
):
    conclusion = conclude(attempt(answer, **fields))
    assert (conclusion.judgement.verdict, conclusion.decision.fate) == (verdict, fate)
    assert conclusion.record.verdict == verdict
    if answer is NO_PROXY_THERE:
        assert conclusion.event is None
    else:
        assert conclusion.event.judgement is conclusion.judgement


def test_the_record_and_the_event_count_from_the_moment_of_sending():
    conclusion = conclude(attempt(200, route=by_first_of_two(), ticket=Ticket(tries=1)))
    record, event = conclusion.record, conclusion.event
    assert (record.url, record.at, record.ms, record.bytes) == ("http://shop.test/", 10.5, 2000, 7)
    assert (record.proxy_id, record.try_number) == (1, 2)
    assert (event.granted_at, event.sent_at, event.ended_at, event.latency) == (9, 10.5, 12, 1)


@pytest.mark.parametrize(
    ("answer", "ticket", "is_news", "urls_fault"),
    [
        (429, Ticket(), True, False),
        (429, Ticket(refused_before=True), False, False),
        (429, Ticket(refusals=1, successes_at_first_failure=4), False, False),
        (429, Ticket(refusals=1, successes_at_first_failure=3), False, True),
        (500, Ticket(), True, False),
        (500, Ticket(counted_toward_halt=True), False, False),
        (500, RobotsTicket(origin="http://shop.test", domain="shop.test"), False, False),
    ],
)
def test_the_gate_hears_whether_a_failure_is_news(answer, ticket, is_news, urls_fault):
    event = conclude(attempt(answer, ticket=ticket, gate=Gate(successes=4))).event
    assert (event.is_news, event.urls_fault) == (is_news, urls_fault)


@pytest.mark.parametrize("answer", [200, 403, 429, 502, NO_PROXY_THERE])
def test_concluding_changes_nothing(answer):
    tried = attempt(answer, route=by_first_of_two())
    given = (tried.ticket, tried.gate, tried.transfer, repr(tried.route.standing))
    before = deepcopy(given)
    assert conclude(tried) == conclude(tried)
    assert (*given[:3], repr(tried.route.standing)) == before
