"""A domain's pace without a frontier, for a caller that sends one request at a time."""

import threading
import time
from dataclasses import dataclass, field
from random import Random

from crawler.clocks import SteadyClock
from crawler.config.schema import Fetching
from crawler.db.control.workers import worker_name
from crawler.fetching.conclude import Attempt, Conclusion, conclude
from crawler.fetching.content import read_reply
from crawler.fetching.pool_registry import Route
from crawler.politeness import pace
from crawler.politeness.gate import Gate, Limits
from crawler.politeness.ticket import Ticket
from crawler.transport.interface import HttpRequest, Transfer

_CLOCK = SteadyClock(time.time() - time.monotonic())
now, skew, wall = _CLOCK.now, _CLOCK.skew, _CLOCK.wall


@dataclass
class Pacer:
    """One domain's gate, in memory. Threads that share it hold `lock` for each request."""

    domain: str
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

    def conclude(
        self, request: HttpRequest, ticket: Ticket, route: Route, transfer: Transfer
    ) -> Conclusion:
        """Concludes an attempt that this gate let through, and moves the gate on."""
        options, transfer.skew = request.options, skew()
        attempt = Attempt(
            url=request.url,
            domain=self.domain,
            worker=worker_name("client"),
            ticket=ticket,
            options=options,
            gate=self.gate,
            granted_at=transfer.started_at,
            route=route,
            transfer=transfer,
            challenge=read_reply(request.url, transfer.reply, options).challenge,
        )
        conclusion = conclude(attempt)
        if conclusion.event:
            self.gate = pace.after_attempt(
                self.gate, conclusion.event, _limits(options), self._random
            )
        return conclusion


def _limits(options: Fetching) -> Limits:
    # A halt is the caller's to make, so the gate's own ends at once.
    delay, jitter = options.request_delay, options.request_jitter
    return Limits(delay, jitter, backoff=options.challenge_backoff, halt_for=0)
