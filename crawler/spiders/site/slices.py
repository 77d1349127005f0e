"""Queues very many URLs a few at a time, so that other domains' requests go on meanwhile."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from crawler.engine.flight import Flight
from crawler.frontier.interface import Frontier

T = TypeVar("T")

_SLICE = 100
_CHARACTERS_OF_A_SLICE = 20_000
_MOST_UNSAVED = 3000
"""Moves of the frontier. Other domains' moves wait behind them."""
_PAUSE = 0.005


def slices_of(items: Sequence[T], url_of: Callable[[T], str] = str) -> Iterator[Sequence[T]]:
    """Long URLs cost more, so a slice has fewer of them."""
    start = characters = 0
    for end, item in enumerate(items, 1):
        characters += len(url_of(item))
        if end - start == _SLICE or characters >= _CHARACTERS_OF_A_SLICE or end == len(items):
            yield items[start:end]
            start, characters = end, 0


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

    async def between(
        self, flight: Flight, items: Sequence[T], url_of: Callable[[T], str] = str
    ) -> AsyncIterator[T]:
        """The items, with a break after each slice. A stop leaves out the slices yet to come."""
        for number, some in enumerate(slices_of(items, url_of)):
            if number and self.must_stop(flight):
                return
            for item in some:
                yield item
            await self.take()

    async def take(self) -> None:
        await asyncio.sleep(0)
        while self.frontier.backlog > _MOST_UNSAVED and not self.is_closing():
            await asyncio.sleep(_PAUSE)
