"""Scrapy's downloader without its slots: the frontier's gate is the only one."""

import logging
from typing import Any

from scrapy import Request, Spider, signals
from scrapy.core.downloader import Downloader
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.offsite import OffsiteMiddleware
from scrapy.exceptions import IgnoreRequest, StopDownload
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

from crawler.engine.commit import give_up
from crawler.engine.exceptions import Disallowed, DomainUnavailable, Skipped, TryAgain
from crawler.engine.flight import Flight, Transfer
from crawler.engine.keys import FLIGHT, ONE_OFF
from crawler.engine.run import Run
from crawler.engine.scheduler import Scheduler
from crawler.engine.scrapy_private import internals
from crawler.engine.scrapy_private.middleware_chain import MiddlewareChain
from crawler.monitoring.tally import Count
from crawler.politeness.retry import RETRIES, Decision, Fate
from crawler.politeness.verdict import Verdict
from crawler.urls import host_of, without_credentials

logger = logging.getLogger(__name__)


class GatedDownloader(Downloader):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._run = Run.of(crawler)
        self._chain = MiddlewareChain(self.middleware)
        self._one_off = crawler.settings.getbool(ONE_OFF)

    def needs_backout(self) -> bool:
        """The dispatcher counts permits, so requests that wait for one take no room."""
        return False

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        self.active.add(request)
        return deferred_from_coro(self._fetch(request))

    async def _fetch(self, request: Request) -> Response | Request:
        try:
            flight: Flight | None = request.meta.get(FLIGHT)
            if flight is None or flight.request is not request or flight.started:
                flight = request.meta[FLIGHT] = await self._admit(request, flight)
            return await self._fly(flight)
        except (Disallowed, Skipped, DomainUnavailable) as error:
            if self._one_off:  # No summary follows, and Scrapy passes over these in silence.
                logger.warning("Did not fetch %s: %s", without_credentials(request.url), error)
                self._run.tallies.count(host_of(request.url), Count.FAILED)
            raise
        finally:
            self.active.discard(request)

    async def _admit(self, request: Request, earlier: Flight | None) -> Flight:
        engine = self.crawler.engine
        assert isinstance(engine.scheduler, Scheduler)
        dispatcher = engine.scheduler.dispatcher
        if offsite := self.crawler.get_downloader_middleware(OffsiteMiddleware):
            offsite.process_request(request)  # Before that host is asked for its robots.txt.
        try:
            return await dispatcher.bypass.admit(request, earlier)
        except DomainUnavailable as error:
            if internals.is_closing(engine):
                dispatcher.landing.repeat_interrupted()
            else:
                dispatcher.landing.give_up_asker(f"a download that it needs failed: {error}")
            raise

    async def _fly(self, flight: Flight) -> Response | Request:
        flight.started = True
        try:
            result = await self._chain.download(self._send, flight.request)
        except TryAgain:
            flight.decision = flight.decision or Decision(Fate.RETRY_FIRST, flight.ticket)
            if flight.ticket.robots_of:
                raise
            return flight.request
        except Exception as error:
            flight.delivered = True
            if isinstance(error, Disallowed | Skipped):
                flight.records += self._run.redirects_ending_at(flight.request, _redirect(flight))
            self._note_failure(flight, error)
            raise
        finally:
            self._run.gates.release(flight)
            if flight.pool and flight.standing:
                flight.pool.release(flight.standing)
        flight.delivered = isinstance(result, Response)
        if flight.lease and not flight.ticket.robots_of:
            self._note_arrival(flight, result)
        self._count_bypass_failure(flight)
        # A middleware's own retry must not pass for one that the verdict will queue.
        return flight.request.copy() if result is flight.request else result

    async def _send(self, request: Request) -> Response:
        flight, frontier = Flight.of(request), self._run.frontier
        if frontier.now() > flight.permit.send_by:
            self._run.gates.expire(flight)
            raise TryAgain
        request.headers["User-Agent"] = flight.options.user_agent
        request.headers.update(flight.validators or {})
        transfer = flight.transfer = Transfer(started_at=frontier.now())
        self._signal(signals.request_reached_downloader, request=request)
        try:
            response = await self.handlers.download_request_async(request)
        finally:
            transfer.ended_at = frontier.now()
            for name in flight.validators or ():
                del request.headers[name]
            self._signal(signals.request_left_downloader, request=request)
        self._signal(signals.response_downloaded, request=request, response=response)
        return response

    def _note_arrival(self, flight: Flight, result: Response | Request) -> None:
        if isinstance(result, Request):
            self._run.destinations.discard(flight)  # It has become a step on the way.
            return
        self._run.destinations.add(flight, result.status)
        if unfollowed := _redirect(flight):
            flight.records += self._run.redirects_ending_at(flight.request, unfollowed)

    def _note_failure(self, flight: Flight, error: Exception) -> None:
        """A failure that no verdict explains is a fault in a middleware, not a finished page."""
        judged = flight.decision and flight.decision.fate not in (Fate.DONE, *RETRIES)
        deliberate = isinstance(error, IgnoreRequest | StopDownload)
        if not judged and (not deliberate or flight.ticket.robots_of):
            give_up(flight, f"{type(error).__name__}: {error}")
        self._count_bypass_failure(flight)

    def _count_bypass_failure(self, flight: Flight) -> None:
        decision = flight.decision
        if flight.lease is None and decision and decision.fate in (Fate.GIVE_UP, Fate.ABANDON):
            url = without_credentials(flight.request.url)
            logger.warning("Gave up on %s: %s", url, decision.reason)
            self._run.tallies.count(flight.domain, Count.FAILED)

    def _signal(self, signal: object, **arguments: Any) -> None:
        if internals.is_listened_to(self.crawler, signal):
            self.signals.send_catch_log(signal, spider=self.crawler.spider, **arguments)


def _redirect(flight: Flight) -> int | None:
    judgement = flight.judgement
    return judgement.status if judgement and judgement.verdict is Verdict.REDIRECT else None
