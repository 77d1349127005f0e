from __future__ import annotations

import asyncio
import logging
import socket
from collections.abc import Callable, Coroutine
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from crawler.cache.threaded import open_caches
from crawler.config.digest import settings_hash
from crawler.config.schema import Config
from crawler.db.connection import database_id
from crawler.db.pools.known import open_for_requests, review_pools
from crawler.db.pools.store import domain_names, register_domains
from crawler.db.sql.columns import storable
from crawler.db.sql.locks import LOCK_PATIENCE, lock_patience
from crawler.db.write.items import next_pass_number
from crawler.db.write.writer import Writer
from crawler.engine.background.alerting import Alerting
from crawler.engine.background.exit_guard import ExitGuard
from crawler.engine.background.operator_orders import OperatorOrders
from crawler.engine.background.price_events import PriceEventSending
from crawler.engine.background.reloading import Reloading
from crawler.engine.background.worker_configs import WorkerConfigs
from crawler.engine.background.worker_status import WorkerStatus
from crawler.engine.configuration import (
    Throttle,
    apply_scrapy_settings,
    config_file_of,
    domains_of,
    feed_files,
    logs_at,
    using_state_dir,
)
from crawler.engine.dispatch.gates import Gates
from crawler.engine.dispatch.good_pages import GoodPages
from crawler.engine.dispatch.redirect_dedupe import ReachedPages
from crawler.engine.enqueue.duplicates import Duplicates, ProjectDuplicates
from crawler.engine.job import Job
from crawler.engine.kept_validators import KeptValidators
from crawler.engine.keys import HOST_LINE, TEAM, WORKERS
from crawler.engine.rendering.pages import Rendering, check_browser
from crawler.engine.rendering.slots import BrowserSlots
from crawler.errors import ExitStatus, TreadlightError
from crawler.fetching.pool_registry import PoolRegistry
from crawler.fetching.pool_sync import notes_for_newcomer
from crawler.fetching.readers.pool import Readers, readers_for
from crawler.frontier.interface import Frontier, Membership
from crawler.frontier.local.board import Joiner
from crawler.frontier.local.frontier import LocalFrontier
from crawler.frontier.open import feed_key, redis_server, shared_frontier
from crawler.frontier.team.frontier import TeamFrontier
from crawler.monitoring.challenges import ChallengeKeeper
from crawler.monitoring.outcome import Outcome
from crawler.monitoring.request_log import RequestLog
from crawler.monitoring.tally import Count, Tallies
from crawler.transport.descriptors import DescriptorBudget, spare_descriptors

logger = logging.getLogger(__name__)

_FEED_FAILED = "feedexport/failed_count"
_ATTRIBUTE = "treadlight_run"


class Run:
    """Opens a crawler's stores, runs its background tasks, and closes both in order.

    Only the parts that Scrapy builds, and `Recrawler`, take a Run. They hand on what others use.
    """

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.job = Job.of(crawler)
        self.domains = domains_of(crawler)
        config = self.domains.config
        for feed in feed_files(crawler.settings):
            config.refuse_as_output(feed, self.job.hooks.urls_file())
        self._settings_hash = settings_hash(config)
        users_spider = self.job.spider if self.job.is_users_spider else None
        apply_scrapy_settings(config, crawler.settings, users_spider)
        self.domains.take_up(config)
        self.descriptors = _descriptor_budget(config)
        check_browser(config)
        self.tallies = Tallies(crawler.stats)
        self.duplicates = ProjectDuplicates(crawler) if self.job.is_users_spider else Duplicates()
        self.reached = ReachedPages(self.duplicates)
        self.good_pages = GoodPages()
        self.browser_slots = BrowserSlots(self.domains)
        readers = readers_for(crawler.settings.getint(WORKERS, 1))
        self.readers = Readers(readers if config.readers is None else config.readers)
        self.challenges = ChallengeKeeper(config.state_dir)
        self.is_seeding = False
        self.has_joined_others = False
        self.loses_requests = False
        self.error: Exception | None = None
        self.outcome: Outcome | None = None
        self.spiders_summary: list[str] = []
        self._tasks: set[asyncio.Task[None]] = set()
        # No signal is heard until this returns.
        with using_state_dir(config), lock_patience(LOCK_PATIENCE):
            self._open(config, self.job, crawler.settings)

    @classmethod
    def of(cls, crawler: Crawler) -> Run:
        run = cls.if_started(crawler) or cls(crawler)
        setattr(crawler, _ATTRIBUTE, run)
        return run

    @staticmethod
    def if_started(crawler: Crawler) -> Run | None:
        return getattr(crawler, _ATTRIBUTE, None)

    @property
    def config(self) -> Config:
        """As of now: a watch replaces it when the file is edited."""
        return self.domains.config

    def _open(self, config: Config, job: Job, settings: BaseSettings) -> None:
        with ExitStack() as on_failure:
            self.frontier = frontier = self._open_stores(config, job, settings, on_failure)
            frontier.on_loss, frontier.on_company = self._forget, self._share_pools
            database, job = self.database, self.job
            register_domains(database, list(config.domains))
            self.domains.learn(domain_names(database))
            self.pools = PoolRegistry(
                database, self.domains, job.worker, frontier.now, frontier.skew
            )
            self.pools.on_read = partial(review_pools, config, database)
            self.gates = Gates(frontier, self.domains, Throttle.of(settings), job.watching)
            if isinstance(frontier, TeamFrontier):
                frontier.limits_of = self.gates.limits
            self.orders = OperatorOrders(database, frontier, self.gates, config.max_wait)
            folder = f"{socket.gethostname()}:{config.state_dir.resolve()}"
            self.configs = WorkerConfigs(
                job=job,
                frontier=frontier,
                database=database,
                domains=self.domains,
                first_settings=self._settings_hash,
                state_folder=None if config.uses_redis else storable(folder),
                team=settings.get(TEAM),
            )
            self.status = WorkerStatus(
                job, database, frontier, self.gates, self.tallies, self.configs
            )
            self.alerting = Alerting(self.domains, database, self.configs)
            self.reloading = Reloading(
                job=job,
                file=config_file_of(self.crawler),
                settings=settings,
                domains=self.domains,
                database=database,
                pools=self.pools,
                gates=self.gates,
                status=self.status,
                configs=self.configs,
                listeners=[self.alerting.check_soon],
            )
            self.log = RequestLog(config.request_log, echo=logs_at(settings, logging.INFO))
            self.caches = open_caches(config, database)
            self.validators = KeptValidators(crawler=self.crawler, job=job, database=database)
            self.writer = Writer(
                database, config.max_wait, lambda: self.domains.config.alerts.rules
            )
            self.rendering = Rendering(
                crawler=self.crawler,
                job=job,
                domains=self.domains,
                database=database,
                caches=self.caches,
                slots=self.browser_slots,
                readers=self.readers,
                now=frontier.wall,
            )
            self.price_events = PriceEventSending(self.domains, database, watching=job.watching)
            self._exit_guard = ExitGuard(database, self.writer, lambda: not self.crawler.crawling)
            on_failure.pop_all()

    def _open_stores(
        self, config: Config, job: Job, settings: BaseSettings, on_failure: ExitStack
    ) -> Frontier:
        # This comes first, so that the same crawl twice is refused before it touches anything.
        local = _local_frontier(config, job, settings)
        if local:
            on_failure.callback(local.abandon)
            self.job = job = replace(job, crawl=local.crawl)
        self.database = open_for_requests(config)
        first_pass = next_pass_number(self.database, job.crawl)
        if local:
            local.first_pass = first_pass
            return local
        member = Membership(
            crawl=job.crawl,
            worker=job.worker,
            database_id=database_id(self.database),
            lease_timeout=config.lease_timeout,
            max_wait=config.max_wait,
            first_pass=first_pass,
            feed=feed_key(job.spider, settings) if job.reads_feed else None,
            team=settings.get(TEAM),
        )
        shared = shared_frontier(redis_server(config, settings), member)
        on_failure.callback(shared.abandon)
        return shared

    def _forget(self) -> None:
        self.reached.clear()
        self.job.hooks.forget()

    def _share_pools(self) -> None:
        for domain, pool in self.pools.in_use():
            self.frontier.settle(domain, None, None, notes_for_newcomer(pool, self.frontier.now()))

    def in_background(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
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
            if not isinstance(self.frontier, TeamFrontier):  # Its host has a summary.
                logger.warning("Stopped at once, with no summary. Run again to carry on")
            return ExitStatus.DONE if self.job.watching else ExitStatus.WORK_LEFT
        return self.outcome.exit_status

    def check(self) -> None:
        if self.writer.error:
            raise self.writer.error
        self.frontier.check()

    async def close(self, reason: str, before_frontier: Callable[[], None]) -> None:
        """Commit what is gathered, acknowledge it, and only then let go of the frontier."""
        for task in self._tasks:
            task.cancel()
        await self.rendering.close()
        await self.readers.close()
        if reason == "shutdown":
            self.writer.stop_waiting()
        await asyncio.to_thread(self.writer.close)
        self._exit_guard.has_committed = True
        before_frontier()
        for domain, visits in self.writer.broken.items():
            self.tallies.count(domain, Count.BROKEN, visits)
        self.error = self.error or self.writer.error
        try:
            census, now = await self.frontier.census(), self.frontier.now()
            self.outcome = Outcome(
                tallies=self.tallies.by_domain,
                census=census,
                now=now,
                close_reason=reason,
                watching=self.job.watching,
                rejected=self.writer.rejected,
                was_seeding=self.is_seeding,
                starts_again=self.loses_requests,
                joined_others=self.has_joined_others,
            )
            await self.frontier.close()
            if isinstance(self.frontier, TeamFrontier):
                self.outcome = replace(self.outcome, has_last_word=self.frontier.was_last)
            if not self.writer.error:
                self.spiders_summary = await self.job.hooks.closing(self.outcome)
                await self.status.report(census, stopped=True)
                await self.alerting.check_at_end()
        except TreadlightError as error:
            self.error = self.error or error
        await self.price_events.finish(reason)
        self.validators.close()
        await asyncio.to_thread(self.caches.close)
        await asyncio.to_thread(self.challenges.close)
        await asyncio.to_thread(self.log.close)
        self.database.dispose()
        self._exit_guard.has_closed = True


def _local_frontier(
    config: Config, job: Job, settings: BaseSettings
) -> LocalFrontier | TeamFrontier | None:
    if line := settings.getint(HOST_LINE):
        return TeamFrontier(socket.socket(fileno=line))
    if config.uses_redis:
        return None
    return LocalFrontier(config.state_dir, Joiner(job.crawl, job.identity))


def _descriptor_budget(config: Config) -> DescriptorBudget:
    budget = DescriptorBudget(spare_descriptors())
    if (most := budget.most_open(config.max_concurrency, 0)) < config.max_concurrency:
        logger.warning(
            "The limit on open files allows %d requests at once, not the %d of max_concurrency: "
            "raise it with `ulimit -n`",
            most,
            config.max_concurrency,
        )
    return budget
