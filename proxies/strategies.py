"""Ways to choose within one tier of a pool. A strategy is a function of a Choice."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import islice
from operator import attrgetter
from random import Random

from proxies.proxy import Proxy
from proxies.standing import Standing

_RANDOM_AMONG = 3
_SPEED_POINTS = ((500, 30), (1000, 25), (2000, 20), (5000, 10))
_REST_POINTS = ((6 * 3600, 20), (3 * 3600, 15), (3600, 10))


@dataclass(slots=True)
class Choice:
    """What a strategy chooses from."""

    tier: Collection[Standing]
    """Least recently used first."""
    is_eligible: Callable[[Standing], bool]
    last_used: Proxy | None
    random: Random


Strategy = Callable[[Choice], Standing | None]


def lru(choice: Choice) -> Standing | None:
    return next(filter(choice.is_eligible, choice.tier), None)


def random(choice: Choice) -> Standing | None:
    oldest = list(islice(filter(choice.is_eligible, choice.tier), _RANDOM_AMONG))
    return choice.random.choice(oldest) if oldest else None


def geo(choice: Choice) -> Standing | None:
    if choice.last_used is None:
        return lru(choice)
    provider, country = choice.last_used.provider, choice.last_used.country_code
    best, most_differences = None, -1
    for standing in choice.tier:
        proxy = standing.proxy
        differences = (proxy.provider != provider) + (proxy.country_code != country)
        if differences > most_differences and choice.is_eligible(standing):
            best, most_differences = standing, differences
            if differences == 2:
                break
    return best


def health(choice: Choice) -> Standing | None:
    """Stride scheduling: each use moves a proxy's turn on by one over its score."""
    turn = attrgetter("turn")
    first = min(choice.tier, key=turn, default=None)
    if first is None or choice.is_eligible(first):
        return first
    return next(filter(choice.is_eligible, sorted(choice.tier, key=turn)), None)


def health_score(standing: Standing, now: float) -> float:
    """Out of 100: 50 for its success rate, 30 for its speed, 20 for having rested."""
    uses, ms = standing.successes + standing.failures, standing.average_ms
    success = 50 * standing.successes / uses if uses else 25
    speed = 15 if ms is None else next((p for most, p in _SPEED_POINTS if ms <= most), 5)
    if standing.last_used_at is None:
        return success + speed + 20
    rested = now - standing.last_used_at
    return success + speed + next((p for least, p in _REST_POINTS if rested > least), 5)


STRATEGIES: dict[str, Strategy] = {"lru": lru, "health": health, "random": random, "geo": geo}
