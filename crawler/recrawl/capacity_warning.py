"""Warns of a domain whose pace or pool cannot keep its recrawl interval."""

import asyncio
import logging
import math
from collections.abc import Mapping
from contextlib import suppress

from crawler.config.domains import Domains
from crawler.config.schema import DomainOptions
from crawler.db import schedule
from crawler.errors import ServiceUnavailable
from crawler.fetching.pool_registry import PoolRegistry
from crawler.monitoring.words import duration, plural
from crawler.recrawl.revisits import Revisits

logger = logging.getLogger(__name__)
_WARNING = "%s cannot keep its recrawl interval: %s"
_SHORTEST_BETWEEN_CHECKS = 1.0
_LONGEST_BETWEEN_CHECKS = 600


async def warn_of_shortfalls(revisits: Revisits, pools: PoolRegistry) -> None:
    """Once per domain, as soon as enough of its pages are known."""
    unwarned = set(revisits.scheduled)
    await revisits.prepare()
    while unwarned:
        with suppress(ServiceUnavailable):
            needs = await asyncio.to_thread(schedule.visits_per_hour, revisits.database)
            census = await revisits.frontier.census()
            for domain in unwarned & needs.keys():
                pool = pools.of(domain)
                if problem := shortfall(
                    revisits.domains.options(domain),
                    *needs[domain],
                    crawl_delay=census[domain].gate.crawl_delay if domain in census else 0,
                    proxies=pool.active if pool else None,
                ):
                    logger.warning(_WARNING, domain, problem)
                    unwarned.remove(domain)
        least = min(map(revisits.least_interval, unwarned), default=0)
        await asyncio.sleep(min(max(least / 2, _SHORTEST_BETWEEN_CHECKS), _LONGEST_BETWEEN_CHECKS))


def warn_of_listed_shortfalls(
    counts: Mapping[str, int], domains: Domains, pools: PoolRegistry, *, watching: bool
) -> None:
    """`counts` are of each domain's listed URLs, which are known before any visit."""
    for domain, count in counts.items():
        options = domains.options(domain)
        if watching or options.recrawl:
            pool = pools.of(domain)
            visits = count * 3600 / domains.least_interval(domain)
            if problem := shortfall(options, count, visits, proxies=pool.active if pool else None):
                logger.warning(_WARNING, domain, problem)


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
