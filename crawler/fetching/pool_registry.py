import asyncio
import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from sqlalchemy import Engine

from crawler.config.domains import Domains
from crawler.db.pools.reader import PoolReader, StoredPools
from crawler.db.pools.store import recent_usage
from crawler.errors import ServiceUnavailable
from crawler.politeness.ticket import Ticket
from crawler.urls import host_and_parents, host_of
from proxies.pool import Pool, PoolRules
from proxies.proxy import Proxy
from proxies.standing import DEFAULT_POOL, Standing, Usage

logger = logging.getLogger(__name__)

_REFRESH_EVERY = 2.0
_LOADED_AT_ONCE = 25
_SLICE = 0.02
_WRITE_LAG = 1.0
"""What other workers learned this recently may not be in the database yet."""

Clock = Callable[[], float]
UsageByDomain = dict[str, dict[int, Usage]]


@dataclass(frozen=True, slots=True)
class Route:
    """The way a request goes: direct, by its spider's own proxy, or by one picked from a pool."""

    proxy: Proxy | None = None
    pool: Pool | None = None
    standing: Standing | None = None

    @property
    def proxy_id(self) -> int | None:
        return self.standing.proxy.id if self.standing else None

    def release(self) -> None:
        if self.pool and self.standing:
            self.pool.release(self.standing)


DIRECT = Route()


class PoolRegistry:
    """Each domain's pool. It is loaded when needed, and follows changes in the database.

    No look-up blocks. Until a domain's pool has been read it gets one that `is_loaded` denies,
    and never None, which would send it direct.
    """

    def __init__(
        self, database: Engine, domains: Domains, worker: str, now: Clock, skew: Clock = lambda: 0
    ) -> None:
        self.on_change: Callable[[str, Pool | None], None] = lambda domain, pool: None
        self.on_read: Callable[[], object] = lambda: None
        """Called, perhaps in a thread, when the stored pools have changed. It may block."""
        self.on_load: Callable[[], None] = lambda: None
        self._database = database
        self._reader = PoolReader(database)
        self._domains = domains
        self._worker = worker
        self._now = now
        self._skew = skew
        self._complete_until = now() - _WRITE_LAG
        self._stored = self._reader.read(StoredPools(), ())
        self._find_subdomains()
        self._usage = self.usage_under(domains)
        self._in_use: dict[str, Pool | None] = {}
        self._gates: dict[str, str] = {}
        self._awaited: dict[str, str] = {}
        """The pools in use that are not loaded, each with the domain of its gate."""
        self._begun: set[str] = set()
        self._is_awaited = asyncio.Event()
        self._lock = threading.RLock()

    def of(self, domain: str) -> Pool | None:
        """None for a domain that is fetched directly."""
        if domain not in self._in_use:
            self._update(domain)
        return self._in_use[domain]

    def of_host(self, host: str) -> Pool | None:
        """A subdomain may have a pool of its own, behind its domain's gate."""
        domain = self._domains.of_host(host)
        if subdomains := self._subdomains.get(domain):
            return self.of(next((n for n in host_and_parents(host) if n in subdomains), domain))
        return self.of(domain)

    def behind_gate(self, domain: str) -> list[Pool]:
        return list(filter(None, map(self.of, (domain, *self._subdomains.get(domain, ())))))

    def are_loaded(self, domain: str) -> bool:
        """Whether all pools behind its gate are. Those that are not will be."""
        if domain in self._subdomains:
            return all(pool.is_loaded for pool in self.behind_gate(domain))
        return (pool := self.of(domain)) is None or pool.is_loaded

    def loading(self) -> list[str]:
        """The domains that wait for a pool."""
        return list(self._awaited.values())

    def in_use(self) -> list[tuple[str, Pool]]:
        """The pools that are loaded, each with the domain whose gate it is behind."""
        return [(self._domains.of_host(name), pool) for name, pool in self._in_use.items() if pool]

    def for_request(self, url: str, ticket: Ticket) -> Pool | None:
        """The URL's own. A host with none gets that of the page or robots.txt that led to it."""
        host = host_of(url)
        pool = self.of_host(host)
        has_its_own = pool and (
            not pool.is_loaded or (pool.standings and not pool.rules.is_default)
        )
        if has_its_own or (self._domains.configured_as(host) and not ticket.page_host):
            return pool
        return self.of_host(ticket.home(host)) or pool

    async def follow_database(self) -> None:
        """Raises ServiceUnavailable when a pool has been out of reach for `max_wait`."""
        stuck_since = None
        while True:
            self._is_awaited.clear()
            if not self._awaited:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_REFRESH_EVERY):
                        await self._is_awaited.wait()
            try:
                stored = await asyncio.to_thread(self._read, self._wanted())
            except ServiceUnavailable as error:  # The pools that are loaded stay as they are.
                if self._awaited:
                    if stuck_since is None:
                        stuck_since = time.monotonic()
                        logger.warning("%s waits for its pool: %s", min(self._awaited), error)
                    if time.monotonic() - stuck_since > self._domains.config.max_wait:
                        raise
                    await asyncio.sleep(_REFRESH_EVERY)
            else:
                stuck_since = None
                await self._update_in_slices(self._adopt(stored))

    def refresh(self) -> None:
        """Blocks."""
        with self._lock:
            for domain in self._adopt(self._read(self._wanted())):
                self._update(domain)

    def loaded(self, look_up: Callable[[], Pool | None]) -> Pool | None:
        """What that look-up finds, once it is loaded. Blocks."""
        with self._lock:
            while (pool := look_up()) and not pool.is_loaded:
                self.refresh()
            return pool

    def usage_under(self, domains: Domains) -> UsageByDomain:
        """What counts toward the budgets of this config. Blocks."""
        gates = set(map(domains.of_host, domains.names))
        budgeted = [d for d in gates if domains.options(d).max_requests_per_proxy_per_hour]
        return recent_usage(self._database, budgeted, self._now(), self._skew())

    def follow_config(self, usage: UsageByDomain) -> None:
        """After an edit. Requests are counted only under a budget, so a new one needs `usage`."""
        for domain, by_proxy in usage.items():
            for proxy_id, stored in by_proxy.items():
                ours = self._usage.setdefault(domain, {}).setdefault(proxy_id, Usage())
                for worker, minutes in stored.by_worker.items():
                    ours.merge(worker, minutes)
        self._find_subdomains()
        for domain in list(filter(self._has_other_terms, self._in_use)):
            self._update(domain)

    def _wanted(self) -> set[str]:
        first = islice(self._awaited, _LOADED_AT_ONCE)
        return {name for domain in first for name in self._stored.lacks(domain)}

    def _read(self, wanted: set[str]) -> StoredPools:
        stored = self._reader.read(self._stored, wanted)
        if stored.index is not self._stored.index:
            self.on_read()
        return stored

    def _adopt(self, stored: StoredPools) -> list[str]:
        """Returns the domains whose pools are to be updated from it."""
        before, self._stored = self._stored, stored
        if stored.index is before.index:
            return [domain for domain in self._awaited if not stored.lacks(domain)]
        self._domains.learn(sorted(stored.index.domains.keys() - {DEFAULT_POOL}))
        self._find_subdomains()
        return [domain for domain in list(self._in_use) if self._has_changed(domain, before)]

    async def _update_in_slices(self, domains: list[str]) -> None:
        began = time.monotonic()
        for domain in domains:
            self._update(domain)
            if time.monotonic() - began > _SLICE:
                await asyncio.sleep(0)
                began = time.monotonic()
        if domains:
            self.on_load()

    def _has_changed(self, domain: str, before: StoredPools) -> bool:
        now = self._stored
        sources = now.index.sources(domain)
        return (
            domain in self._awaited
            or sources != before.index.sources(domain)
            or any(now.loaded.get(name) is not before.loaded.get(name) for name in sources)
            or self._has_other_terms(domain)
        )

    def _has_other_terms(self, domain: str) -> bool:
        """Whether its pool, or its lack of one, was made for another gate or other options."""
        if (pool := self._in_use[domain]) is None:
            return self._needs_pool(domain)
        is_same_gate = self._gates[domain] == self._domains.of_host(domain)
        return not (self._needs_pool(domain) and is_same_gate and pool.rules == self._rules(domain))

    def _needs_pool(self, domain: str) -> bool:
        return bool(self._stored.index.owner(domain) or self._domains.options(domain).require_proxy)

    def _find_subdomains(self) -> None:
        self._subdomains: dict[str, set[str]] = {}
        for name in self._stored.index.pooled:
            if name != DEFAULT_POOL and (domain := self._domains.of_host(name)) != name:
                self._subdomains.setdefault(domain, set()).add(name)

    def _update(self, domain: str) -> None:
        """A subdomain with no pool of its own uses its parent's, and so never goes direct."""
        gate, pool = self._domains.of_host(domain), None
        self._awaited.pop(domain, None)
        if self._needs_pool(domain):
            pool = self._in_use.get(domain) or Pool([])
            pool.rules, pool.is_loaded = self._rules(domain), not self._stored.lacks(domain)
        self._in_use[domain], self._gates[domain] = pool, gate
        if pool and not pool.is_loaded:
            self._awaited[domain] = gate
            self._is_awaited.set()
            return
        if pool:
            self._restock(domain, pool)
        if domain in self._begun:
            self.on_change(gate, pool)
        elif pool and not pool.active:
            # Else a run could do nothing until the cool-down ends, however well they work now.
            pool.bring_trials_forward(self._now())
        self._begun.add(domain)

    def _rules(self, domain: str) -> PoolRules:
        options = self._domains.options(domain)
        return PoolRules(
            strategy=options.strategy,
            country=options.country,
            hourly_budget=options.max_requests_per_proxy_per_hour,
            worker=self._worker,
            subdomain=None if self._domains.of_host(domain) == domain else domain,
            is_default=self._stored.index.owner(domain) == DEFAULT_POOL,
        )

    def _restock(self, domain: str, pool: Pool) -> None:
        """Memory is ahead of the database, except where an operator has had a say."""
        roster = self._stored.roster(domain, pool.rules.country)
        usage = self._usage.setdefault(self._domains.of_host(domain), {})
        borrower = domain if pool.rules.is_default else None

        def prepare(standing: Standing) -> None:
            standing.usage = usage.setdefault(standing.proxy.id, standing.usage)
            standing.changed_at, standing.borrower = self._complete_until, borrower
            standing.move_to_clock(self._now(), self._skew())

        kept = []
        for proxy_id, ours in pool.made.items():
            stored = roster.standing(proxy_id) if proxy_id in roster else None
            if stored and _identity(ours) == _identity(stored):
                ours.proxy, ours.priority = stored.proxy, stored.priority
                kept.append(ours)
        pool.restock(kept, self._now(), roster, prepare)


def _identity(standing: Standing) -> tuple[int, int]:
    return standing.assignment_id, standing.revision
