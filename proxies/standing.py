from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from proxies.proxy import Proxy

FAILURES_TO_BENCH = 5
BAD_EXITS_TO_BENCH = 15
"""In a row, of a rotating gateway: by then it is not the exits that are bad."""
BUSY_TO_REST_LONG = 20
DEFAULT_PRIORITY = 5
DEFAULT_POOL = "(default)"
"""Stands where a domain's name would, for the pool of every domain that has none."""
FIRST_COOLDOWN = 300
LONGEST_COOLDOWN = 86400
RESPONSE_TIME_WEIGHT = 0.2
"""The newest success's share in the moving average of response times."""
HOUR = 3600
_MINUTE = 60
_MOST_DOUBLINGS = 3
_FREE_BAD_EXITS = 2

AssignmentKey = int | tuple[str, int]
"""Where a standing is stored: its assignment's id, with its borrower if it has one."""


def minute_of(time: float) -> int:
    return int(time // _MINUTE)


def _expiry(minute: int) -> float:
    """From the end of the minute, so that no hour ever holds more than the budget."""
    return (minute + 1) * _MINUTE + HOUR


def _backoff(base: float, times: int) -> float:
    return base * (1 << min(max(times - 1, 0), _MOST_DOUBLINGS))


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
    borrower: str | None = None
    """The domain, if the assignment is the default pool's."""

    in_flight: int = 0
    doubts: int = 0
    """Failures that await another proxy's word."""
    last_success_at: float = 0
    changed_at: float = 0
    """Another worker's word counts only if it is newer."""
    usage: Usage = field(default_factory=Usage)
    spent_until: float = 0
    """Its hourly budget is spent until then."""
    spaced_until: float = 0
    """After a failure. Another proxy's success ends it: the domain's pace then spaces its tries."""
    busy_until: float = 0
    busy_in_a_row: int = 0
    trouble: str | None = None
    """Why it last failed or had to wait."""
    turn: float = 0
    """Its place in the rotation by health score."""

    @property
    def assignment(self) -> AssignmentKey:
        return self.assignment_id if self.borrower is None else (self.borrower, self.assignment_id)

    @property
    def waits_until(self) -> float:
        return max(self.spaced_until, self.busy_until)

    @property
    def rests_until(self) -> float:
        return max(self.spent_until, self.spaced_until, self.busy_until)

    @property
    def is_proven(self) -> bool:
        return bool(self.last_success_at) and not self.failures_in_a_row + self.doubts

    @property
    def has_strikes_left(self) -> bool:
        """Whether it would still be active if every open question went against it."""
        return self.failures_in_a_row + self.doubts + self.in_flight < self._strikes

    @property
    def _strikes(self) -> int:
        return BAD_EXITS_TO_BENCH if self.proxy.is_rotating else FAILURES_TO_BENCH

    def wait_after_failure(self, now: float, base: float, *, of_exit: bool) -> None:
        failures = self.failures_in_a_row - _FREE_BAD_EXITS * (of_exit and self.proxy.is_rotating)
        if failures > 0:
            self.spaced_until = now + _backoff(base, failures)

    def wait_while_busy(
        self, sent_at: float, now: float, asked: float, base: float, long_rest: float
    ) -> None:
        """A gateway that is always busy gets `long_rest`, so that a run can end."""
        self.busy_in_a_row += sent_at >= self.busy_until  # Else it was on its way already.
        wait = asked or _backoff(base, self.busy_in_a_row)
        if self.busy_in_a_row >= BUSY_TO_REST_LONG:
            wait = max(wait, long_rest)
        self.busy_until = max(self.busy_until, now + wait)

    def succeed(self, now: float, response_ms: float | None) -> None:
        self.successes += 1
        self.failures_in_a_row = self.doubts = self.failed_trials = self.busy_in_a_row = 0
        self.last_success_at = now
        self.trial_at = None
        if response_ms is not None:
            previous = response_ms if self.average_ms is None else self.average_ms
            self.average_ms = previous + (response_ms - previous) * RESPONSE_TIME_WEIGHT

    def fail(self, now: float, *, of_exit: bool = True) -> None:
        """`of_exit`: it may be the fault of one exit, if this is a rotating gateway."""
        self.failures += 1
        self.failures_in_a_row += 1
        if self.trial_at is not None:
            if self.trial_at > now:
                return  # It was on its way when the proxy was benched: no trial.
            self.failed_trials += 1
        strikes = self._strikes if of_exit else FAILURES_TO_BENCH
        if self.trial_at is not None or self.failures_in_a_row >= strikes:
            self.trial_at = now + self._cooldown

    def move_to_clock(self, now: float, skew: float) -> None:
        """From the database's clock to one that is `skew` ahead of it, and shows `now`.

        A bench that is longer than its cool-down was set by a wrong clock, and is over.
        """
        if self.last_used_at:
            self.last_used_at = min(self.last_used_at + skew, now)
        if self.trial_at:
            self.trial_at += skew
            if self.trial_at > now + self._cooldown + _MINUTE:
                self.trial_at = now

    @property
    def _cooldown(self) -> float:
        return min(FIRST_COOLDOWN << min(self.failed_trials, 20), LONGEST_COOLDOWN)
