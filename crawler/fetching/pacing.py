"""A domain's pace without a frontier, for a caller that sends one request at a time."""

import threading
import time
from dataclasses import dataclass, field
from random import Random

from crawler.config.schema import Fetching
from crawler.politeness import pace
from crawler.politeness.gate import Gate, Limits

_EPOCH = time.time() - time.monotonic()


def now() -> float:
    """Gaps must not shrink when the wall clock is set forward."""
    return _EPOCH + time.monotonic()


@dataclass
class Pacer:
    """One domain's gate, in memory. Threads that share it hold `lock` for each request."""

    gate: Gate = field(default_factory=Gate)
    lock: threading.Lock = field(default_factory=threading.Lock)
    _random: Random = field(default_factory=Random)

    def wait(self, options: Fetching, crawl_delay: float) -> float:
        """Seconds until the domain may be asked."""
        if crawl_delay != self.gate.crawl_delay:
            stated_at = self.gate.last_ended_at
            self.gate = pace.with_crawl_delay(self.gate, crawl_delay, stated_at, _limits(options))
        # The last request may have been another caller's, with a shorter delay.
        return max(self.gate.opens_at, self.gate.last_ended_at + options.request_delay) - now()

    def observe(self, event: pace.PaceEvent | None, options: Fetching) -> None:
        if event:
            self.gate = pace.after_attempt(self.gate, event, _limits(options), self._random)


def _limits(options: Fetching) -> Limits:
    # A halt is the caller's to make, so the gate's own ends at once.
    delay, jitter = options.request_delay, options.request_jitter
    return Limits(delay, jitter, backoff=options.challenge_backoff, halt_for=0)
