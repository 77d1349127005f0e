import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from threading import Lock

from sqlalchemy import Engine

from crawler.config.digest import digest_of, watchlist_digest
from crawler.config.domains import Domains
from crawler.config.watchlist import WatchlistRow
from crawler.db.connection import database_id
from crawler.db.control import configs
from crawler.db.control.configs import WorkerConfig, listed_key
from crawler.db.listings import sync
from crawler.db.sql.columns import utc, utc_now
from crawler.db.sql.transactions import reading
from crawler.engine.job import Job
from crawler.errors import ServiceUnavailable
from crawler.frontier.interface import Frontier, Knowledge
from crawler.outages import despite_outage

logger = logging.getLogger(__name__)

_LOOK_EVERY = 2.0


@dataclass(kw_only=True)
class WorkerConfigs:
    """Tells other workers what this one's config takes in, and follows what theirs do."""

    job: Job
    frontier: Frontier
    database: Engine
    domains: Domains
    first_settings: bytes
    """The config's `settings_hash`, from before Scrapy's settings were applied to it."""
    state_folder: str | None = None
    """With a local frontier: the host and folder, where no other run has this crawl."""
    team: str | None = None
    """The `--workers` command, whose workers are one run."""
    listeners: list[Callable[[set[str]], None]] = field(default_factory=list)
    """Each hears of the domains in which another config had a say, and has none now."""
    digest: str = ""
    version: int = 0
    """Goes up when the configs that differ from this one change."""
    others_began_at: float | None = None
    """When the first of this crawl's other configs was taken up."""
    _watchlist_digest: str | None = None
    _listed_domains: frozenset[str] = frozenset()
    _listed_keys: frozenset[str] = frozenset()
    _left_listings: set[int] = field(default_factory=set)
    _storing: Lock = field(default_factory=Lock)
    _unannounced: WorkerConfig | None = None
    _standing: dict[str, datetime] | None = None
    _differing: list[WorkerConfig] = field(default_factory=list)
    _configured_by_others: set[str] = field(default_factory=set)
    _known_to_others: set[str] = field(default_factory=set)
    _one_at_a_time: asyncio.Lock = field(default_factory=asyncio.Lock)

    def is_shared(self, domain: str) -> bool:
        """Whether another config of this crawl names it, and so has a say in its pages."""
        return domain in self._configured_by_others

    def is_foreign(self, domain: str) -> bool:
        """Whether another config of this crawl, or its watchlist, knows it, and ours do not."""
        is_known = domain in self.domains.config.domains or domain in self._listed_domains
        return domain in self._known_to_others and not is_known

    def digest_for(self, settings: bytes) -> str:
        """Blocks. Takes a `settings_hash`."""
        return digest_of(settings, database_id(self.database))

    async def start(self) -> None:
        """Before this worker takes, queues or stores anything. It waits out an outage."""
        if (rows := self.job.hooks.listed_rows()) is not None:
            await asyncio.to_thread(self._note_watchlist, rows)

        async def announce() -> None:
            self.take_up(await asyncio.to_thread(self.digest_for, self.first_settings))
            await self.look()

        await despite_outage(announce, max_wait=self.domains.config.max_wait)

    def take_up(self, digest: str | None = None) -> None:
        """After an edit. The database hears of it at the next `look`."""
        self.digest = digest or self.digest
        self._unannounced = own = self._own()
        self.frontier.declare(
            Knowledge(
                digest=f"{own.digest}{own.watchlist_digest or ''}",
                domains=own.domains,
                listed_domains=own.listed_domains,
                seeds_from_config=not self.job.is_users_spider,
            )
        )

    def store_watchlist(
        self, rows: Sequence[WatchlistRow], edited_on: asyncio.AbstractEventLoop | None = None
    ) -> None:
        """Blocks. Other workers hear of an edited list before they can find its rows."""
        if edited_on:
            self._note_watchlist(rows)
            edited_on.call_soon_threadsafe(self.take_up)
            configs.announce(self.database, self._own(), self._listed_keys)
        with self._storing:
            self._left_listings = sync.store_watchlist(
                self.database, self.domains, rows, worker=self.job.worker
            )

    def end_left_listings(self) -> None:
        """Blocks. Unwatches those that were kept for a watchlist that no longer has them."""
        with self._storing:
            if left := self._left_listings:
                self._left_listings = sync.unwatch_unlisted(self.database, left, self.job.worker)

    async def keep_looking(self) -> None:
        while True:
            await asyncio.sleep(_LOOK_EVERY)
            with suppress(ServiceUnavailable):  # The writer reports outages.
                await self.look()

    async def look(self) -> None:
        async with self._one_at_a_time:
            if own := self._unannounced:
                await asyncio.to_thread(configs.announce, self.database, own, self._listed_keys)
                self._standing = None
                if self._unannounced is own:
                    self._unannounced = None
            differing = await asyncio.to_thread(self._read_differing)
            if differing != self._differing or (own and differing):
                self._follow(differing)

    def _own(self) -> WorkerConfig:
        return WorkerConfig(
            worker=self.job.worker,
            crawl=self.job.crawl,
            digest=self.digest,
            watchlist_digest=self._watchlist_digest,
            taken_up_at=utc(self.frontier.wall()),
            domains=sorted(self.domains.config.domains),
            listed_domains=sorted(self._listed_domains),
            state_folder=self.state_folder and configs.place_of(self.state_folder, self.team),
        )

    def _note_watchlist(self, rows: Sequence[WatchlistRow]) -> None:
        self._watchlist_digest = watchlist_digest(rows)
        self._listed_domains = frozenset(self.domains.of_url(row.url) for row in rows)
        self._listed_keys = frozenset(listed_key(row.url_key) for row in rows)

    def _read_differing(self) -> list[WorkerConfig]:
        with reading(self.database) as connection:
            since = configs.standing_since(connection, self.job.worker)
            if since == self._standing:
                return self._differing
            others = configs.standing(connection, self.job.worker, utc_now())
        self._standing, own = since, (self.digest, self._watchlist_digest)
        return sorted(each for each in others if (each.digest, each.watchlist_digest) != own)

    def _follow(self, differing: list[WorkerConfig]) -> None:
        crawl, before = self.job.crawl, self._configured_by_others
        ours = [each for each in differing if each.crawl == crawl]
        if ours and self.others_began_at is None:
            logger.info(
                "Worker %s has another config, and keeps what only it knows", ours[0].worker
            )
        self._differing, self.version = differing, self.version + 1
        self._configured_by_others = {
            domain for each in ours if each.digest != self.digest for domain in each.domains
        }
        listed = {domain for each in ours for domain in each.listed_domains}
        self._known_to_others = self._configured_by_others | listed
        self.others_began_at = min((each.taken_up_at.timestamp() for each in ours), default=None)
        for listener in self.listeners:
            listener(before - self._configured_by_others)
