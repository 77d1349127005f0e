"""The request path on a real frontier and database, with the test in place of Scrapy's engine."""

import asyncio

from scrapy import Request, Spider
from sqlalchemy import select

from crawler.cache.threaded import open_caches
from crawler.config.domains import Domains
from crawler.config.load import config_from
from crawler.db.connection import open_database
from crawler.db.pools.store import register_domains
from crawler.db.write.writer import Writer
from crawler.engine.background.operator_orders import OperatorOrders
from crawler.engine.commit import Committer
from crawler.engine.configuration import Throttle
from crawler.engine.dispatch.admission import Admission
from crawler.engine.dispatch.ban_check import BanChecker
from crawler.engine.dispatch.dispatcher import Dispatcher
from crawler.engine.dispatch.gates import Gates
from crawler.engine.dispatch.good_pages import GoodPages
from crawler.engine.dispatch.redirect_dedupe import ReachedPages
from crawler.engine.dispatch.robots_fetch import RobotsFetcher
from crawler.engine.dispatch.unscheduled import UnscheduledRequests
from crawler.engine.enqueue.duplicates import Duplicates
from crawler.engine.enqueue.intake import Intake
from crawler.engine.enqueue.memory import HeldRequests
from crawler.engine.enqueue.queueing import Queueing
from crawler.engine.flight import Flight, Phase
from crawler.engine.job import Job
from crawler.engine.rendering.slots import BrowserSlots
from crawler.fetching.pool_registry import PoolRegistry
from crawler.frontier.local.frontier import LocalFrontier
from crawler.monitoring.tally import Tallies
from crawler.robots.rules import KnownRules, Rules
from crawler.transport.descriptors import DescriptorBudget

DOMAIN = "shop.test"
SHOP = f"http://{DOMAIN}"


class NoStats:
    def inc_value(self, key, count=1):
        """The tallies keep their own counts."""


class RequestPath:
    def __init__(self, folder, options, top_level, switches):
        fetcher = {"request_delay": 0, "request_jitter": 0} | options
        config = config_from({"state_dir": folder, "fetcher": fetcher, **top_level})
        job, domains = Job(Spider("test"), "test", "worker", **switches), Domains(config)
        self.database = database = open_database(config.database)
        register_domains(database, [DOMAIN])
        self.frontier = frontier = LocalFrontier(folder, job.crawl)
        self.robots_asked = []
        self.tallies = tallies = Tallies(NoStats())
        self.writer, self.caches = Writer(database, 5), open_caches(config, database)
        self.gates = gates = Gates(frontier, domains, Throttle())
        duplicates, self.held = Duplicates(), HeldRequests(frontier)
        self.queueing = queueing = Queueing(
            job, frontier, domains, duplicates, self.held, NoStats()
        )
        self.intake = Intake(job, frontier, domains, tallies, duplicates, queueing)
        self.committer = Committer(
            job, frontier, self.writer, ReachedPages(duplicates), tallies, queueing
        )
        self.robots = robots = RobotsFetcher(
            job=job,
            frontier=frontier,
            domains=domains,
            gates=gates,
            pools=PoolRegistry(database, domains, job.worker, frontier.now),
            known=KnownRules(frontier.now()),
            download=self._download,
            in_background=asyncio.ensure_future,
        )
        orders = OperatorOrders(database, frontier, gates, config.max_wait)
        bans = BanChecker(
            frontier, gates, robots, orders, GoodPages(), self._download, asyncio.ensure_future
        )
        self.admission = Admission(
            job,
            frontier,
            domains,
            gates,
            self.intake,
            robots,
            bans,
            orders,
            self.committer,
            tallies,
        )
        self.unscheduled = UnscheduledRequests(
            frontier, domains, gates, robots, orders, tallies, config.max_wait, lambda: None
        )
        self.dispatcher = Dispatcher(
            descriptors=DescriptorBudget(65_536),
            slots=BrowserSlots(domains),
            job=job,
            domains=domains,
            frontier=frontier,
            gates=gates,
            orders=orders,
            admission=self.admission,
            robots=robots,
            pools=robots.pools,
            unscheduled=self.unscheduled,
            committer=self.committer,
            caches=self.caches,
            on_new_round=duplicates.open,
        )

    def know_rules(self, text="", domain=DOMAIN):
        self.robots.known.write(domain, f"http://{domain}", Rules(text, self.frontier.now()))

    def queue(self, *paths, **arguments):
        return [self.intake.accept(Request(SHOP + path, **arguments)) for path in paths]

    async def next_flight(self):
        """None if the dispatcher has nothing ready."""
        await self.dispatcher.take()
        request = self.dispatcher.next_request()
        return request and Flight.of(request)

    def deliver(self, flight):
        self.gates.release(flight)
        flight.phase = Phase.DELIVERED

    async def finish(self, flight):
        """As when Scrapy is done with it. Returns once its lease has ended."""
        self.gates.release(flight)
        self.committer.finished(flight.request)
        await self.committed()

    async def committed(self):
        async with asyncio.timeout(30):
            while self.committer.backlog:
                await asyncio.sleep(0.005)

    async def census(self):
        return (await self.frontier.census())[DOMAIN]

    def stored(self, column):
        with self.database.connect() as connection:
            return connection.scalars(select(column)).all()

    def close(self):
        self.writer.close()
        self.caches.close()
        self.frontier.abandon()
        self.database.dispose()

    async def _download(self, request):
        self.robots_asked.append(request.url)
