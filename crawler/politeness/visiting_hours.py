"""When a domain is closed: outside its `hours`, or outside robots.txt's Visit-time."""

from collections.abc import Iterator
from dataclasses import dataclass

from crawler.config.schema import Fetching
from crawler.politeness.reasons import Cause, Reason
from crawler.robots.rules import ROBOTS_LIFETIME, Rules
from crawler.times import Window, opens_at

_LOOKS = 8


@dataclass(frozen=True, slots=True)
class Closed:
    """Until when a domain is outside its hours, and which those are."""

    until: float
    reason: Reason


def closed(options: Fetching, rules: Rules | None, now: float) -> Closed | None:
    """Until when the domain is closed, or None. `hours` and a Visit-time must both be open."""
    stated = rules.visit_time(options.user_agent) if rules else None
    if not (stated or options.hours):
        return None
    visit_time, until = [stated] if stated else [], now
    for _ in range(_LOOKS):
        earlier, until = until, opens_at(visit_time, opens_at(options.hours, until))
        if until == now:
            return None
        if until == earlier:
            return Closed(until, Reason(Cause.HOURS, (", or ".join(_names(options, stated)),)))
    return Closed(now + ROBOTS_LIFETIME, Reason(Cause.NEVER_OPEN, tuple(_names(options, stated))))


def _names(options: Fetching, visit_time: Window | None) -> Iterator[str]:
    if options.hours:
        yield f"its hours, {' and '.join(map(str, options.hours))}"
    if visit_time:
        yield f"robots.txt's Visit-time, {visit_time}"
