"""Queues the listed URLs: all of them in a run, and each at its interval in a watch."""

import asyncio
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from math import inf

from scrapy import Request
from sqlalchemy import Engine

from crawler.config.domains import Domains
from crawler.config.watchlist import Watchlist
from crawler.db.listings import schedule
from crawler.db.listings.causes import NoPrice, NoPriceCause
from crawler.db.listings.schedule import ListedUrl, ListingOutlook
from crawler.db.listings.sync import log_warnings
from crawler.db.sql.columns import utc
from crawler.db.sql.transactions import reading
from crawler.engine.background.clock_steps import Sweeps
from crawler.engine.background.worker_configs import WorkerConfigs
from crawler.engine.enqueue.fingerprints import key_of
from crawler.engine.enqueue.serialise import dump_plain_get, with_ticket
from crawler.engine.job import InBackground, Job
from crawler.engine.keys import CLAIMED_AT, LISTED, REVISIT
from crawler.errors import ServiceUnavailable
from crawler.frontier.interface import Census, Frontier, QueueEntry
from crawler.key_set import KeySet
from crawler.monitoring.coverage import coverage_lines
from crawler.monitoring.outcome import Outcome
from crawler.politeness.gate import Gate
from crawler.politeness.reasons import Cause
from crawler.politeness.ticket import Ticket
from crawler.recrawl.capacity_warning import CapacityWarnings
from crawler.recrawl.looks import DOMAINS_PER_LOOK, SHORTEST_GATHERING, soonest_look

_LOOK_FOR_EDITS_EVERY = 1.0
_CLAIM_LAPSES_AFTER = 60.0
_PER_TURN = 200


@dataclass(kw_only=True)
class ListedUrls:
    """A `site` crawl's part in visiting the rows of `listings`. Every worker runs one.

    The listed URL itself is asked for each time, since a shop may point it elsewhere.
    """

    job: Job
    frontier: Frontier
    database: Engine
    domains: Domains
    capacity: CapacityWarnings
    configs: WorkerConfigs
    takes: Callable[[str], bool]
    in_background: InBackground
    counts: Counter[str] = field(default_factory=Counter)
    """Of the listings that this crawl takes, by domain."""
    _keys: KeySet = field(default_factory=KeySet)
    _revision: int = -1
    _configs_version: int = 0
    _started_at: float = 0

    async def start(self, watchlist: Watchlist) -> None:
        """Before any request goes: a resumed pass may hold URLs that are no longer listed."""
        log_warnings(watchlist.warnings)
        self._started_at, self._configs_version = self.frontier.now(), self.configs.version
        if self.frontier.is_shared:  # What other workers have visited in this run is not due.
            began_at = (self.configs.others_began_at or inf) + self.frontier.skew()
            self._started_at = min(self._started_at, began_at)
        await asyncio.wait([self.in_background(self._store(watchlist))])
        if self.job.watching:
            self.in_background(self._watch())

    async def seed(self) -> None:
        """What an earlier run claimed is queued again only if the pass does not have it still."""
        database, started_at = self.database, self._started_at - self.frontier.skew()
        for domain in [*self.counts]:
            now = self.frontier.wall()
            arguments = (database, domain, now, started_at)
            left = await asyncio.to_thread(schedule.claim_again, *arguments)
            await self._queue(domain, left, now, again=False)
            if not self.job.watching:
                due = await asyncio.to_thread(schedule.claim_due, *arguments)
                await self._queue(domain, due, now)

    def still_lists(self, request: Request) -> bool:
        """Another worker may have seen an edit first."""
        key, revision = request.meta[LISTED]
        return bool(revision > self._revision or _short(key) in self._keys)

    async def closing(self, outcome: Outcome) -> list[str]:
        await self._follow_configs()
        if not self.counts:
            return []
        await self._note_held_up(outcome.census)
        if not outcome.has_last_word:
            return []
        now = utc(self.frontier.wall())
        return await asyncio.to_thread(coverage_lines, self.database, now, self.counts)

    async def _store(self, watchlist: Watchlist) -> None:
        await asyncio.to_thread(self.configs.store_watchlist, watchlist.rows)
        await asyncio.to_thread(schedule.bring_forward, self.database, self.frontier.wall())
        await self._read_if_changed()

    async def _follow_configs(self) -> bool:
        """Returns whether the other workers' configs have changed."""
        version = self.configs.version
        if is_changed := version != self._configs_version and self.job.hooks.has_listings():
            await asyncio.to_thread(self.configs.end_left_listings)
            await self._read_if_changed(anyway=True)
            self._configs_version = version
        return is_changed

    async def _read_if_changed(self, *, anyway: bool = False) -> bool:
        revision = await asyncio.to_thread(schedule.revision, self.database)
        if is_changed := anyway or revision != self._revision:
            await self.configs.look()
            counts, self._keys = await asyncio.to_thread(self._read)
            grown = {domain: counts[domain] for domain in counts - self.counts}
            self.counts, self._revision = counts, revision
            await self.capacity.check_listed(grown)
        return is_changed

    def _read(self) -> tuple[Counter[str], KeySet]:
        counts, keys = Counter[str](), KeySet()
        for domain, key in schedule.watched(self.database):
            if self.takes(domain) and not self.configs.is_foreign(domain):
                counts[domain] += 1
                keys.add(_short(key))
        return counts, keys

    async def _watch(self) -> None:
        looks: dict[str, float] = {}
        stale_after: dict[str, float] = {}
        config, postponed_to, sweeps = None, stale_after, Sweeps(self.frontier)
        while True:
            with suppress(ServiceUnavailable):  # The writer and the frontier report outages.
                is_changed = await self._follow_configs() or await self._read_if_changed()
                if is_changed or config is not self.domains.config:
                    config, looks = self.domains.config, dict.fromkeys(self.counts, 0.0)
                    stale_after = {d: self.domains.stale_after(d, watching=True) for d in looks}
                is_sweep_due, now = sweeps.is_due(), self.frontier.wall()
                if is_sweep_due:
                    await asyncio.to_thread(schedule.bring_forward, self.database, now)
                    looks = dict.fromkeys(looks, 0.0)
                    sweeps.done()
                due = sorted((d for d, at in looks.items() if at <= now), key=looks.__getitem__)
                if due := due[:DOMAINS_PER_LOOK]:
                    looks |= dict.fromkeys(due, now + _LOOK_FOR_EDITS_EVERY)
                    looks |= await self._look_at(due, now)
                if stale_after != postponed_to:
                    await asyncio.to_thread(schedule.postpone_staleness, self.database, stale_after)
                    postponed_to = stale_after
            wait = min(looks.values(), default=float("inf")) - self.frontier.wall()
            await asyncio.sleep(min(max(wait, SHORTEST_GATHERING), _LOOK_FOR_EDITS_EVERY))

    async def _look_at(self, domains: list[str], now: float) -> dict[str, float]:
        outlooks = await asyncio.to_thread(self._outlooks, domains)
        waiting = [domain for domain, outlook in outlooks.items() if outlook.claimed]
        census = await self.frontier.census() if waiting else {}
        await self._note_held_up({domain: census[domain] for domain in waiting if domain in census})
        return {
            domain: await self._queue_due(domain, outlook, census.get(domain), now)
            for domain, outlook in outlooks.items()
        }

    def _outlooks(self, domains: list[str]) -> dict[str, ListingOutlook]:
        with reading(self.database) as connection:
            return schedule.outlooks(connection, domains)

    async def _queue_due(
        self, domain: str, outlook: ListingOutlook, census: Census | None, now: float
    ) -> float:
        """Returns when to look again."""
        interval, database = self.domains.least_interval(domain), self.database
        lapsed = now - min(interval, _CLAIM_LAPSES_AFTER)
        # More claims than requests: the oldest were lost with a worker or a pass.
        lost = outlook.claimed - (census.unfinished + census.given_up if census else 0)
        if lost > 0 and (outlook.oldest_claim or now) <= lapsed:
            claim = asyncio.to_thread(schedule.claim_again, database, domain, now, lapsed, lost)
            await self._queue(domain, await claim, now)
        oldest = now if outlook.oldest_visit is None else outlook.oldest_visit
        if oldest + interval <= now:
            claim = asyncio.to_thread(schedule.claim_due, database, domain, now, now - interval)
            await self._queue(domain, await claim, now)
        latest = now if outlook.claimed else now + interval / 2
        return max(soonest_look(now, interval), min(oldest + interval, latest))

    async def _queue(
        self, domain: str, urls: list[ListedUrl], claimed_at: float, *, again: bool = True
    ) -> None:
        frontier, has_catalogue = self.frontier, self.domains.options(domain).catalogue
        claim = {CLAIMED_AT: claimed_at + frontier.skew()} if has_catalogue else {}
        for number, listed in enumerate(urls, 1):
            url = listed.url.partition("#")[0]
            meta = {LISTED: [listed.url_key, self._revision], REVISIT: url, **claim}
            payload = dump_plain_get(url, meta=meta, dont_filter=True)
            # A URL that failed last time counts toward no new halt, and is queued last.
            if listed.has_failed:
                payload = with_ticket(payload, Ticket(counted_toward_halt=True))
            key = key_of(LISTED, listed.url_key)
            frontier.add(QueueEntry(domain, key, payload, -listed.has_failed), again=again)
            if number % _PER_TURN == 0:
                await asyncio.sleep(0)
                while frontier.backlog > 50 * _PER_TURN:
                    await asyncio.sleep(0.01)

    async def _note_held_up(self, census: Mapping[str, Census]) -> None:
        found = ((domain, self._why_held_up(domain, each.gate)) for domain, each in census.items())
        if reasons := {domain: why for domain, why in found if why}:
            await asyncio.to_thread(schedule.note_held_up, self.database, reasons)

    def _why_held_up(self, domain: str, gate: Gate) -> NoPrice | None:
        """A short pause is routine, and one that the user has ordered is no fault."""
        now = self.frontier.now()
        if gate.cause in (Cause.OPERATOR, Cause.HOURS):
            return None
        if gate.halted_until > now:
            return NoPrice(NoPriceCause.HALTED, f"{domain} is halted: {gate.reason}")
        if max(gate.paused_until, gate.rests_until) > now + self.domains.config.max_wait:
            return NoPrice(NoPriceCause.PAUSED, f"{domain} is paused: {gate.reason}")
        return None


def _short(url_key: str) -> int:
    return int(url_key[:15], 16)
