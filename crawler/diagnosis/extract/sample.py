"""The page that `extract` reads, from a file or from the cache."""

from dataclasses import dataclass
from enum import StrEnum, auto
from pathlib import Path
from typing import Self

from crawler.cache.entry import CacheEntry
from crawler.command_base import BaseCommand, cache_errors
from crawler.db.read.pages import urls_reached_from
from crawler.diagnosis.cached_pages import CachedPage
from crawler.errors import BadInput
from crawler.fetching.page_loads import PageLoads
from crawler.transport.interface import Reply


class Origin(StrEnum):
    """Where a sample was got."""

    FILE = auto()
    CACHE = auto()
    SITE = auto()


@dataclass(frozen=True, slots=True)
class Sample:
    """One page to read, or the reason that there is none."""

    origin: Origin
    url: str | None
    """After redirects. A file need not have one."""
    reply: Reply | None = None
    checked_at: float | None = None
    failure: str | None = None
    is_rendered: bool = False
    loads: PageLoads | None = None
    """If it has just been through the browser."""

    @classmethod
    def of_entry(cls, entry: CacheEntry) -> Self:
        headers = [
            (name.encode("latin-1"), value.encode("latin-1")) for name, value in entry.header_lines
        ]
        reply = Reply(entry.status, headers, entry.body)
        return cls(
            Origin.CACHE, entry.url, reply, entry.checked_time, is_rendered=entry.is_rendered
        )


def from_file(path: Path, url: str | None, max_size: int) -> Sample:
    try:
        with path.open("rb") as file:
            body = file.read(max_size + 1)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    if len(body) > max_size:
        raise BadInput(f"{path} is larger than max_body_size, {max_size:,} bytes")
    return Sample(Origin.FILE, url, Reply(200, [], body))


def from_cache(command: BaseCommand, url: str) -> Sample | None:
    """However old. The cache holds no redirects, but the database knows where they have led."""
    domains = command.domains
    for place in (url, *urls_reached_from(command.database, domains.of_url(url), url)):
        options = domains.options(domains.of_url(place))
        with cache_errors(options.cache_dir):
            cache = command.storage_at(options.cache_dir)
            if entry := CachedPage(cache, place, options).as_crawled():
                return Sample.of_entry(entry)
    return None
