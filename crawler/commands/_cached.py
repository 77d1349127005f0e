"""The cache, as commands read it outside a crawl."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from crawler.command_base import BaseCommand
from crawler.errors import BadInput, ServiceUnavailable
from crawler.urls import domain_name

if TYPE_CHECKING:
    from crawler.cache.entry import CacheEntry
    from crawler.cache.storage import Storage


def domain_option(text: str | None) -> str | None:
    try:
        return None if text is None else domain_name(text)
    except ValueError as error:
        raise BadInput(f"--domain: {error}") from None


def storage_at(command: BaseCommand, folder: Path | None) -> Storage:
    """Where the pages of a domain with this `cache_dir` are."""
    from crawler.cache.database import DatabaseStorage
    from crawler.cache.files import FileStorage

    cap = command.config.cache_max_size
    if folder is None or command.config.caches_in_database:
        return DatabaseStorage(command.database, cap)
    return FileStorage(folder, cap)


def cached_entries(
    command: BaseCommand, domain: str | None, since: datetime | None
) -> Iterator[CacheEntry]:
    from crawler.config.domains import Domains
    from crawler.db.pools.store import domain_names

    config = command.config
    domains = Domains(config, domain_names(command.database))
    for folder in [None] if config.caches_in_database else config.cache_dirs:
        for entry in _entries(storage_at(command, folder), folder):
            is_recent = since is None or entry.checked_time >= since.timestamp()
            if is_recent and domain in (None, domains.of_url(entry.url)):
                yield entry


def _entries(storage: Storage, folder: Path | None) -> Iterator[CacheEntry]:
    with using_cache(folder):
        yield from filter(None, map(storage.get, storage.all_keys()))


@contextmanager
def using_cache(place: Path | str | None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ServiceUnavailable(
            f"cannot use the cache in {place}: {error.strerror}; check cache_dir"
        ) from None
