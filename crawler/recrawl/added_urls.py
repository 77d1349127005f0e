import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Protocol

from scrapy import Request
from sqlalchemy import Engine

from crawler.db.control.orders import added_urls
from crawler.db.listings.schedule import revision
from crawler.engine.background.operator_orders import READ_ORDERS_EVERY
from crawler.engine.keys import FED
from crawler.errors import ServiceUnavailable


class Adopter(Protocol):
    """The crawl, as far as added URLs concern it."""

    def adopts(self, url: str) -> bool:
        """Whether it takes a URL that an operator added as a start URL."""

    def drop_added(self) -> None: ...


class AddedUrls:
    """Start URLs that operators add and remove, before or during a crawl."""

    def __init__(self, database: Engine, adopter: Adopter) -> None:
        self._database = database
        self._adopter = adopter
        self._last_id = 0
        self._urls: list[str] = []
        self._removed: set[str] = set()
        self._revision = revision(database)
        self._read(added_urls(database))

    def requests(self) -> list[Request]:
        return requests_for(self._urls)

    def was_removed(self, request: Request) -> bool:
        return request.meta[FED] in self._removed and not request.dont_filter

    async def follow_database(
        self, crawl: Callable[[list[str]], Awaitable[None]], review: Callable[[set[str]], None]
    ) -> None:
        """`review` gets the URLs that have been removed, or that are back."""
        while True:
            await asyncio.sleep(READ_ORDERS_EVERY)
            with suppress(ServiceUnavailable):  # The writer reports outages.
                latest = await asyncio.to_thread(revision, self._database)
                if latest != self._revision:
                    review(self._replace(await asyncio.to_thread(added_urls, self._database)))
                    self._revision = latest
                rows = await asyncio.to_thread(added_urls, self._database, self._last_id)
                if new := self._read(rows):
                    await crawl(new)
                review(self._removed.intersection(new))
                self._removed.difference_update(new)

    def _replace(self, rows: list[tuple[int, str]]) -> set[str]:
        """Keeps those that are still in the table, and returns the others."""
        gone = set(self._urls) - {url for key, url in rows if key <= self._last_id}
        self._adopter.drop_added()
        self._urls = [url for url in self._urls if url not in gone and self._adopter.adopts(url)]
        self._removed |= gone
        return gone

    def _read(self, rows: list[tuple[int, str]]) -> list[str]:
        self._last_id = max((key for key, _ in rows), default=self._last_id)
        urls = [url for _, url in rows if self._adopter.adopts(url)]
        self._urls += urls
        return urls


def requests_for(urls: list[str]) -> list[Request]:
    return [Request(url.partition("#")[0], meta={FED: url}) for url in urls]
