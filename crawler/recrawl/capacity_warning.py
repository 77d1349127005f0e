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
from crawler.db import catalogues, schedule
from crawler.engine.job import InBackground
from crawler.errors import ServiceUnavailable
from crawler.fetching.pool_registry import PoolRegistry
from crawler.monitoring.words import duration, plural
from crawler.recrawl.catalogue_hints import CatalogueHints, wants_hint
from crawler.recrawl.revisits import Revisits

logger = logging.getLogger(__name__)
_SHORTEST_BETWEEN_CHECKS = 1.0
_LONGEST_BETWEEN_CHECKS = 600


@dataclass(kw_only=True)
class CapacityWarnings:
    """Does the sums for stored pages and for listed URLs, and names a catalogue that would help."""

    database: Engine
    domains: Domains
    pools: PoolRegistry
    hints: CatalogueHints
    in_background: InBackground
    _awaiting_hints: set[str] = field(default_factory=set)

    async def watch_pages(self, revisits: Revisits) -> None:
        """Warns once per domain, as soon as enough of its pages are known."""
        unwarned = set(revisits.scheduled)
        await revisits.prepare()
        while unwarned:
            with suppress(ServiceUnavailable):
                needs = await asyncio.to_thread(schedule.visits_per_hour, revisits.database)
                census = await revisits.frontier.census()
                for domain in unwarned & needs.keys():
                    crawl_delay = census[domain].gate.crawl_delay if domain in census else 0
                    if await self._warn_if_short(domain, *needs[domain], crawl_delay):
                        unwarned.remove(domain)
            least = min(map(revisits.least_interval, unwarned), default=0)
            await asyncio.sleep(_between_checks(least / 2))

    async def check_listed(self, counts: Mapping[str, int], *, watching: bool) -> None:
        """`counts` are of each domain's listed URLs, which are known before any visit."""
        for domain, count in counts.items():
            options = self.domains.options(domain)
            if options.catalogue:
                known = await asyncio.to_thread(catalogues.known, self.database, domain)
                if known.products or not known.at:  # Unless a round has left them to their pages.
                    continue
            if watching or options.recrawl:
                visits = count * 3600 / self.domains.least_interval(domain)
                await self._warn_if_short(domain, count, visits)

    async def _warn_if_short(
        self, domain: str, pages: int, visits_per_hour: float, crawl_delay: float = 0
    ) -> bool:
        options, pool = self.domains.options(domain), self.pools.of(domain)
        proxies = pool.active if pool else None
        problem = shortfall(
            options, pages, visits_per_hour, crawl_delay=crawl_delay, proxies=proxies
        )
        if problem and wants_hint(options) and domain not in self._awaiting_hints:
            if not (cached := await self.hints.cached_pages(domain)):
                self._awaiting_hints.add(domain)
                self.in_background(self._hint_later(domain))
            elif hint := self.hints.hint_from(cached, domain):
                problem += f". The shop {hint}"
        if problem:
            logger.warning("%s cannot keep its recrawl interval: %s", domain, problem)
        return bool(problem)

    async def _hint_later(self, domain: str) -> None:
        """On a first watch, the warning comes before any page that could show the platform."""
        wait = 0.0
        while not (cached := await self.hints.cached_pages(domain)):
            await asyncio.sleep(wait := _between_checks(wait * 1.5))
        if hint := self.hints.hint_from(cached, domain):
            logger.warning("%s cannot keep its interval page by page, but it %s", domain, hint)


def _between_checks(wanted: float) -> float:
    return min(max(wanted, _SHORTEST_BETWEEN_CHECKS), _LONGEST_BETWEEN_CHECKS)


def shortfall(
    options: DomainOptions,
    pages: int,
    visits_per_hour: float,
    *,
    crawl_delay: float = 0,
    proxies: int | None = None,
) -> str | None:
    """The arithmetic, when they do not."""
    every = duration(pages / visits_per_hour * 3600)
    need = f"{plural(pages, 'page')} every {every} is {visits_per_hour:,.0f} requests an hour"
    gap = max(options.request_delay, crawl_delay) + options.request_jitter / 2
    if gap * visits_per_hour > 3600:
        return (
            f"{need}, but one every {duration(gap)} allows {3600 / gap:,.0f}: a round takes "
            f"{duration(pages * gap)}. Lengthen recrawl, or watch fewer pages"
        )
    budget = options.max_requests_per_proxy_per_hour
    if budget and proxies is not None and budget * proxies < visits_per_hour:
        return (
            f"{need}, but {plural(proxies, 'proxy', 'proxies')} at {budget} each allow "
            f"{budget * proxies:,}. It takes {math.ceil(visits_per_hour / budget)} proxies"
        )
    return None
