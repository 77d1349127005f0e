"""When a domain is closed: outside its `hours`, or outside robots.txt's Visit-time."""

from dataclasses import dataclass

from crawler.config.schema import Fetching
from crawler.hours import opens_at
from crawler.politeness.reasons import Cause, Reason
from crawler.robots.rules import ROBOTS_LIFETIME, Rules

_LOOKS = 8


@dataclass(frozen=True, slots=True)
class Closed:
    """Until when, and why."""

    until: float
    reason: Reason


def closed(options: Fetching, rules: Rules | None, now: float) -> Closed | None:
    """None while it is open. With both, it opens where they overlap."""
    stated = rules.visit_time(options.user_agent) if rules else None
    if not (stated or options.hours):
        return None
    visit_time, until = [stated] if stated else [], now
    names = [f"its hours, {' and '.join(map(str, options.hours))}"] if options.hours else []
    names += [f"robots.txt's Visit-time, {stated}"] if stated else []
    for _ in range(_LOOKS):
        earlier, until = until, opens_at(visit_time, opens_at(options.hours, until))
        if until == earlier:
            reason = Reason(Cause.HOURS, (", or ".join(names),))
            return Closed(until, reason) if until > now else None
    return Closed(now + ROBOTS_LIFETIME, Reason(Cause.NEVER_OPEN, tuple(names)))
