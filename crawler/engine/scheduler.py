import asyncio
import logging
from typing import Any, Self

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred
from twisted.python.failure import Failure

from crawler.engine.background.clock_steps import follow_clock
from crawler.engine.background.retention import keep_pruning
from crawler.engine.commit import Committer
from crawler.engine.dispatch.admission import Admission
from crawler.engine.dispatch.ban_check import BanChecker
from crawler.engine.dispatch.dispatcher import Dispatcher
from crawler.engine.dispatch.robots_fetch import RobotsFetcher
from crawler.engine.dispatch.unscheduled import UnscheduledRequests
from crawler.engine.enqueue.intake import Intake
from crawler.engine.enqueue.memory import HeldRequests
from crawler.engine.enqueue.queueing import Queueing
from crawler.engine.errbacks import as_from_scrapy
from crawler.engine.flight import QueuedFlight
from crawler.engine.keys import FLIGHT
from crawler.engine.passes import PassEnding
from crawler.engine.run import Run
from crawler.engine.scrapy_private import internals
from crawler.engine.scrapy_private.scraper_bypass import ScraperBypass
from crawler.errors import TreadlightError
from crawler.robots.rules import KnownRules

logger = logging.getLogger(__name__)


class Scheduler(BaseScheduler):
    """Scrapy's scheduler. It builds the request path, and hands over what has a permit."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._run = run = Run.of(crawler)
        job, frontier, domains, gates = run.job, run.frontier, run.domains, run.gates
        self.known_rules = known = KnownRules(frontier.now(), refresh=job.refreshing)
        held = HeldRequests(frontier)
        self._queueing = Queueing(job, frontier, domains, run.duplicates, held, crawler.stats)
        self._intake = Intake(job, frontier, domains, run.tallies, run.duplicates, self._queueing)
        self.committer = Committer(
            job, frontier, run.writer, run.reached, run.tallies, self._queueing
        )
        robots = RobotsFetcher(
            job, frontier, domains, gates, run.pools, known, self._download, run.in_background
        )
        self.unscheduled = UnscheduledRequests(
            frontier,
            domains,
            gates,
            robots,
            run.orders,
            run.tallies,
            run.config.max_wait,
            self._wake,
        )
        self._dispatcher = Dispatcher(
            job=job,
            descriptors=run.descriptors,
            domains=domains,
            frontier=frontier,
            gates=gates,
            orders=run.orders,
            admission=Admission(
                job=job,
                frontier=frontier,
                domains=domains,
                gates=gates,
                intake=self._intake,
                robots=robots,
                bans=BanChecker(
                    frontier,
                    gates,
                    robots,
                    run.orders,
                    run.good_pages,
                    self._download,
                    run.in_background,
                ),
                orders=run.orders,
                committer=self.committer,
                tallies=run.tallies,
            ),
            robots=robots,
            pools=run.pools,
            unscheduled=self.unscheduled,
            committer=self.committer,
            caches=run.caches,
            slots=run.browser_slots,
            on_new_round=self._begin_round,
        )
        self._ending = PassEnding(crawler, self._intake, self._dispatcher)
        self._bypass = ScraperBypass(crawler, job)
        self._is_seeding_again = False
        frontier.on_move = run.pools.on_load = self._wake
        crawler.signals.connect(self._processing_failed, signals.spider_error)
        crawler.signals.connect(self._processing_failed, signals.item_error)
        crawler.signals.connect(self._wake, signals.engine_started)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @staticmethod
    def of(crawler: Crawler) -> "Scheduler":
        scheduler = crawler.engine.scheduler
        assert isinstance(scheduler, Scheduler)
        return scheduler

    @property
    def is_between_passes(self) -> bool:
        return self._dispatcher.is_between_passes

    @property
    def flights(self) -> set[QueuedFlight]:
        """Those that have been admitted, and whose records are yet to reach the writer."""
        return {*self._dispatcher.ready, *self.committer.flights.values()}

    def mark_seeded(self) -> None:
        self._queueing.release(None)
        self._run.frontier.mark_seeded()

    def open(self, spider: Spider) -> Deferred[None]:
        return deferred_from_coro(self._open())

    def close(self, reason: str) -> Deferred[None]:
        return deferred_from_coro(self._close(reason))

    def has_pending_requests(self) -> bool:
        is_expecting = self._is_seeding_again or not self._queueing.is_empty
        return is_expecting or not self._dispatcher.is_finished

    def enqueue_request(self, request: Request) -> bool:
        is_accepted = self._intake.accept(request)
        if not self._queueing.is_empty:
            self._wake()
        return is_accepted

    def next_request(self) -> Request | None:
        if request := self._dispatcher.next_request():
            self._crawler.stats.inc_value("scheduler/dequeued")
        return request

    async def _open(self) -> None:
        run, engine = self._run, self._crawler.engine
        internals.watch_finished(engine, self.committer.finished)
        internals.watch_errback_output(engine, _tie_to_parent)
        internals.watch_failures(engine, as_from_scrapy)
        internals.offer_responses(engine, self._takes)
        await run.duplicates.open(anew=run.job.is_fresh)
        await run.status.report({})  # Only a live worker's config stands.
        await run.configs.start()
        await run.frontier.open(run.gates.reopen, fresh=run.job.is_fresh)
        run.in_background(self._keep_dispatching())
        run.in_background(run.pools.follow_database())
        run.in_background(run.orders.follow_database())
        run.in_background(run.configs.keep_looking())
        run.in_background(run.status.keep_reporting())
        run.in_background(keep_pruning(run.database, run.domains, run.frontier.wall))
        run.in_background(follow_clock(run.frontier, run.gates))
        if run.job.watching:
            run.reloading.listeners.append(self._dispatcher.robots.outdate_wishes)
            run.in_background(run.reloading.keep_looking())
        self._begin_pass()

    def _begin_pass(self) -> None:
        self._run.is_seeding = True
        internals.decide_closing(self._crawler.engine, self._ending.close_reason)
        self._run.in_background(self._run.alerting.keep_checking())
        self._run.price_events.start()

    async def _begin_round(self) -> None:
        self._ending.begin_pass()
        self._run.reached.clear()
        await self._run.duplicates.close("finished")
        await self._run.duplicates.open(anew=True)

    async def _close(self, reason: str) -> None:
        await self._dispatcher.drain()
        self._queueing.release(None)
        await self._run.close(reason, self._last_moves)
        await self._run.duplicates.close(reason)

    def _last_moves(self) -> None:
        self.committer.acknowledge_committed()
        self._ending.drop_the_rest()
        self._run.loses_requests = bool(self._queueing.held)

    async def _keep_dispatching(self) -> None:
        """The crawl's main loop. It goes on during shutdown, to give this worker's permits back."""
        engine, dispatcher, seeding = self._crawler.engine, self._dispatcher, None
        try:
            while True:
                self._run.check()
                if is_closing := internals.is_closing(engine):
                    self.unscheduled.close()
                    self._run.readers.hurry()
                self._queueing.release_due()
                idle = await dispatcher.take(
                    paused=is_closing or engine.paused or not engine.running
                )
                if dispatcher.needs_seeder and (not seeding or seeding.done()):
                    seeding = self._run.in_background(self._seed_again())
                if engine.running and (dispatcher.ready or dispatcher.is_finished):
                    internals.wake(engine)
                await dispatcher.sleep(idle)
        finally:
            self.unscheduled.close()

    async def _seed_again(self) -> None:
        engine = self._crawler.engine
        self._intake.start_seeding_again()
        self._is_seeding_again = True
        try:
            async for seed in await internals.start_again(engine):
                if internals.is_closing(engine):
                    return
                if isinstance(seed, Request):
                    engine.crawl(seed)
                elif self._run.job.watches_by_passes:
                    await engine.scraper.start_itemproc_async(seed, response=None)
                await asyncio.sleep(0)
        except CloseSpider as closing:
            self._closing = asyncio.ensure_future(engine.close_spider_async(reason=closing.reason))
        except Exception:
            if not self._run.job.watches_by_passes:
                raise
            logger.exception("start() failed, and is run again in the next round")
            self.mark_seeded()
        finally:
            self._is_seeding_again = False

    async def _download(self, request: Request) -> Response | None:
        engine = self._crawler.engine
        return None if internals.is_closing(engine) else await engine.download_async(request)

    def _wake(self) -> None:
        self._run.status.has_news = True
        self._dispatcher.wake()

    def _takes(self, response: Response, request: Request) -> bool:
        return not self.committer.wants_callback(request) or self._bypass.takes(response, request)

    def _processing_failed(self, failure: Failure, response: Any) -> None:
        """`response` is a Failure after an errback, and None for the spider's start()."""
        problem = f"{type(failure.value).__name__}: {failure.value}"
        if response is None:
            error = TreadlightError(f"start() failed: {problem}")
            if self._run.frontier.is_shared:
                self._run.fail(error)  # The other workers would wait for its seeds.
            self._run.error = self._run.error or error
        elif flight := response.request.meta.get(FLIGHT):
            flight.give_up(f"its callback or a pipeline raised {problem}")


def _tie_to_parent(output: Any, failed: Request) -> None:
    if isinstance(output, Request) and FLIGHT in failed.meta:
        output.meta[FLIGHT] = failed.meta[FLIGHT]
