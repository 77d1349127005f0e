"""Scrapy's scheduler. It hands over a request only when that request's domain may be asked."""

from __future__ import annotations

from collections import deque
from typing import Any, Self

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred
from twisted.python.failure import Failure

from crawler.engine.background.retention import keep_pruning
from crawler.engine.commit import give_up
from crawler.engine.dispatch.dispatcher import Dispatcher
from crawler.engine.enqueue.intake import Intake
from crawler.engine.keys import FLIGHT, ONE_OFF
from crawler.engine.run import Run
from crawler.engine.scrapy_private import internals
from crawler.engine.scrapy_private.scraper_bypass import ScraperBypass
from crawler.errors import TreadlightError


class Scheduler(BaseScheduler):
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._run = Run.of(crawler)
        self._intake = Intake(self._run)
        self.dispatcher = Dispatcher(self._run, self._intake)
        self._shortcut = ScraperBypass(crawler, self._run.scope) if self._run.scope else None
        self._one_offs: deque[Request] | None = None
        if crawler.settings.getbool(ONE_OFF):
            self._one_offs = deque()
        crawler.signals.connect(self._processing_failed, signals.spider_error)
        crawler.signals.connect(self._processing_failed, signals.item_error)
        crawler.signals.connect(self.dispatcher.nudge, signals.engine_started)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> Deferred[None]:
        return deferred_from_coro(self._open())

    def close(self, reason: str) -> Deferred[None]:
        return deferred_from_coro(self._close(reason))

    def has_pending_requests(self) -> bool:
        return bool(self._one_offs) or not self.dispatcher.is_finished

    def enqueue_request(self, request: Request) -> bool:
        if self._one_offs is None:
            return self._intake.accept(request)
        self._one_offs.append(request)
        return True

    def next_request(self) -> Request | None:
        return self._one_offs.popleft() if self._one_offs else self.dispatcher.next_request()

    async def _open(self) -> None:
        run = self._run
        internals.watch_finished(self._crawler.engine, self.dispatcher.landing.finished)
        internals.watch_errback_output(self._crawler.engine, _tie_to_parent)
        internals.offer_responses(self._crawler.engine, self._takes)
        await run.frontier.open(run.gates.reopen)
        run.in_background(self.dispatcher.pump())
        run.in_background(run.pools.follow_database())
        run.in_background(run.steering.follow_database())
        run.in_background(run.presence.keep_reporting())
        run.in_background(keep_pruning(run))
        if self._one_offs is None:
            run.in_background(run.alerting.keep_checking())

    async def _close(self, reason: str) -> None:
        await self.dispatcher.drain()
        await self._run.close(reason, self.dispatcher.landing.acknowledge_committed)

    def _takes(self, response: Response, request: Request) -> bool:
        self.dispatcher.landing.starts_callback(request)
        return self._shortcut is not None and self._shortcut.takes(response, request)

    def _processing_failed(self, failure: Failure, response: Any) -> None:
        """`response` is a Failure after an errback, and None for the spider's start()."""
        problem = f"{type(failure.value).__name__}: {failure.value}"
        if response is None:
            error = TreadlightError(f"start() failed: {problem}")
            if self._run.frontier.is_shared:
                self._run.fail(error)  # The other workers would wait for its seeds.
            self._run.error = self._run.error or error
        elif flight := response.request.meta.get(FLIGHT):
            give_up(flight, f"its callback or a pipeline raised {problem}")


def _tie_to_parent(output: Any, failed: Request) -> None:
    if isinstance(output, Request) and FLIGHT in failed.meta:
        output.meta[FLIGHT] = failed.meta[FLIGHT]
