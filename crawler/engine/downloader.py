from functools import cached_property
from typing import Any

from scrapy import Request, Spider, signals
from scrapy.core.downloader import Downloader
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.offsite import OffsiteMiddleware
from scrapy.exceptions import IgnoreRequest, StopDownload
from scrapy.http import Headers, Response
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

from crawler.engine.exceptions import DomainUnavailable, TryAgain
from crawler.engine.flight import (
    Flight,
    OwnFlight,
    Phase,
    QueuedFlight,
    UnscheduledFlight,
)
from crawler.engine.keys import FLIGHT
from crawler.engine.run import Run
from crawler.engine.scheduler import Scheduler
from crawler.engine.scrapy_private import internals
from crawler.engine.scrapy_private.middleware_chain import MiddlewareChain
from crawler.fetching.own_headers import own_headers
from crawler.fetching.signing import signature_headers
from crawler.politeness.retry import Decision, Fate
from crawler.transport.interface import Transfer


class GatedDownloader(Downloader):
    """Scrapy's downloader without its slots. It sees that each request's permit comes back."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._run = Run.of(crawler)
        self._chain = MiddlewareChain(self.middleware)
        self._defaults = Headers(crawler.settings.getdict("DEFAULT_REQUEST_HEADERS"))

    def needs_backout(self) -> bool:
        """The dispatcher counts permits, so requests that wait for one take no room."""
        return False

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        self.active.add(request)
        return deferred_from_coro(self._fetch(request))

    async def _fetch(self, request: Request) -> Response | Request:
        try:
            flight: Flight | None = request.meta.get(FLIGHT)
            if not (flight and flight.request is request and flight.phase is Phase.ADMITTED):
                flight = request.meta[FLIGHT] = await self._admit_unscheduled(request, flight)
            return await self._run_middlewares(flight)
        finally:
            self.active.discard(request)

    async def _admit_unscheduled(self, request: Request, earlier: Flight | None) -> Flight:
        if offsite := self.crawler.get_downloader_middleware(OffsiteMiddleware):
            offsite.process_request(request)  # Before that host is asked for its robots.txt.
        try:
            return await self._scheduler.unscheduled.admit(request, earlier)
        except DomainUnavailable as error:
            if internals.is_closing(self.crawler.engine):
                self._scheduler.committer.repeat_interrupted()
            else:
                self._scheduler.committer.give_up_asker(f"a download that it needs failed: {error}")
            raise

    async def _run_middlewares(self, flight: Flight) -> Response | Request:
        flight.phase = Phase.DOWNLOADING
        try:
            try:
                result = await self._chain.download(self._send, flight.request)
            finally:
                self._run.gates.release(flight)
                flight.route.release()
        except TryAgain:
            flight.decision = flight.decision or Decision(Fate.RETRY_FIRST, flight.ticket)
            if isinstance(flight, OwnFlight):
                raise  # Scrapy would send it again at once, past the queue.
            return flight.request
        except Exception as error:
            # A failure that no verdict explains is a fault in a middleware, not a finished page.
            if not flight.has_failed and not isinstance(error, IgnoreRequest | StopDownload):
                flight.give_up(f"{type(error).__name__}: {error}")
            self._ended(flight, error)
            raise
        self._ended(flight, result)
        # A middleware's own retry must not pass for one that the verdict will queue.
        return flight.request.copy() if result is flight.request else result

    async def _send(self, request: Request) -> Response:
        flight, frontier = Flight.of(request), self._run.frontier
        if frontier.now() > flight.permit.send_by:
            self._run.gates.expire(flight)
            raise TryAgain
        request.headers["User-Agent"] = flight.options.user_agent
        # Taken off again afterwards: a redirect would carry them to another URL.
        passing = self._own_headers(request) | signature_headers(flight.options, request.url)
        passing |= flight.validators or {}
        displaced = {name: request.headers.getlist(name) for name in passing}
        for name, value in passing.items():
            request.headers[name] = value.encode("latin-1")
        flight.transfer = Transfer(started_at=frontier.now())  # Our own handler makes a fuller one.
        self._signal(signals.request_reached_downloader, request=request)
        try:
            response = await self.handlers.download_request_async(request)
        finally:
            flight.transfer.ended_at = frontier.now()
            for name, values in displaced.items():
                del request.headers[name]
                if values:
                    request.headers.setlist(name, values)
            self._signal(signals.request_left_downloader, request=request)
        self._signal(signals.response_downloaded, request=request, response=response)
        return response

    def _own_headers(self, request: Request) -> dict[str, str]:
        """They replace Scrapy's defaults, but not what a spider has set on this very request."""
        given = request.headers
        cookies = b"; ".join(given.getlist("Cookie")).decode("latin-1")
        return {
            name: value
            for name, value in own_headers(self._run.domains, request.url, cookies).items()
            if name in ("Cookie", "Referer") or given.get(name) in (None, self._defaults.get(name))
        }

    def _ended(self, flight: Flight, result: Response | Request | Exception) -> None:
        if not isinstance(result, Request):
            flight.phase = Phase.DELIVERED
        if flight.transfer and not isinstance(flight, OwnFlight):
            flight.transfer.reply = None  # Or its body would live until the cycle collector runs.
        if isinstance(flight, QueuedFlight):
            self._scheduler.committer.downloaded(flight, result)
        elif isinstance(flight, UnscheduledFlight):
            self._scheduler.unscheduled.downloaded(flight)

    def _signal(self, signal: object, **arguments: Any) -> None:
        if internals.is_listened_to(self.crawler, signal):
            self.signals.send_catch_log(signal, spider=self.crawler.spider, **arguments)

    @cached_property
    def _scheduler(self) -> Scheduler:
        return Scheduler.of(self.crawler)
