import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from sqlalchemy import Engine

from crawler.config.domains import Domains
from crawler.db.pools.store import Pools, domain_names, load_pools, pools_revision, recent_usage
from crawler.errors import ServiceUnavailable
from crawler.politeness.ticket import Ticket
from crawler.urls import host_and_parents, host_of
from proxies.pool import Pool, PoolRules
from proxies.proxy import Proxy
from proxies.standing import DEFAULT_POOL, Standing, Usage

_REFRESH_EVERY = 2.0
_WRITE_LAG = 1.0
"""What other workers learned this recently may not be in the database yet."""

Clock = Callable[[], float]
UsageByDomain = dict[str, dict[int, Usage]]
_Stored = tuple[int, list[str], Pools]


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
    """Each domain's pool. It is loaded at first use, and follows changes in the database."""

    def __init__(self, database: Engine, domains: Domains, worker: str, now: Clock) -> None:
        self.on_change: Callable[[str, Pool | None], None] = lambda domain, pool: None
        self.on_read: Callable[[], object] = lambda: None
        """Called, perhaps in a thread, when the stored pools have changed. It may block."""
        self._database = database
        self._domains = domains
        self._worker = worker
        self._now = now
        self._revision = pools_revision(database)
        self._complete_until = now() - _WRITE_LAG
        self._store(load_pools(database))
        self._usage = self.usage_under(domains)
        self._in_use: dict[str, Pool | None] = {}

    def of(self, domain: str) -> Pool | None:
        """None for a domain that is fetched directly."""
        if domain not in self._in_use:
            pool = self._in_use[domain] = self._updated(domain, None)
            if pool and not pool.active:
                # Else a run could do nothing until the cool-down ends, however well they work now.
                pool.bring_trials_forward(self._now())
        return self._in_use[domain]

    def of_host(self, host: str) -> Pool | None:
        """A subdomain may have a pool of its own, behind its domain's gate."""
        domain = self._domains.of_host(host)
        if subdomains := self._subdomains.get(domain):
            return self.of(next((n for n in host_and_parents(host) if n in subdomains), domain))
        return self.of(domain)

    def behind_gate(self, domain: str) -> list[Pool]:
        return list(filter(None, map(self.of, (domain, *self._subdomains.get(domain, ())))))

    def in_use(self) -> list[tuple[str, Pool]]:
        """The pools that are loaded, each with the domain whose gate it is behind."""
        return [(self._domains.of_host(name), pool) for name, pool in self._in_use.items() if pool]

    def for_request(self, url: str, ticket: Ticket) -> Pool | None:
        """The URL's own. A host with none gets that of the page or robots.txt that led to it."""
        host = host_of(url)
        pool = self.of_host(host)
        has_its_own = pool and pool.standings and not pool.rules.is_default
        if has_its_own or (self._domains.configured_as(host) and not ticket.page_host):
            return pool
        return self.of_host(ticket.home(host)) or pool

    async def follow_database(self) -> None:
        while True:
            await asyncio.sleep(_REFRESH_EVERY)
            with suppress(ServiceUnavailable):  # The writer reports it; the pools stay as they are.
                self._adopt(await asyncio.to_thread(self._read_if_changed))

    def refresh(self) -> None:
        """Blocks."""
        self._adopt(self._read_if_changed())

    def usage_under(self, domains: Domains) -> UsageByDomain:
        """What counts toward the budgets of this config. Blocks."""
        gates = set(map(domains.of_host, domains.names))
        budgeted = [d for d in gates if domains.options(d).max_requests_per_proxy_per_hour]
        return recent_usage(self._database, budgeted, self._now())

    def follow_config(self, usage: UsageByDomain) -> None:
        """After an edit. Requests are counted only under a budget, so a new one needs `usage`."""
        for domain, by_proxy in usage.items():
            for proxy_id, stored in by_proxy.items():
                ours = self._usage.setdefault(domain, {}).setdefault(proxy_id, Usage())
                for worker, minutes in stored.by_worker.items():
                    ours.merge(worker, minutes)
        self._store(self._stored)
        self._update_those_in_use()

    def _adopt(self, changed: _Stored | None) -> None:
        if changed:
            self._revision, names, stored = changed
            self._domains.learn(names)
            self._store(stored)
            self._update_those_in_use()

    def _update_those_in_use(self) -> None:
        for domain, before in self._in_use.items():
            self._in_use[domain] = pool = self._updated(domain, before)
            self.on_change(self._domains.of_host(domain), pool)

    def _store(self, stored: Pools) -> None:
        self._stored = stored
        self._subdomains: dict[str, set[str]] = {}
        for name in stored.keys() - {DEFAULT_POOL}:
            if (domain := self._domains.of_host(name)) != name:
                self._subdomains.setdefault(domain, set()).add(name)

    def _read_if_changed(self) -> _Stored | None:
        revision = pools_revision(self._database)
        if revision == self._revision:
            return None
        self.on_read()
        return revision, domain_names(self._database), load_pools(self._database)

    def _updated(self, domain: str, pool: Pool | None) -> Pool | None:
        """A subdomain with no pool of its own uses its parent's, and so never goes direct."""
        options = self._domains.options(domain)
        owner = self._stored.owner(domain)
        if owner is None and not options.require_proxy:
            return None
        budget = options.max_requests_per_proxy_per_hour
        subdomain = None if self._domains.of_host(domain) == domain else domain
        borrower = domain if owner == DEFAULT_POOL else None
        rules = PoolRules(
            strategy=options.strategy,
            country=options.country,
            hourly_budget=budget,
            worker=self._worker,
            subdomain=subdomain,
            is_default=borrower is not None,
        )
        pool = pool or Pool([])
        pool.rules = rules
        usage = self._usage.setdefault(self._domains.of_host(domain), {})

        def newest(stored: Standing) -> Standing:
            """Memory is ahead of the database, except where an operator has had a say."""
            ours = pool.standings.get(stored.proxy.id)
            if ours and _identity(ours) == _identity(stored):
                ours.proxy, ours.priority = stored.proxy, stored.priority
                return ours
            used = usage.setdefault(stored.proxy.id, Usage())
            return replace(stored, usage=used, changed_at=self._complete_until, borrower=borrower)

        members = self._stored.standings(owner, domain) if owner else []
        pool.restock(list(map(newest, members)), self._now())
        return pool


def _identity(standing: Standing) -> tuple[int, int]:
    return standing.assignment_id, standing.revision
