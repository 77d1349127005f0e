"""Notices that the wall clock has been set, or that the machine has been suspended."""

import asyncio
import logging
from contextlib import suppress
from math import inf

from crawler.engine.dispatch.gates import Gates
from crawler.errors import ServiceUnavailable
from crawler.frontier.interface import Frontier
from crawler.monitoring.words import duration
from crawler.politeness.reasons import Cause

logger = logging.getLogger(__name__)

LOOK_FOR_STEPS_EVERY = 1.0
_WORTH_TELLING = 5.0
_LONGEST_BETWEEN_SWEEPS = 64.0


class Sweeps:
    """Says when to look for rows that a step of the clock has left in the future.

    At once, and then ever less often: a visit from before the step may be committed after it.
    """

    def __init__(self, frontier: Frontier) -> None:
        self._frontier = frontier
        self._skew = frontier.skew()
        self._next_at = self._wait = inf

    def is_due(self) -> bool:
        if (skew := self._frontier.skew()) != self._skew:
            self._skew, self._next_at, self._wait = skew, -inf, LOOK_FOR_STEPS_EVERY
        return self._frontier.now() >= self._next_at

    def done(self) -> None:
        is_last = self._wait > _LONGEST_BETWEEN_SWEEPS
        self._next_at = inf if is_last else self._frontier.now() + self._wait
        self._wait *= 2


async def follow_clock(frontier: Frontier, gates: Gates) -> None:
    """A wait for a domain's hours is the only one that ends by the wall clock."""
    before = frontier.skew()
    while True:
        await asyncio.sleep(LOOK_FOR_STEPS_EVERY)
        if (skew := frontier.skew()) == before:
            continue
        with suppress(ServiceUnavailable):  # The frontier reports its own outages.
            for domain, census in (await frontier.census()).items():
                if census.gate.cause is Cause.HOURS:
                    gates.lift(domain, Cause.HOURS)
            if (step := abs(skew - before)) > _WORTH_TELLING:
                way = "back" if skew > before else "forward"
                logger.warning("The clock has jumped %s by %s", way, duration(round(step)))
            before = skew
