"""The two clocks: a steady one for gaps and waits, and the wall clock for rows.

Both count seconds since the epoch. They agree until the wall clock is set, or the machine is
suspended; from then on the steady one is ahead by the *skew*, which may be negative.
"""

import time
from datetime import datetime

AHEAD = 5.0
"""Seconds. A stored time that is further in the future than this comes from a wrong clock."""
_SMALLEST_STEP = 0.25
_JUST_SEEN = 3600.0
"""Seconds, which allow for a writer that has waited for its database."""


class SteadyClock:
    """The monotonic clock, counted from `epoch`, and how far the wall clock has moved from it."""

    def __init__(self, epoch: float) -> None:
        self._epoch = epoch
        self._skew = 0.0

    def now(self) -> float:
        return self._epoch + time.monotonic()

    def skew(self) -> float:
        """The very same from one step to the next, so that stamps keep their order."""
        before, wall = self.now(), time.time()
        is_off = abs(before - wall - self._skew) > _SMALLEST_STEP
        # Unless this thread was only held up between the two readings.
        if is_off and self.now() - before < _SMALLEST_STEP / 2:
            self._skew = before - wall
        return self._skew

    def wall(self) -> float:
        return self.now() - self.skew()


def is_misdated(stored: datetime, seen_at: datetime) -> bool:
    """Whether a row is later than what has just been seen only because a clock was ahead."""
    if stored <= seen_at:
        return False
    now = time.time()
    return now - _JUST_SEEN < seen_at.timestamp() <= now + AHEAD < stored.timestamp()
