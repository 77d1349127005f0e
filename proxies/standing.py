from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from proxies.proxy import Proxy

FAILURES_TO_BENCH = 5
DEFAULT_PRIORITY = 5
FIRST_COOLDOWN = 300
LONGEST_COOLDOWN = 86400
RESPONSE_TIME_WEIGHT = 0.2
"""The newest success's share in the moving average of response times."""
HOUR = 3600
_MINUTE = 60


def minute_of(time: float) -> int:
    return int(time // _MINUTE)


def _expiry(minute: int) -> float:
    """From the end of the minute, so that no hour ever holds more than the budget."""
    return (minute + 1) * _MINUTE + HOUR


@dataclass(slots=True)
class Usage:
    """A proxy's requests over the last hour, counted by minute and by worker."""

    by_worker: dict[str, Counter[int]] = field(default_factory=dict)

    def add(self, worker: str, now: float) -> None:
        self.by_worker.setdefault(worker, Counter())[minute_of(now)] += 1

    def merge(self, worker: str, minutes: Mapping[int, int]) -> None:
        """A worker's counts only grow, so reports of them may repeat or arrive late."""
        self.by_worker[worker] = self.by_worker.get(worker, Counter()) | Counter(minutes)

    def free_at(self, budget: int, now: float) -> float:
        """When it may be used again; 0 when it may be now."""
        total = Counter[int]()
        for worker, minutes in list(self.by_worker.items()):
            for minute in [minute for minute in minutes if _expiry(minute) <= now]:
                del minutes[minute]
            total.update(minutes)
            if not minutes:
                del self.by_worker[worker]
        room = budget
        for minute in sorted(total, reverse=True):
            room -= total[minute]
            if room <= 0:
                return _expiry(minute)
        return 0


@dataclass(slots=True, eq=False)
class Standing:
    """A proxy's record with one domain: its counts, its budget, and whether it is benched."""

    proxy: Proxy
    assignment_id: int
    priority: int = DEFAULT_PRIORITY
    last_used_at: float | None = None
    successes: int = 0
    failures: int = 0
    failures_in_a_row: int = 0
    average_ms: float | None = None
    trial_at: float | None = None
    """Set while it is benched: when it may have one more request."""
    failed_trials: int = 0
    revision: int = 0
    """Counts an operator's changes, which overrule what a running crawl remembers."""

    in_flight: int = 0
    doubts: int = 0
    """Failures that await another proxy's word."""
    last_success_at: float = 0
    changed_at: float = 0
    """Another worker's word counts only if it is newer."""
    usage: Usage = field(default_factory=Usage)
    rests_until: float = 0
    """Its hourly budget is spent until then."""
    turn: float = 0
    """Its place in the rotation by health score."""

    @property
    def is_proven(self) -> bool:
        return bool(self.last_success_at) and not self.failures_in_a_row + self.doubts

    @property
    def has_strikes_left(self) -> bool:
        """Whether it would still be active if every open question went against it."""
        return self.failures_in_a_row + self.doubts + self.in_flight < FAILURES_TO_BENCH

    def succeed(self, now: float, response_ms: float | None) -> None:
        self.successes += 1
        self.failures_in_a_row = self.doubts = self.failed_trials = 0
        self.last_success_at = now
        self.trial_at = None
        if response_ms is not None:
            previous = response_ms if self.average_ms is None else self.average_ms
            self.average_ms = previous + (response_ms - previous) * RESPONSE_TIME_WEIGHT

    def fail(self, now: float) -> None:
        self.failures += 1
        self.failures_in_a_row += 1
        if self.trial_at is not None:
            if self.trial_at > now:
                return  # It was on its way when the proxy was benched: no trial.
            self.failed_trials += 1
        if self.trial_at is not None or self.failures_in_a_row >= FAILURES_TO_BENCH:
            cooldown = FIRST_COOLDOWN * 2 ** min(self.failed_trials, 20)
            self.trial_at = now + min(cooldown, LONGEST_COOLDOWN)
