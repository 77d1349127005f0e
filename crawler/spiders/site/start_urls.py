"""Start URLs by the million: held compressed, and queued without a Request each."""

import asyncio
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice

from crawler.config.domains import Domains
from crawler.engine.enqueue.serialise import entry_for_url
from crawler.engine.keys import IS_START
from crawler.frontier.interface import Frontier

_PER_BLOCK = 10_000
_PER_TURN = 1000


class StartUrls:
    """A list of URLs that can be gone through more than once."""

    def __init__(self, urls: Iterable[str]) -> None:
        remaining, self._blocks = iter(urls), list[bytes]()
        self._count = 0
        while block := list(islice(remaining, _PER_BLOCK)):
            self._count += len(block)
            self._blocks.append(zlib.compress("\0".join(block).encode(), 1))

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[str]:
        for block in self._blocks:
            yield from zlib.decompress(block).decode().split("\0")

    async def queue(self, frontier: Frontier, domains: Domains) -> None:
        """Through Scrapy they would go one per turn of the event loop."""
        for number, listed in enumerate(self, 1):
            url = listed.partition("#")[0]
            frontier.add(entry_for_url(url, domains, {IS_START: True}))
            if number % _PER_TURN == 0:
                await asyncio.sleep(0)
                while frontier.backlog > 10 * _PER_TURN:
                    await asyncio.sleep(0.01)
