"""One gate per domain for the whole process, whichever Fetcher or thread asks."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from random import Random

from crawler.client.errors import FetchError
from crawler.config.schema import Fetching
from crawler.monitoring.words import duration
from crawler.politeness import pace
from crawler.politeness.gate import Gate, Limits

_EPOCH = time.time() - time.monotonic()


def now() -> float:
    """Gaps must not shrink when the wall clock is set forward."""
    return _EPOCH + time.monotonic()


@dataclass
class Pacer:
    domain: str
    gate: Gate = field(default_factory=Gate)
    _lock: threading.Lock = field(default_factory=threading.Lock)
    _random: Random = field(default_factory=Random)

    @contextmanager
    def permit(self, options: Fetching, crawl_delay: float, max_wait: float) -> Iterator[None]:
        """Wait until the domain may be asked, and keep other threads from it meanwhile."""
        with self._lock:
            if crawl_delay != self.gate.crawl_delay:
                stated_at, limits = self.gate.last_ended_at, _limits(options)
                self.gate = pace.with_crawl_delay(self.gate, crawl_delay, stated_at, limits)
            # The last request may have been another Fetcher's, with a shorter delay.
            opens_at = max(self.gate.opens_at, self.gate.last_ended_at + options.request_delay)
            wait = opens_at - now()
            if wait > max_wait:
                raise FetchError(
                    f"{self.domain} may not be asked for {duration(wait)}, which is longer than "
                    f"max_wait ({self.gate.reason or 'its delay'})"
                )
            if wait > 0:
                time.sleep(wait)
            yield

    def observe(self, event: pace.PaceEvent, options: Fetching) -> None:
        self.gate = pace.after_attempt(self.gate, event, _limits(options), self._random)


_pacers: dict[str, Pacer] = {}


def pacer_of(domain: str) -> Pacer:
    return _pacers.setdefault(domain, Pacer(domain))


def _limits(options: Fetching) -> Limits:
    # A halt is the caller's to make, on HaltError, so the gate's own ends at once.
    delay, jitter = options.request_delay, options.request_jitter
    return Limits(delay, jitter, backoff=options.challenge_backoff, halt_for=0)
