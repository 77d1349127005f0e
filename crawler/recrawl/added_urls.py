import asyncio
from collections.abc import Callable
from contextlib import suppress

from scrapy import Request
from sqlalchemy import Engine

from crawler.db.control.orders import added_urls
from crawler.engine.background.operator_orders import READ_ORDERS_EVERY
from crawler.engine.keys import FED
from crawler.errors import ServiceUnavailable


class AddedUrls:
    """Start URLs that operators add through the admin API, before or during a crawl."""

    def __init__(self, database: Engine, adopts: Callable[[str], bool]) -> None:
        self._database = database
        self._adopts = adopts
        self._last_id = 0
        self._urls: list[str] = []
        self._read(added_urls(database))

    def requests(self) -> list[Request]:
        return [_request(url) for url in self._urls]

    async def follow_database(self, crawl: Callable[[Request], None]) -> None:
        while True:
            await asyncio.sleep(READ_ORDERS_EVERY)
            with suppress(ServiceUnavailable):  # The writer reports outages.
                rows = await asyncio.to_thread(added_urls, self._database, self._last_id)
                for url in self._read(rows):
                    crawl(_request(url))

    def _read(self, rows: list[tuple[int, str]]) -> list[str]:
        self._last_id = max((key for key, _ in rows), default=self._last_id)
        urls = [url for _, url in rows if self._adopts(url)]
        self._urls += urls
        return urls


def _request(url: str) -> Request:
    return Request(url.partition("#")[0], meta={FED: url})
