"""How often a watch looks at a domain's schedule, be it that of pages or of listed URLs."""

DOMAINS_PER_LOOK = 200
SHORTEST_GATHERING = 0.1
_GATHERING = 1 / 60


def soonest_look(now: float, interval: float) -> float:
    """What falls due is gathered for a part of the interval, so that many domains stay cheap."""
    return now + max(interval * _GATHERING, SHORTEST_GATHERING)
