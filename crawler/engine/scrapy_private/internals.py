"""The crawl's uses of Scrapy's private attributes."""

from collections.abc import AsyncIterator, Callable
from copy import copy
from inspect import currentframe
from traceback import walk_stack
from typing import Any

from pydispatch import dispatcher
from scrapy import Request
from scrapy.cmdline import _get_commands_dict
from scrapy.commands import ScrapyCommand
from scrapy.core.engine import ExecutionEngine
from scrapy.crawler import Crawler, CrawlerRunnerBase
from scrapy.downloadermiddlewares import cookies
from scrapy.dupefilters import RFPDupeFilter
from scrapy.extensions.closespider import CloseSpider
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.utils.asyncgen import as_async_generator
from twisted.python.failure import Failure

from crawler.config.domains import public_suffixes


class _InProgress(set[Request]):
    def __init__(self, finished: Callable[[Request], None]) -> None:
        super().__init__()
        self._finished = finished

    def remove(self, request: Request) -> None:
        super().remove(request)
        self._finished(request)


def watch_finished(engine: ExecutionEngine, finished: Callable[[Request], None]) -> None:
    """No signal says that a request's callback and item pipelines have all ended."""
    assert engine._slot is not None and not engine._slot.inprogress
    engine._slot.inprogress = _InProgress(finished)


def watch_errback_output(engine: ExecutionEngine, seen: Callable[[Any, Request], None]) -> None:
    """What an errback yields after a failed download passes no spider middleware."""
    handle = engine.scraper.handle_spider_output_async

    async def watched(outputs: Any, request: Request) -> AsyncIterator[Any]:
        async for output in as_async_generator(outputs):
            seen(output, request)
            yield output

    def handle_watched(outputs: Any, request: Request, response: Any) -> Any:
        failed = isinstance(response, Failure)
        return handle(watched(outputs, request) if failed else outputs, request, response)

    engine.scraper.handle_spider_output_async = handle_watched  # type: ignore[assignment]


def watch_failures(engine: ExecutionEngine, seen: Callable[[Failure, Request], None]) -> None:
    """Just before the errback, whether the download failed or a spider middleware raised."""
    call = engine.scraper.call_spider_async

    def call_watched(result: Response | Failure, request: Request) -> Any:
        if isinstance(result, Failure):
            seen(result, request)
        return call(result, request)

    engine.scraper.call_spider_async = call_watched  # type: ignore[method-assign]


def offer_responses(engine: ExecutionEngine, takes: Callable[[Response, Request], bool]) -> None:
    """The scraper gets only those that `takes` leaves. Either way the request then finishes."""
    enqueue = engine.scraper.enqueue_scrape

    def offer(result: Response | Failure, request: Request) -> Any:
        is_taken = isinstance(result, Response) and takes(result, request)
        return None if is_taken else enqueue(result, request)

    engine.scraper.enqueue_scrape = offer  # type: ignore[method-assign]


def decide_closing(engine: ExecutionEngine, decide: Callable[[str], str | None]) -> None:
    """`decide` gets each reason to close the spider, and returns another, or None to stay open."""
    close = engine.close_spider_async

    async def close_if_decided(*, reason: str = "cancelled") -> None:
        if decided := reason if is_closing(engine) else decide(reason):
            await close(reason=decided)

    engine.close_spider_async = close_if_decided  # type: ignore[method-assign]


def reset_close_counts(crawler: Crawler) -> None:
    """The items and pages that the CLOSESPIDER settings count."""
    if extension := crawler.get_extension(CloseSpider):
        extension.counter.clear()


def duplicate(request: Request) -> Request:
    """As `request.copy()`, which fails for a subclass whose `__init__` takes other arguments."""
    twin = copy(request)
    twin._meta, twin._cb_kwargs = dict(request.meta), dict(request.cb_kwargs)
    twin._flags, twin.headers = list(request.flags), request.headers.copy()
    return twin


def forget_fingerprints(dupe_filter: RFPDupeFilter) -> None:
    """A subclass may not have called `__init__`."""
    getattr(dupe_filter, "_fingerprints", set()).clear()
    if file := getattr(dupe_filter, "file", None):
        file.truncate(0)


def receivers_of(crawler: Crawler, signal: object) -> list[Callable[..., Any]]:
    receivers = dispatcher.getAllReceivers(crawler.signals.sender, signal)
    return list(dispatcher.liveReceivers(receivers))


def is_listened_to(crawler: Crawler, signal: object) -> bool:
    """Much cheaper than sending a signal to nobody."""
    for sender in (crawler.signals.sender, dispatcher.Any):
        connected = dispatcher.connections.get(id(sender), ())
        if signal in connected or dispatcher.Any in connected:
            return True
    return False


def create_spiders_early(process: CrawlerRunnerBase, created: Callable[[Crawler], None]) -> None:
    """Scrapy's shell builds components before their spider; a crawl does it the other way round."""
    create = process._create_crawler

    def create_with_spider(spidercls: Any) -> Crawler:
        crawler = create(spidercls)
        crawler.spider = crawler._create_spider()
        created(crawler)
        return crawler

    process._create_crawler = create_with_spider  # type: ignore[method-assign]


def spider_arguments(crawler: Crawler) -> dict[str, object]:
    """What the crawl that is starting was given. Scrapy keeps it only in the frame of that call."""
    for frame, _ in walk_stack(currentframe()):
        is_crawl = frame.f_code.co_name in ("crawl", "crawl_async")
        if is_crawl and (given := frame.f_locals).get("self") is crawler and "kwargs" in given:
            positional = {str(place): value for place, value in enumerate(given.get("args", ()))}
            return {**positional, **given["kwargs"]}
    return {}


def wake(engine: ExecutionEngine) -> None:
    """Have the engine ask the scheduler now, not at its next five-second poll."""
    # The scheduler opens before the scraper, and the engine cannot take a turn without both.
    if engine._slot is not None and engine.scraper.slot is not None:
        engine._slot.nextcall.schedule()


async def start_again(engine: ExecutionEngine) -> AsyncIterator[object]:
    """The spider's start(), through the spider middlewares. The engine runs it only once."""
    start = await engine.scraper.spidermw.process_start()
    assert start is not None
    return start


def is_closing(engine: ExecutionEngine) -> bool:
    return engine._slot is None or engine._slot.closing is not None


def commands_in(settings: BaseSettings) -> dict[str, ScrapyCommand]:
    return _get_commands_dict(settings, inproject=True)


def keep_cookie_checks_offline() -> None:
    """Scrapy would download the Public Suffix List: directly, and blocking the event loop."""
    cookies._split_domain = public_suffixes()
