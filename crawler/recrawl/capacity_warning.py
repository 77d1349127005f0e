"""Warns of a domain whose pace or pool cannot keep its recrawl interval."""

import asyncio
import logging
import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from sqlalchemy import Engine

from crawler.config.domains import Domains
from crawler.config.schema import DomainOptions
from crawler.db import schedule
from crawler.engine.job import InBackground
from crawler.errors import ServiceUnavailable
from crawler.fetching.pool_registry import PoolRegistry
from crawler.monitoring.words import duration, plural
from crawler.recrawl.catalogue_hints import CatalogueHints, wants_hint
from crawler.recrawl.revisits import Revisits

logger = logging.getLogger(__name__)
_POOL_POLL = 0.2
_SHORTEST_BETWEEN_CHECKS = 1.0
_LONGEST_BETWEEN_CHECKS = 600


@dataclass(frozen=True, slots=True, kw_only=True)
class RoundCost:
    """What a catalogue's round has taken, and what it has left to be fetched one by one."""

    requests: int
    crawled_pages: int
    listed_urls: int


@dataclass(kw_only=True)
class CapacityWarnings:
    """Does the sums for pages, listed URLs and catalogues, and names a catalogue that would help.

    With `catalogue` on, nothing is known until a round has shown what it covers.
    """

    database: Engine
    domains: Domains
    pools: PoolRegistry
    hints: CatalogueHints
    in_background: InBackground
    watching: bool
    _warned: set[str] = field(default_factory=set)
    _rounds: dict[str, RoundCost] = field(default_factory=dict)
    _awaiting_hints: set[str] = field(default_factory=set)

    def forget(self, domains: set[str]) -> None:
        """An edit has changed what they need."""
        self._warned -= domains
        self._rounds = {name: cost for name, cost in self._rounds.items() if name not in domains}

    async def watch_pages(self, revisits: Revisits) -> None:
        """Warns once per domain, as soon as enough of its pages are known."""
        scheduled = set(revisits.scheduled)
        await revisits.prepare()
        while scheduled - self._warned:
            with suppress(ServiceUnavailable):
                needs = await asyncio.to_thread(schedule.visits_per_hour, self.database)
                census = await revisits.frontier.census()
                for domain in scheduled & needs.keys():
                    crawl_delay = census[domain].gate.crawl_delay if domain in census else 0
                    await self._check_stored(domain, *needs[domain], crawl_delay=crawl_delay)
            least = min(map(revisits.least_interval, scheduled - self._warned), default=0)
            await asyncio.sleep(_between_checks(least / 2))

    async def check_listed(self, counts: Mapping[str, int]) -> None:
        """`counts` are of each domain's listed URLs, which are known before any visit."""
        for domain, count in counts.items():
            if self._has_interval(domain) and not self.domains.options(domain).catalogue:
                await self._warn_if_short(domain, count, count * self._rounds_per_hour(domain))

    async def check_round(self, domain: str, cost: RoundCost, *, crawl_delay: float) -> None:
        self._rounds[domain] = cost
        if self._has_interval(domain) and domain not in self._warned:
            with suppress(ServiceUnavailable):
                needs = await asyncio.to_thread(schedule.visits_per_hour, self.database, domain)
                await self._check_stored(
                    domain, *needs.get(domain, (0, 0)), crawl_delay=crawl_delay
                )

    def _has_interval(self, domain: str) -> bool:
        return bool(self.watching or self.domains.options(domain).recrawl)

    def _rounds_per_hour(self, domain: str) -> float:
        return 3600 / self.domains.least_interval(domain)

    async def _check_stored(
        self, domain: str, pages: int, per_hour: float, *, crawl_delay: float
    ) -> None:
        """`pages` are those on the schedule that no catalogue covers."""
        requests = 0
        if self.domains.options(domain).catalogue:
            if not (cost := self._rounds.get(domain)):
                return
            # Those that it has just left to their pages may not be stored as such yet.
            more = max(cost.crawled_pages - pages, 0) + cost.listed_urls
            requests, pages = cost.requests, pages + more
            per_hour += (requests + more) * self._rounds_per_hour(domain)
        if per_hour and domain not in self._warned:
            short = self._warn_if_short(
                domain, pages, per_hour, catalogue_requests=requests, crawl_delay=crawl_delay
            )
            if await short:
                self._warned.add(domain)

    async def _warn_if_short(
        self,
        domain: str,
        pages: int,
        per_hour: float,
        *,
        catalogue_requests: int = 0,
        crawl_delay: float = 0,
    ) -> bool:
        options = self.domains.options(domain)
        pool = self.pools.of(domain) if options.max_requests_per_proxy_per_hour else None
        while pool and not pool.is_loaded:
            await asyncio.sleep(_POOL_POLL)
            pool = self.pools.of(domain)
        problem = shortfall(
            options,
            pages,
            per_hour,
            catalogue_requests=catalogue_requests,
            crawl_delay=crawl_delay,
            proxies=pool.active if pool else None,
        )
        if problem and wants_hint(options) and domain not in self._awaiting_hints:
            if not (cached := await self.hints.cached_pages(domain)):
                self._awaiting_hints.add(domain)
                self.in_background(self._hint_later(domain))
            elif hint := await self.hints.hint_from(cached, domain):
                problem += f". The shop {hint}"
        if problem:
            logger.warning("%s cannot keep its recrawl interval: %s", domain, problem)
        return bool(problem)

    async def _hint_later(self, domain: str) -> None:
        """On a first watch, the warning comes before any page that could show the platform."""
        wait = 0.0
        while not (cached := await self.hints.cached_pages(domain)):
            await asyncio.sleep(wait := _between_checks(wait * 1.5))
        if hint := await self.hints.hint_from(cached, domain):
            logger.warning("%s cannot keep its interval page by page, but it %s", domain, hint)


def _between_checks(wanted: float) -> float:
    return min(max(wanted, _SHORTEST_BETWEEN_CHECKS), _LONGEST_BETWEEN_CHECKS)


def shortfall(
    options: DomainOptions,
    pages: int,
    visits_per_hour: float,
    *,
    catalogue_requests: int = 0,
    crawl_delay: float = 0,
    proxies: int | None = None,
) -> str | None:
    """The arithmetic, when they do not."""
    requests = pages + catalogue_requests
    counts = {"catalogue request": catalogue_requests, "page": pages}
    what = " and ".join(plural(count, name) for name, count in counts.items() if count)
    every = duration(requests / visits_per_hour * 3600)
    need = f"{what} every {every} is {visits_per_hour:,.0f} requests an hour"
    gap = max(options.request_delay, crawl_delay) + options.request_jitter / 2
    if gap * visits_per_hour > 3600:
        return (
            f"{need}, but one every {duration(gap)} allows {3600 / gap:,.0f}: a round takes "
            f"{duration(requests * gap)}. Lengthen recrawl, or watch fewer pages"
        )
    budget = options.max_requests_per_proxy_per_hour
    if budget and proxies is not None and budget * proxies < visits_per_hour:
        return (
            f"{need}, but {plural(proxies, 'proxy', 'proxies')} at {budget} each allow "
            f"{budget * proxies:,}. It takes {math.ceil(visits_per_hour / budget)} proxies"
        )
    return None
