"""`-a watch=1` for a user's spider."""

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from crawler.engine.run import Run
from crawler.engine.scheduler import Scheduler
from crawler.errors import ServiceUnavailable
from crawler.frontier.interface import Census
from crawler.sleeper import Sleeper

logger = logging.getLogger(__name__)

_POLL = 0.1
_SLOWEST_POLL = 5.0
_SLACK = 0.05
"""Of its interval: a domain that is nearly due joins a round, so that start() runs less often."""


class NextRound(NamedTuple):
    """When a round is due, and whose start requests it would take now."""

    at: float
    domains: list[str]


def next_round(
    census: Mapping[str, Census], interval: Callable[[str], float], now: float, max_wait: float
) -> NextRound | None:
    """None while a pass is under way. A domain that is closed holds up no other."""
    if any(_is_under_way(each, now, max_wait) for each in census.values()):
        return None
    due_at = {
        domain: each.seeded_at + interval(domain)
        for domain, each in census.items()
        if each.seeded_at and (each.is_tied or not each.queued)
    }
    due = [domain for domain, at in due_at.items() if at - interval(domain) * _SLACK <= now]
    return NextRound(min(due_at.values()), due) if due_at else None


def _is_under_way(census: Census, now: float, max_wait: float) -> bool:
    gate = census.gate
    is_closed = gate.halted_until > now or gate.paused_until > now + max_wait
    # A round drops what is left of a tied pass, so it waits for hours and budgets.
    is_resting = gate.rests_until > now and not census.is_tied
    return bool(census.leased or (census.queued and not (is_closed or is_resting)))


class Rounds:
    """An extension: runs the spider's pass again when a domain's `recrawl` interval is over.

    Every worker has one, and the frontier lets the first of them begin each round.
    """

    def __init__(self, run: Run) -> None:
        self._run = run
        self._began_at = run.frontier.now()
        self._items_by_then = 0

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        run = Run.of(crawler)
        if not run.job.watches_by_passes:
            raise NotConfigured
        rounds = cls(run)
        crawler.signals.connect(rounds.start, signals.spider_opened)
        return rounds

    def start(self) -> None:
        self._run.in_background(self._keep())

    async def _keep(self) -> None:
        wait, sleeper = _POLL, Sleeper()
        self._run.reloading.listeners.append(sleeper.wake)
        while True:
            await sleeper.sleep(min(max(wait, _POLL), _SLOWEST_POLL))
            with suppress(ServiceUnavailable):  # The frontier reports an outage itself.
                wait = await self._look()

    async def _look(self) -> float:
        """Returns how long to wait before the next look."""
        run, frontier = self._run, self._run.frontier
        now, census = frontier.now(), await frontier.census()
        interval = run.domains.least_interval
        least = min(map(interval, census or [""]))
        if any(each.seeded_at for each in census.values()):
            coming = next_round(census, interval, now, run.config.max_wait)
        else:  # start() has given no request, and may give some next time.
            coming = NextRound(self._began_at + least, list(census))
        if coming and coming.at > now:
            return coming.at - now
        # Only Scrapy knows whether a `spider_idle` listener has more for this pass.
        is_over = Scheduler.of(run.crawler).is_between_passes
        if coming and (is_over or any(each.queued for each in census.values())):
            self._warn_if_barren()
            self._began_at = now
            frontier.begin_round(coming.domains, now)
        return least / 100

    def _warn_if_barren(self) -> None:
        run = self._run
        before = self._items_by_then
        self._items_by_then = run.crawler.stats.get_value("item_scraped_count", 0)
        if 0 < before == self._items_by_then and not run.frontier.is_shared:
            run.tallies.warn(
                logger,
                "A pass gave no items. The spider and its pipelines live on under watch: if one "
                "remembers what it has seen, have it forget that at the spider_idle signal",
            )
