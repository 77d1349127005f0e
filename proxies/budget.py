from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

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
