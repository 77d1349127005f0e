"""Start URLs by the million: held compressed, and queued without a Request each."""

import asyncio
import zlib
from array import array
from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain, islice

from w3lib.url import safe_url_string

from crawler.config.domains import Domains
from crawler.engine.enqueue.fingerprints import key_of_url
from crawler.engine.enqueue.serialise import entry_for_url
from crawler.engine.keys import IS_START
from crawler.frontier.interface import Frontier
from crawler.key_set import KeySet
from crawler.urls import origin_of

_PER_BLOCK = 10_000
_PER_TURN = 1000


class UrlList:
    """The URLs of one file or one config key. It outlasts edits that leave its source alone."""

    def __init__(self, listed: Iterable[str]) -> None:
        remaining, self._blocks, origins = iter(listed), list[bytes](), set[str]()
        self.count = 0
        while block := list(islice(remaining, _PER_BLOCK)):
            self.count += len(block)
            origins.update(map(origin_of, block))
            self._blocks.append(zlib.compress("\0".join(block).encode(), 1))
        self.origins = {origin_of(safe_url_string(origin)) for origin in origins}

    def __iter__(self) -> Iterator[str]:
        for block in self._blocks:
            yield from zlib.decompress(block).decode().split("\0")

    @cached_property
    def keys(self) -> "array[int]":
        return array("q", (key_of_url(safe_url_string(url)) for url in self))


class StartUrls:
    """A crawl's start URLs, in lists by their source."""

    def __init__(self, lists: Mapping[Hashable, UrlList]) -> None:
        self.lists = lists
        self.origins = {origin for each in lists.values() for origin in each.origins}

    def __len__(self) -> int:
        return sum(each.count for each in self.lists.values())

    def __iter__(self) -> Iterator[str]:
        return chain(*self.lists.values())

    @cached_property
    def keys(self) -> KeySet:
        """Slow at first."""
        return KeySet(chain(*(each.keys for each in self.lists.values())))

    def index(self) -> None:
        """Works out `keys` now, so that the event loop need not."""
        _ = self.keys

    def origins_apart_from(self, others: "StartUrls") -> set[str]:
        """Those of the lists that only one of the two has."""
        lists, apart = {**self.lists, **others.lists}, self.lists.keys() ^ others.lists.keys()
        return {origin for source in apart for origin in lists[source].origins}

    def without(self, others: "StartUrls") -> "StartUrls":
        own = (each for source, each in self.lists.items() if source not in others.lists)
        pairs = (pair for each in own for pair in zip(each, each.keys, strict=True))
        return StartUrls({None: UrlList(url for url, key in pairs if key not in others.keys)})

    async def queue(self, frontier: Frontier, domains: Domains) -> None:
        """Through Scrapy they would go one per turn of the event loop."""
        for number, listed in enumerate(self, 1):
            url = listed.partition("#")[0]
            frontier.add(entry_for_url(url, domains, {IS_START: True}))
            if number % _PER_TURN == 0:
                await asyncio.sleep(0)
                while frontier.backlog > 10 * _PER_TURN:
                    await asyncio.sleep(0.01)
