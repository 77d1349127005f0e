import pytest
from scrapy import Request

from crawler.engine.job import SpiderHooks
from crawler.engine.keys import FLIGHT, IS_START
from crawler.monitoring.tally import Count
from tests.engine.path import DOMAIN, SHOP


def child_of(parent, url, **arguments):
    return Request(url, meta={FLIGHT: parent}, **arguments)


async def test_a_pass_takes_a_url_once_and_the_higher_priority_first(open_path):
    path = await open_path()
    path.queue("/a", "/a#top")
    path.queue("/b", priority=5)
    assert (await path.census()).queued == 2
    assert (await path.next_flight()).request.url == f"{SHOP}/b"


async def test_a_resumed_pass_takes_no_seeds(open_path):
    path = await open_path()
    assert path.queue("/a", meta={IS_START: True}) == [True]
    path.frontier.mark_seeded()
    assert path.queue("/b", meta={IS_START: True}) == [False]
    assert (await path.census()).queued == 1


async def test_a_callback_that_runs_again_repeats_no_unfiltered_request(open_path):
    path = await open_path()
    path.queue("/list")
    for _delivery in range(2):
        path.deliver(parent := await path.next_flight())
        assert parent.request.url == f"{SHOP}/list"
        for _poll in range(3):
            path.intake.accept(child_of(parent, f"{SHOP}/poll", dont_filter=True))
        path.frontier.release(parent.lease)
    assert (await path.census()).queued == 1 + 3


async def test_a_retry_is_left_to_the_committer(open_path):
    path = await open_path()
    path.queue("/a")
    flight = await path.next_flight()
    assert path.intake.accept(flight.request)
    assert (await path.census()).queued == 0


async def test_a_redirect_is_no_duplicate(open_path):
    path = await open_path()
    path.queue("/a")
    parent = await path.next_flight()
    assert path.intake.accept(child_of(parent, f"{SHOP}/a"))
    await path.finish(parent)
    hop = await path.next_flight()
    assert hop.ticket.hops == 1


@pytest.mark.parametrize("fault", ["scheme", "hops", "hooks"])
async def test_a_redirect_that_is_not_followed_is_counted(open_path, fault, caplog):
    class Hooks(SpiderHooks):
        def redirected(self, parent, hop):
            return "it is outside the crawl" if fault == "hooks" else None

    path = await open_path(switches={"hooks": Hooks()})
    path.queue("/a")
    parent = await path.next_flight()
    parent.ticket.hops = 30 if fault == "hops" else 0
    target = "ftp://shop.test/" if fault == "scheme" else f"{SHOP}/b"
    assert not path.intake.accept(child_of(parent, target))
    assert path.tallies.by_domain[DOMAIN][Count.SKIPPED] == 1
    assert f"Not following {SHOP}/a to {target}" in caplog.text
