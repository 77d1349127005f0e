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


def is_fruitless(tally: Counter[Count]) -> bool:
    return bool(tally[Count.FORBIDDEN] or tally[Count.FAILED]) and not has_content(tally)


class Tallies:
    def __init__(self, stats: StatsCollector) -> None:
        self.by_domain: defaultdict[str, Counter[Count]] = defaultdict(Counter)
        self._stats = stats

    def count(self, domain: str, what: Count, times: int = 1) -> None:
        self.by_domain[domain][what] += times
        self._stats.inc_value(f"treadlight/{what.name.lower()}", times)

    def count_verdict(self, domain: str, verdict: Verdict) -> None:
        self._stats.inc_value(f"treadlight/verdict/{verdict}")
        if verdict in REFUSALS:
            self.count(domain, Count.REFUSED)
