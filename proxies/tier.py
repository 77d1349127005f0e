from collections.abc import Callable, Iterator
from itertools import islice

from proxies.standing import Standing

_WINDOW = 16


class Tier:
    """A pool's active proxies of one priority, least recently used first.

    A strategy sees only those at hand. Of the ones that still await their first turn, that is
    the next few, so a large pool costs what is used of it.
    """

    def __init__(self, waiting: Iterator[Standing]) -> None:
        self.at_hand: dict[int, Standing] = {}
        """By proxy id: those drawn from the waiting ones, then those that have had a turn."""
        self._waiting: Iterator[Standing] | None = waiting
        self._drawn: dict[int, Standing] = {}

    def draw_all(self) -> None:
        self._draw(None)

    def draw(self, is_available: Callable[[Standing], bool]) -> None:
        """Until enough are at hand to choose from, or none is waiting."""
        while self._waiting and (
            len(self._drawn) < _WINDOW // 2 or not any(map(is_available, self._drawn.values()))
        ):
            self._draw(max(_WINDOW, len(self._drawn), len(self.at_hand) // 8))

    def remove(self, proxy_id: int) -> None:
        self.at_hand.pop(proxy_id, None)
        self._drawn.pop(proxy_id, None)

    def move_to_end(self, standing: Standing) -> None:
        self.remove(standing.proxy.id)
        self.at_hand[standing.proxy.id] = standing

    def _draw(self, count: int | None) -> None:
        taken = list(islice(self._waiting or (), count))
        for standing in taken:
            # Out of turn, it may have been benched or used.
            if standing.trial_at is None and standing.proxy.id not in self.at_hand:
                self._drawn[standing.proxy.id] = standing
        self.at_hand = self._drawn | self.at_hand
        if len(taken) != count:
            self._waiting, self._drawn = None, {}
