"""Queues very many URLs a few at a time, so that other domains' requests go on meanwhile."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from crawler.engine.flight import Flight
from crawler.frontier.interface import Frontier

T = TypeVar("T")

_SLICE = 100
_MOST_UNSAVED = 3000
"""Moves of the frontier. Other domains' moves wait behind them."""
_PAUSE = 0.005


def slices_of(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + _SLICE] for start in range(0, len(items), _SLICE))


@dataclass
class Breaks:
    """What happens between two slices."""

    frontier: Frontier
    is_closing: Callable[[], bool]

    def must_stop(self, flight: Flight) -> bool:
        """If so, its request is queued again, and the next run finds the rest."""
        if is_closing := self.is_closing():
            flight.put_back()
        return is_closing

    async def between(self, flight: Flight, items: Sequence[T]) -> AsyncIterator[T]:
        """The items, with a break after each slice. A stop leaves out the slices yet to come."""
        for number, some in enumerate(slices_of(items)):
            if number and self.must_stop(flight):
                return
            for item in some:
                yield item
            await self.take()

    async def take(self) -> None:
        await asyncio.sleep(0)
        while self.frontier.backlog > _MOST_UNSAVED and not self.is_closing():
            await asyncio.sleep(_PAUSE)
