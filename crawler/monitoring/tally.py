"""What became of each domain's pages in this run. Scrapy's stats get the totals."""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from enum import StrEnum

from scrapy.statscollectors import StatsCollector

from crawler.politeness.verdict import REFUSALS, Verdict

_DAY = 86_400
_REMEMBERED = 100_000


class Count(StrEnum):
    """What can become of a page: a column of the run's summary."""

    FETCHED = "fetched"
    UNCHANGED = "unchanged"
    CACHED = "from cache"
    DISALLOWED = "disallowed"
    REFUSED = "refused"
    FAILED = "failed"
    GONE = "gone"
    FORBIDDEN = "forbidden"
    WALLED = "behind a wall"
    SKIPPED = "skipped"
    BROKEN = "broken"


def has_content(tally: Counter[Count]) -> bool:
    return any(tally[count] for count in (Count.FETCHED, Count.UNCHANGED, Count.CACHED))


class Tallies:
    """This run's counts, by domain."""

    def __init__(self, stats: StatsCollector) -> None:
        self.by_domain: defaultdict[str, Counter[Count]] = defaultdict(Counter)
        self.with_pages_in_pass: set[str] = set()
        """Domains whose pass has pages, be they another worker's, an earlier run's or not due."""
        self.warn = DailyWarnings().warn
        self._stats = stats

    def has_fetched(self, domain: str) -> bool:
        tally = self.by_domain.get(domain)
        return tally is not None and bool(tally[Count.FETCHED] or tally[Count.UNCHANGED])

    def is_fruitless(self, domain: str) -> bool:
        tally = self.by_domain.get(domain)
        if tally is None or has_content(tally) or domain in self.with_pages_in_pass:
            return False
        return bool(tally[Count.FORBIDDEN] or tally[Count.FAILED] or tally[Count.WALLED])

    def count(self, domain: str, what: Count, times: int = 1) -> None:
        self.by_domain[domain][what] += times
        self._stats.inc_value(f"treadlight/{what.name.lower()}", times)

    def count_verdict(self, domain: str, verdict: Verdict) -> None:
        self._stats.inc_value(f"treadlight/verdict/{verdict}")
        if verdict in REFUSALS:
            self.count(domain, Count.REFUSED)


class DailyWarnings:
    """Gives each warning once a day, so that a crawl that stays up does not at every visit."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._since = clock()
        self._said: set[int] = set()

    def warn(
        self, logger: logging.Logger, message: str, *args: object, level: int = logging.WARNING
    ) -> None:
        """At `level` once a day, and at INFO in between."""
        if self._clock() - self._since >= _DAY or len(self._said) >= _REMEMBERED:
            self._since, self._said = self._clock(), set()
        key = hash(message % args)
        logger.log(logging.INFO if key in self._said else level, message, *args)
        self._said.add(key)
