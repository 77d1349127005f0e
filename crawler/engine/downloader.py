import asyncio
from collections.abc import Awaitable
from functools import cached_property
from typing import Any

from scrapy import Request, Spider
from scrapy.core.downloader import Downloader
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.downloadermiddlewares.offsite import OffsiteMiddleware
from scrapy.exceptions import IgnoreRequest, StopDownload
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

from crawler.engine import lent_meta
from crawler.engine.exceptions import DomainUnavailable, GivenUp, TryAgain, also
from crawler.engine.flight import (
    Flight,
    OwnFlight,
    Phase,
    QueuedFlight,
    RobotsFlight,
    UnscheduledFlight,
)
from crawler.engine.http.sender import Sender
from crawler.engine.http.shortages import retry_if_starved
from crawler.engine.keys import FLIGHT, SUBREQUEST
from crawler.engine.log_file import keep_controls_out_of_log
from crawler.engine.other_schemes import SchemeRefused, fetch_off_the_web
from crawler.engine.run import Run
from crawler.engine.scheduler import Scheduler
from crawler.engine.scrapy_private import internals
from crawler.engine.scrapy_private.middleware_chain import MiddlewareChain
from crawler.engine.seeds import mark_answered
from crawler.politeness.retry import Decision, Fate
from crawler.urls import is_web

_PATIENCE = 0.1
"""Seconds for which a request keeps its permit while a project's middleware awaits something."""


class GatedDownloader(Downloader):
    """Scrapy's downloader without its slots. It sees that each request's permit comes back."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        keep_controls_out_of_log()
        self._run = Run.of(crawler)
        self._is_users_spider = self._run.job.is_users_spider
        self._chain = MiddlewareChain(self.middleware, self._wait_without_permit)
        self._sender = Sender(self._run, self.handlers)
        middlewares = self.middleware.middlewares
        self._has_jar = any(isinstance(each, CookiesMiddleware) for each in middlewares)

    def needs_backout(self) -> bool:
        """The dispatcher counts permits, so requests that wait for one take no room."""
        return False

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        self.active.add(request)
        return deferred_from_coro(self._fetch(request))

    async def _fetch(self, request: Request) -> Response | Request:
        try:
            flight: Flight | None = request.meta.get(FLIGHT)
            is_admitted = flight and flight.request is request and flight.phase is Phase.ADMITTED
            if not is_web(request.url):
                return await self._fetch_off_the_web(request, flight if is_admitted else None)
            if not (flight and is_admitted):
                flight = request.meta[FLIGHT] = await self._admit_unscheduled(request, flight)
            return await self._run_middlewares(flight)
        finally:
            self.active.discard(request)

    async def _fetch_off_the_web(self, request: Request, flight: Flight | None) -> Response:
        if flight:
            self._run.gates.release(flight)
            flight.phase = Phase.DELIVERED
        try:
            return await fetch_off_the_web(request, self.handlers, self.settings)
        except SchemeRefused as error:
            if flight:
                flight.decision = Decision(Fate.ABANDON, flight.ticket, reason=str(error))
            else:
                domain = self._run.domains.of_url(request.url)
                self._scheduler.unscheduled.give_up(domain, request.url, str(error))
            raise also(GivenUp, error) from None
        finally:
            mark_answered(request)

    async def _admit_unscheduled(self, request: Request, earlier: Flight | None) -> Flight:
        if offsite := self.crawler.get_downloader_middleware(OffsiteMiddleware):
            offsite.process_request(request)  # Before that host is asked for its robots.txt.
        try:
            return await self._scheduler.unscheduled.admit(request, earlier)
        except DomainUnavailable as error:
            if SUBREQUEST in request.meta:
                raise
            if internals.is_closing(self.crawler.engine):
                self._scheduler.committer.repeat_interrupted()
            else:
                self._scheduler.committer.give_up_asker(f"a download that it needs failed: {error}")
            raise

    async def _run_middlewares(self, flight: Flight) -> Response | Request:
        flight.phase, is_own = Phase.DOWNLOADING, isinstance(flight, OwnFlight)
        if self._is_users_spider:
            lent_meta.take_back(flight.request)
            lent_meta.lend_timeout(flight.request, flight.options.timeout)
            self._sender.set_user_agent(flight)
        try:
            try:
                result = await self._chain.download(
                    self._send, flight.request, may_divert=not is_own
                )
            except OSError as error:
                retry_if_starved(flight, error)
                raise
            finally:
                self._run.gates.release(flight)
                flight.route.release()
        except TryAgain:
            flight.decision = flight.decision or Decision(Fate.RETRY_FIRST, flight.ticket)
            if is_own:
                raise  # Scrapy would send it again at once, past the queue.
            await self._sender.prepare_retry(flight.request)
            return flight.request
        except Exception as error:
            # A failure that no verdict explains is a fault in a middleware, not a finished page.
            if not flight.has_failed and not isinstance(error, IgnoreRequest | StopDownload):
                flight.give_up(f"{type(error).__name__}: {error}")
            self._ended(flight, error)
            if flight.has_failed and flight.transfer and flight.transfer.failure:
                raise also(GivenUp, error) from None
            raise
        if isinstance(result, Request):
            result = self._next_hop(flight, result)
        elif flight.has_failed and flight.transfer and flight.transfer.failure:
            flight.decision = Decision(Fate.DONE, flight.ticket)  # A middleware has answered it.
        self._ended(flight, result)
        return result

    def _next_hop(self, flight: Flight, hop: Request) -> Request:
        """A redirect, or a middleware's own retry. Either takes over from a failed attempt."""
        if flight.decision and flight.has_failed:
            flight.decision = Decision(Fate.DONE, flight.decision.ticket)
        if hop is flight.request:
            hop = hop.copy()  # Or it would pass for a retry that the verdict will queue.
        lent_meta.take_back(hop)
        if self._has_jar and not hop.meta.get("dont_merge_cookies"):
            hop.headers.pop("Cookie", None)  # The jar's: it must not follow to another proxy.
        return hop

    async def _wait_without_permit(self, request: Request, answer: Awaitable[Any]) -> Any:
        """The middleware may be waiting for a download that needs this very permit."""
        flight, unscheduled = Flight.of(request), self._scheduler.unscheduled
        if not (flight.holds_permit or isinstance(flight, RobotsFlight)):
            return await answer
        task = asyncio.ensure_future(answer)
        while not (await asyncio.wait([task], timeout=_PATIENCE))[0]:
            # A reply with no verdict yet may be a refusal, so its permit is kept if it can be.
            if flight.transfer is None or unscheduled.is_any_waiting:
                self._run.gates.release(flight)
            if isinstance(flight, RobotsFlight) and unscheduled.awaiting_robots:
                task.add_done_callback(lambda _: task.cancelled() or task.exception())
                return None  # And that download waits for this robots.txt.
        return task.result()

    async def _send(self, request: Request) -> Response:
        flight = Flight.of(request)
        if flight.holds_permit and self._run.frontier.now() > flight.permit.send_by:
            self._run.gates.expire(flight)
        if not flight.holds_permit:
            # A project's middleware, or a reading, would be as slow the next time.
            is_renewable = self._chain.has_projects_own or flight.was_held_up
            if not (is_renewable and await self._scheduler.unscheduled.renew(flight)):
                raise TryAgain
        if self._is_users_spider:
            lent_meta.lend_slot(request)
        return await self._sender.send(flight)

    def _ended(self, flight: Flight, result: Response | Request | Exception) -> None:
        if not isinstance(result, Request):
            flight.phase = Phase.DELIVERED
            if self._is_users_spider:
                mark_answered(flight.request)
                lent_meta.lend_slot(flight.request)  # The cache may have answered.
        if flight.transfer and not isinstance(flight, OwnFlight):
            flight.transfer.reply = None  # Or its body would live until the cycle collector runs.
        if isinstance(flight, QueuedFlight):
            self._scheduler.committer.downloaded(flight, result)
        elif isinstance(flight, UnscheduledFlight):
            self._scheduler.unscheduled.downloaded(flight)

    @cached_property
    def _scheduler(self) -> Scheduler:
        return Scheduler.of(self.crawler)
