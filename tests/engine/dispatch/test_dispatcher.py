import asyncio

import pytest
from scrapy import Request

from crawler.db.connection import open_database
from crawler.db.control.orders import pause_domain
from crawler.db.pools.store import register_domains
from crawler.engine.exceptions import DomainUnavailable
from crawler.politeness.reasons import OPERATORS_PAUSE, Cause
from tests.engine.path import DOMAIN, SHOP


async def test_a_crawl_is_over_only_when_its_last_lease_has_ended(open_path):
    path = await open_path()
    path.queue("/a")
    path.deliver(flight := await path.next_flight())
    assert await path.next_flight() is None and not path.dispatcher.is_finished
    await path.finish(flight)
    assert await path.next_flight() is None and path.dispatcher.is_finished


async def test_a_watch_is_idle_once_in_each_pass(open_path):
    path = await open_path(switches={"watching": True})
    await path.dispatcher.take()
    assert path.dispatcher.is_finished
    path.dispatcher.end_pass()
    await path.dispatcher.take()
    assert not path.dispatcher.is_finished


@pytest.mark.parametrize(("wait", "is_over"), [(30, False), (90, True)])
async def test_a_wait_over_max_wait_ends_the_crawl(open_path, wait, is_over):
    path = await open_path(top_level={"max_wait": 60})
    path.queue("/a")
    path.gates.hold(DOMAIN, path.frontier.now() + wait)
    assert await path.next_flight() is None
    assert path.dispatcher.is_finished == is_over


async def test_no_more_permits_are_taken_than_max_concurrency(open_path):
    path = await open_path(top_level={"max_concurrency": 2})
    for domain in ("a.test", "b.test", "c.test"):
        path.know_rules(domain=domain)
        path.intake.accept(Request(f"http://{domain}/"))
    flights = [await path.next_flight() for _ in range(3)]
    assert flights[2] is None and path.gates.permits_held == 2
    path.deliver(flights[0])
    assert (await path.next_flight()).domain == "c.test"


async def test_nothing_is_taken_while_the_database_is_far_behind(open_path, monkeypatch):
    path = await open_path()
    path.queue("/a")
    with monkeypatch.context() as patch:
        patch.setattr(type(path.writer), "backlog", 10_000)
        assert await path.next_flight() is None
    assert await path.next_flight()


async def test_what_has_not_started_is_handed_back_at_a_pause(open_path):
    path = await open_path()
    path.queue("/a")
    await path.dispatcher.take()
    await path.dispatcher.take(paused=True)
    assert path.dispatcher.next_request() is None
    assert ((await path.census()).queued, path.gates.permits_held) == (1, 0)


async def test_a_domain_that_an_operator_paused_halts_with_its_queue_whole(open_path, tmp_path):
    database = open_database(f"sqlite:///{tmp_path / 'treadlight.db'}")
    register_domains(database, [DOMAIN])
    pause_domain(database, DOMAIN)
    database.dispose()
    path = await open_path()
    path.queue("/a")
    assert await path.next_flight() is None
    census = await path.census()
    assert (census.queued, census.gate.cause) == (1, Cause.OPERATOR)


async def test_an_unscheduled_request_goes_before_the_queue_and_fails_at_a_halt(open_path):
    path = await open_path()
    path.queue("/a")
    images = [path.unscheduled.admit(Request(f"{SHOP}/{n}.png"), None) for n in range(2)]
    first, second = map(asyncio.ensure_future, images)
    await asyncio.sleep(0)
    assert await path.next_flight() is None
    path.deliver(await first)
    path.gates.halt(DOMAIN, OPERATORS_PAUSE)
    await path.dispatcher.take()
    with pytest.raises(DomainUnavailable, match="it is paused by an operator"):
        await second
