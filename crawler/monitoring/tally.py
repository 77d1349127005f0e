"""What became of each domain's pages in this run. Scrapy's stats get the totals."""

from collections import Counter, defaultdict
from enum import StrEnum

from scrapy.statscollectors import StatsCollector

from crawler.politeness.verdict import REFUSALS, Verdict


class Count(StrEnum):
    FETCHED = "fetched"
    UNCHANGED = "unchanged"
    CACHED = "from cache"
    DISALLOWED = "disallowed"
    REFUSED = "refused"
    FAILED = "failed"
    GONE = "gone"
    FORBIDDEN = "forbidden"
    SKIPPED = "skipped"
    BROKEN = "broken"


def has_content(tally: Counter[Count]) -> bool:
    return any(tally[count] for count in (Count.FETCHED, Count.UNCHANGED, Count.CACHED))


class Tallies:
    def __init__(self, stats: StatsCollector) -> None:
        self.by_domain: defaultdict[str, Counter[Count]] = defaultdict(Counter)
        self.with_pages_in_pass: set[str] = set()
        """Domains whose pass has pages, be they another worker's, an earlier run's or not due."""
        self._stats = stats

    def has_fetched(self, domain: str) -> bool:
        tally = self.by_domain.get(domain)
        return tally is not None and bool(tally[Count.FETCHED] or tally[Count.UNCHANGED])

    def is_fruitless(self, domain: str) -> bool:
        tally = self.by_domain.get(domain)
        if tally is None or has_content(tally) or domain in self.with_pages_in_pass:
            return False
        return bool(tally[Count.FORBIDDEN] or tally[Count.FAILED])

    def count(self, domain: str, what: Count, times: int = 1) -> None:
        self.by_domain[domain][what] += times
        self._stats.inc_value(f"treadlight/{what.name.lower()}", times)

    def count_verdict(self, domain: str, verdict: Verdict) -> None:
        self._stats.inc_value(f"treadlight/verdict/{verdict}")
        if verdict in REFUSALS:
            self.count(domain, Count.REFUSED)
