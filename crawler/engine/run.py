"""Everything that the components of one crawl share, and how the crawl ended."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable, Coroutine
from contextlib import ExitStack
from typing import Any

from scrapy import Request, Spider
from scrapy.crawler import Crawler

from crawler.cache.threaded import open_caches
from crawler.config.domains import Domains
from crawler.config.schema import Config
from crawler.db.connection import database_id, open_database
from crawler.db.control.workers import worker_name
from crawler.db.pools.store import domain_names, register_domains
from crawler.db.write.items import next_pass_number
from crawler.db.write.records import Record
from crawler.db.write.writer import Writer
from crawler.engine.background.alerting import Alerting
from crawler.engine.background.operator_orders import OperatorOrders
from crawler.engine.background.worker_status import WorkerStatus
from crawler.engine.configuration import apply_scrapy_settings, config_of, logs_at
from crawler.engine.dispatch.gates import Gates
from crawler.engine.dispatch.redirect_dedupe import ReachedPages
from crawler.engine.keys import ANY_TYPE, CRAWL_NAME, ONE_OFF, TEAM
from crawler.engine.scope import Scoped, is_on
from crawler.errors import ExitStatus, ServiceUnavailable, TreadlightError
from crawler.fetching.pool_registry import PoolRegistry
from crawler.frontier.interface import Frontier
from crawler.frontier.local.frontier import LocalFrontier
from crawler.frontier.open import feed_key, redis_server, shared_frontier
from crawler.monitoring.challenges import ChallengeKeeper
from crawler.monitoring.daily_warnings import DailyWarnings
from crawler.monitoring.outcome import Outcome
from crawler.monitoring.request_log import RequestLog
from crawler.monitoring.tally import Count, Tallies
from crawler.robots.known_rules import KnownRules

logger = logging.getLogger(__name__)

_FEED_FAILED = "feedexport/failed_count"
_ATTRIBUTE = "treadlight_run"


class Run:
    def __init__(self, crawler: Crawler) -> None:
        assert crawler.spider is not None
        self.crawler = crawler
        self.spider: Spider = crawler.spider
        self.config = config = config_of(crawler)
        apply_scrapy_settings(config, crawler.settings)
        self.crawl: str = crawler.settings.get(CRAWL_NAME) or self.spider.name
        self.worker = worker_name(getattr(self.spider, "_job", None))  # scrapyd names its jobs
        self.watching = is_on(self.spider, "watch")
        self.refreshing = is_on(self.spider, "refresh")
        self.scope = self.spider if isinstance(self.spider, Scoped) else None
        self.anonymous: bool = getattr(self.spider, "anonymous", False)
        """The spider never logs in, so the cookies that sites hand out are no credentials."""
        self.tallies = Tallies(crawler.stats)
        self.repeats = DailyWarnings()
        self.destinations = ReachedPages()
        self.challenges = ChallengeKeeper(config.state_dir)
        self.is_seeding = not crawler.settings.getbool(ONE_OFF)
        self.has_joined_others = False
        self.error: Exception | None = None
        self.outcome: Outcome | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        try:
            self._open(config)
        except OSError as error:
            raise ServiceUnavailable(
                f"cannot use {error.filename or config.state_dir}: {error.strerror}"
            ) from None

    @classmethod
    def of(cls, crawler: Crawler) -> Run:
        run = cls.if_started(crawler) or cls(crawler)
        setattr(crawler, _ATTRIBUTE, run)
        return run

    @staticmethod
    def if_started(crawler: Crawler) -> Run | None:
        return getattr(crawler, _ATTRIBUTE, None)

    def _open(self, config: Config) -> None:
        config.state_dir.mkdir(0o700, parents=True, exist_ok=True)
        with ExitStack() as on_failure:
            self.frontier = frontier = self._open_storage(config, on_failure)
            frontier.on_loss = self._forget
            register_domains(self.database, list(config.domains))
            self.domains = Domains(config, domain_names(self.database))
            self.pools = PoolRegistry(self.database, self.domains, self.worker, frontier.now)
            self.gates = Gates(
                frontier, self.domains, self.crawler.settings, watching=self.watching
            )
            self.steering = OperatorOrders(self.database, frontier, self.gates, config.max_wait)
            worker = {"name": self.worker, "crawl": self.crawl, "is_watching": self.watching}
            # One URL asked for by hand says nothing of how its domain's crawl is going.
            is_one_url = self.scope and getattr(self.spider, "url", None)
            tallies = None if is_one_url or self.crawler.settings.getbool(ONE_OFF) else self.tallies
            self.presence = WorkerStatus(self.database, frontier, self.gates, tallies, worker)
            self.alerting = Alerting(config, self.database)
            self.robots = KnownRules(frontier.now(), refresh=self.refreshing)
            echo = logs_at(self.crawler.settings, logging.INFO)
            self.log = RequestLog(config.request_log, echo=echo)
            self.caches = open_caches(config, self.database)
            self.writer = Writer(self.database, config.max_wait)
            on_failure.pop_all()

    def _open_storage(self, config: Config, on_failure: ExitStack) -> Frontier:
        # The local lock comes first, so that a second run is refused before it touches anything.
        local = None if config.uses_redis else LocalFrontier(config.state_dir, self.crawl)
        if local:
            on_failure.callback(local.abandon)
        self.database = open_database(config.database)
        first_pass = next_pass_number(self.database, self.crawl)
        if local:
            local.first_pass = first_pass
            return local
        from crawler.frontier.redis.link import Membership  # redis is slow to import

        settings = self.crawler.settings
        # `crawl site -a url=` is a side job: the feed belongs to the main crawl.
        is_side_job = settings.getbool(ONE_OFF) or (self.scope and self.crawl != self.spider.name)
        member = Membership(
            *(self.crawl, self.worker, database_id(self.database)),
            *(config.lease_timeout, config.max_wait, first_pass),
            feed=None if is_side_job else feed_key(self.spider, settings),
            team=settings.get(TEAM),
        )
        shared = shared_frontier(redis_server(config, settings), member)
        on_failure.callback(shared.abandon)
        return shared

    def _forget(self) -> None:
        self.destinations.clear()
        if self.scope:
            self.scope.forget()

    def wants_text_only(self, request: Request) -> bool:
        return getattr(self.spider, "text_only", False) and not request.meta.get(ANY_TYPE)

    def in_background(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run `work` until it ends or the crawl does. If it fails, so does the crawl."""
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    def _reap(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and isinstance(error := task.exception(), Exception):
            self.fail(error)

    def fail(self, error: Exception) -> None:
        if self.error is None:
            self.error = error
            if not isinstance(error, TreadlightError):
                logger.error("The crawl cannot go on", exc_info=error)
            engine = self.crawler.engine
            if engine.spider is not None:
                self._closing = asyncio.ensure_future(engine.close_spider_async(reason="error"))

    def redirects_ending_at(self, request: Request, unfollowed: int | None = None) -> list[Record]:
        return self.scope.redirects_ending_at(request, unfollowed) if self.scope else []

    def exit_status(self) -> ExitStatus:
        """Raises the error that ended the crawl, if one line can explain it."""
        if isinstance(self.error, TreadlightError):
            raise self.error
        if self.error:
            return ExitStatus.ERROR
        if any(name.startswith(_FEED_FAILED) for name in self.crawler.stats.get_stats()):
            raise TreadlightError("a feed could not be written; the database has its items")
        if self.outcome is None:
            self.frontier.abandon()
            logger.warning("Stopped at once, with no summary. Run again to carry on")
            return ExitStatus.DONE if self.watching else ExitStatus.WORK_LEFT
        return self.outcome.exit_status

    def check(self) -> None:
        if self.writer.error:
            raise self.writer.error
        self.frontier.check()

    async def close(self, reason: str, before_frontier: Callable[[], None]) -> None:
        """Commit what is gathered, acknowledge it, and only then let go of the frontier."""
        for task in self._tasks:
            task.cancel()
        if reason == "shutdown":
            self.writer.stop_waiting()
        await asyncio.to_thread(self.writer.close)
        before_frontier()
        for domain, visits in self.writer.broken.items():
            self.tallies.count(domain, Count.BROKEN, visits)
        self.error = self.error or self.writer.error
        try:
            census, now = await self.frontier.census(), self.frontier.now()
            self.outcome = Outcome(
                *(self.tallies.by_domain, census, now, reason),
                *(self.watching, self.writer.rejected, self.is_seeding, self.has_joined_others),
            )
            await self.frontier.close()
            if not self.writer.error:
                await self.presence.report(census, stopped=True)
                await self.alerting.check_at_end()
        except TreadlightError as error:
            self.error = self.error or error
        await asyncio.to_thread(self.caches.close)
        await asyncio.to_thread(self.challenges.close)
        await asyncio.to_thread(self.log.close)
        self.database.dispose()
