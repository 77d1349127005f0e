"""What internals.py and downloader.py rely on, checked against Scrapy without the add-on."""

import asyncio
import inspect

import pytest
from pydispatch import dispatcher
from scrapy import Request, Spider, signals
from scrapy.core.downloader import Downloader
from scrapy.crawler import AsyncCrawlerRunner
from scrapy.downloadermiddlewares import cookies
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.utils.defer import deferred_f_from_coro_f, deferred_from_coro

from crawler.engine.downloader import GatedDownloader
from crawler.engine.scrapy_private import internals

URL = "http://shop.test/"


class Offline(Downloader):
    """Uses the same parts of its base class as GatedDownloader."""

    def fetch(self, request, spider=None):
        return deferred_from_coro(self.middleware.download_async(self._answer, request))

    async def _answer(self, request):
        if request.url.endswith("refused"):
            raise IgnoreRequest
        return Response(request.url)


class SlowPipeline:
    async def process_item(self, item):
        await asyncio.sleep(0.02)
        item["events"].append("stored")
        return item


class Probe(Spider):
    name = "probe"

    async def start(self):
        engine = self.crawler.engine
        internals.watch_finished(engine, lambda request: self.events.append("finished"))
        internals.watch_errback_output(engine, lambda output, _: self.events.append("seen"))
        self.events.append(f"closing: {internals.is_closing(engine)}")
        yield Request(self.url, errback=self.parse)

    def parse(self, response):
        yield {"events": self.events}

    def closed(self, reason):
        self.events.append(f"closing: {internals.is_closing(self.crawler.engine)}")


class Waker(Spider):
    name = "waker"

    async def start(self):
        self.crawler.signals.connect(self.asked, signals.scheduler_empty)
        await asyncio.sleep(0.05)
        self.events.clear()
        internals.wake(self.crawler.engine)
        await asyncio.sleep(0.05)
        self.events.append("waited")
        yield Request(URL, self.parse)

    def asked(self):
        self.events.append("asked")

    def parse(self, response):
        """Nothing to extract."""


def runner():
    return AsyncCrawlerRunner(
        {
            "DOWNLOADER": Offline,
            "ITEM_PIPELINES": {SlowPipeline: 1},
            "TELNETCONSOLE_ENABLED": False,
            "REMOTE_CONTROL_ENABLED": False,
        }
    )


@pytest.mark.parametrize(
    ("path", "expected"),
    [("", ["stored", "finished"]), ("refused", ["seen", "stored", "finished"])],
    ids=["callback", "errback"],
)
@deferred_f_from_coro_f
async def test_a_request_finishes_once_and_after_its_pipelines(path, expected):
    events = []
    await runner().crawl(Probe, url=URL + path, events=events)
    assert events == ["closing: False", *expected, "closing: True"]


@deferred_f_from_coro_f
async def test_waking_makes_the_engine_ask_the_scheduler():
    events = []
    await runner().crawl(Waker, events=events)
    assert events[:2] == ["asked", "waited"]


@pytest.mark.parametrize(
    ("is_taken", "expected"), [(True, ["finished"]), (False, ["stored", "finished"])]
)
@deferred_f_from_coro_f
async def test_a_response_that_is_taken_finishes_without_the_scraper(is_taken, expected):
    events, crawler = [], runner().create_crawler(Probe)

    def opened():
        internals.offer_responses(crawler.engine, lambda response, request: is_taken)

    crawler.signals.connect(opened, signals.spider_opened)
    await crawler.crawl_async(url=URL, events=events)
    assert events[1:-1] == expected


@pytest.mark.parametrize("to_any_sender", [True, False])
def test_listeners_are_found_however_they_connected(to_any_sender):
    crawler, signal = runner().create_crawler(Probe), object()
    assert not internals.is_listened_to(crawler, signal)

    def listener():
        """Only has to exist."""

    (dispatcher if to_any_sender else crawler.signals).connect(listener, signal)
    assert internals.is_listened_to(crawler, signal)
    assert internals.receivers_of(crawler, signal) == [listener]


def test_a_crawler_can_be_given_its_spider_early():
    process, created = runner(), []
    internals.create_spiders_early(process, created.append)
    assert created == [process.create_crawler(Probe)]
    assert isinstance(created[0].spider, Probe)


@pytest.mark.parametrize("method", ["fetch", "needs_backout"])
def test_the_downloader_overrides_methods_that_still_exist(method):
    ours, theirs = (inspect.signature(getattr(it, method)) for it in (GatedDownloader, Downloader))
    assert list(ours.parameters) == list(theirs.parameters)


def test_the_downloader_still_has_the_parts_that_are_used():
    assert {"active", "handlers", "middleware", "signals", "crawler"} <= set(
        Downloader.__init__.__code__.co_names
    )


def test_cookie_checks_still_go_through_the_function_that_is_replaced():
    assert "_split_domain" in cookies._is_public_domain.__code__.co_names
