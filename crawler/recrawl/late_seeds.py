import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable

_LONGEST_LAG = 600.0

Seed = Callable[[], Awaitable[None]]


class LateSeeds:
    """What operators and edits have lately added to a running crawl.

    No leased request leads to them, so nothing else brings them back when Redis loses its last
    moves. The frontier drops those that it still has.
    """

    def __init__(self) -> None:
        self._kept: deque[tuple[float, Seed]] = deque()
        self.may_be_lost = asyncio.Event()

    async def queue(self, seed: Seed) -> None:
        now = time.monotonic()
        self._kept.append((now, seed))
        while self._kept[0][0] < now - _LONGEST_LAG:
            self._kept.popleft()
        await seed()

    async def queue_after_losses(self) -> None:
        while await self.may_be_lost.wait():
            self.may_be_lost.clear()
            for _, seed in list(self._kept):
                await seed()
