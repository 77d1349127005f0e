"""What a spider may tell the engine about its crawl. Ordinary spiders need none of it."""

from collections.abc import Iterator
from typing import Protocol, runtime_checkable

from scrapy import Request, Spider
from scrapy.http import Response

from crawler.db.write.records import Record
from crawler.engine.flight import Flight


@runtime_checkable
class Scoped(Protocol):
    def yields_only_items(self) -> bool:
        """Whether `parse` is a plain generator that queues its links by itself."""

    def parse(self, response: Response) -> Iterator[object]: ...

    def accepts(self, request: Request) -> bool:
        """Asked of redirects, and again of each queued request: the config may have changed."""

    def read(self, flight: Flight) -> None:
        """Read the flight's content, if that is a page, so that the cache keeps the reading."""

    def redirects_ending_at(self, request: Request, unfollowed: int | None = None) -> list[Record]:
        """What to store of the pages that led to this request, even if it is not fetched.

        `unfollowed` is the status of its own redirect, if that loops or leads nowhere.
        """

    def forget(self) -> None:
        """Links that it has yielded may not have reached the frontier."""


def is_on(spider: Spider | None, argument: str) -> bool:
    """Whether `-a argument=1` was given."""
    return str(getattr(spider, argument, "")).lower() in ("1", "true", "yes", "on")
