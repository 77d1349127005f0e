import asyncio

import pytest
from scrapy.http import Response

from crawler.db.models import RejectRow
from crawler.engine.dispatch.admission import DEATHS_TO_SET_ASIDE
from crawler.engine.flight import Phase
from crawler.engine.job import SpiderHooks
from crawler.frontier.interface import QueueEntry
from tests.engine.path import DOMAIN, SHOP


async def admit_next(path, **lease_fields):
    ((permit, lease),) = (await path.frontier.take(1)).grants
    path.gates.permits_held += 1
    for name, value in lease_fields.items():
        setattr(lease, name, value)
    return path.admission.admit(permit, lease)


async def assert_dealt_with(path, queued=0):
    await path.committed()
    census = await path.census()
    assert (census.queued, census.leased, path.gates.permits_held) == (queued, 0, 0)


async def test_an_admitted_request_has_its_permit_and_rules(open_path):
    path = await open_path("User-agent: *\nDisallow: /private")
    path.queue("/a")
    flight = await admit_next(path)
    assert flight.phase is Phase.ADMITTED and flight.holds_permit
    assert not flight.rules.allows(f"{SHOP}/private", "bot")


async def test_pages_wait_for_one_request_for_robots_txt(open_path):
    path = await open_path(rules=None)
    path.queue("/a", "/b")
    assert [await admit_next(path), await admit_next(path)] == [None, None]
    await asyncio.wait(path.robots.downloads)
    assert path.robots_asked == [f"{SHOP}/robots.txt"]
    await assert_dealt_with(path, queued=3)


async def test_a_request_waits_until_the_gate_knows_its_crawl_delay(open_path):
    path = await open_path("User-agent: *\nCrawl-delay: 7")
    path.queue("/a")
    assert await admit_next(path) is None
    assert (await path.census()).gate.crawl_delay == 7
    await assert_dealt_with(path, queued=1)


@pytest.mark.parametrize(("counts", "queued"), [({"visited": 2}, 0), ({"others": 2}, 1)])
async def test_the_page_cap_drops_a_request_only_once_it_is_reached(open_path, counts, queued):
    path = await open_path(top_level={"domains": {DOMAIN: {"max_pages": 2}}})
    path.queue("/a")
    assert await admit_next(path, **counts) is None
    await assert_dealt_with(path, queued)


async def test_a_request_that_its_spider_no_longer_wants_is_dropped(open_path):
    class Hooks(SpiderHooks):
        def accepts(self, request):
            return False

    path = await open_path(switches={"hooks": Hooks()})
    path.queue("/a")
    assert await admit_next(path) is None
    await assert_dealt_with(path)


async def test_a_redirect_to_a_page_already_reached_is_dropped(open_path):
    path = await open_path()
    path.queue("/new", "/old")
    page = await path.next_flight()
    path.committer.downloaded(page, Response(page.request.url))
    await path.finish(page)
    moved = await path.next_flight()
    path.intake.accept(moved.request.replace(url=f"{SHOP}/new"))
    await path.finish(moved)
    assert await admit_next(path) is None
    await assert_dealt_with(path)


async def test_what_cannot_be_read_or_kills_workers_is_set_aside(open_path):
    path = await open_path()
    path.frontier.add(QueueEntry(DOMAIN, 1, b"not JSON"))
    path.queue("/poison")
    assert await admit_next(path) is None
    assert await admit_next(path, deaths=DEATHS_TO_SET_ASIDE) is None
    await assert_dealt_with(path)
    unreadable, poison = path.stored(RejectRow.reason)
    assert "cannot be read" in unreadable and "3 workers died" in poison
