"""The cache's storages, used from threads so that the event loop never waits for them."""

import logging
import threading
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from sqlalchemy import Engine

from crawler.batching import BatchThread
from crawler.cache.changes import Change, Delete, Put, Touch
from crawler.cache.database import DatabaseStorage
from crawler.cache.entry import Entry
from crawler.cache.files import FileStorage
from crawler.cache.storage import Storage
from crawler.config.schema import Config, DomainOptions
from crawler.engine.database_cache import DatabaseCache
from crawler.engine.lookups import Lookups
from crawler.frontier.key_set import KeySet

logger = logging.getLogger(__name__)

_LINGER = 0.05

_Place = tuple[Path | None, str]


class Caches(Protocol):
    @property
    def backlog(self) -> int:
        """Changes not yet written."""

    async def get(self, options: DomainOptions, key: str) -> Entry | None: ...

    def submit(self, options: DomainOptions, change: Change) -> None:
        """Never blocks. A change that cannot be written is dropped."""

    def close(self) -> None: ...


def open_caches(config: Config, database: Engine) -> Caches:
    if config.caches_in_database:
        return DatabaseCache(DatabaseStorage(database, config.cache_max_size))
    return FileCaches(config)


class FileCaches:
    def __init__(self, config: Config) -> None:
        self._storages: dict[Path | None, FileStorage] = {
            folder: FileStorage(folder, config.cache_max_size) for folder in config.cache_dirs
        }
        self._lookups = Lookups(self._read)
        self._writer = BatchThread[tuple[Storage, Change]]("cache-writer", self._write, _LINGER)
        self._has_warned = False
        # Knowing what is not there saves a first pass a trip to the reader for every page.
        self._listed: KeySet | None = None
        self._written = KeySet()
        if not config.uses_redis:  # Other workers may be writing to the same folder.
            threading.Thread(target=self._list, name="cache-lister", daemon=True).start()

    @property
    def backlog(self) -> int:
        return self._writer.backlog

    async def get(self, options: DomainOptions, key: str) -> Entry | None:
        short = _short(key)
        if self._listed is not None and short not in self._listed and short not in self._written:
            return None
        return await self._lookups.get((options.cache_dir, key))

    def submit(self, options: DomainOptions, change: Change) -> None:
        if isinstance(change, Put):
            self._written.add(_short(change.key))
        self._writer.submit((self._storages[options.cache_dir], change))

    def close(self) -> None:
        self._lookups.thread.close()
        self._writer.close()

    def _list(self) -> None:
        with suppress(OSError):  # Then every lookup asks the disk.
            keys = (key for storage in self._storages.values() for key in storage.listed_keys())
            self._listed = KeySet(map(_short, keys))

    def _read(self, wanted: set[_Place]) -> dict[_Place, Entry | None]:
        return {(folder, key): self._storages[folder].get(key) for folder, key in wanted}

    def _write(self, changes: list[tuple[Storage, Change]]) -> None:
        for storage, change in changes:
            try:
                _apply(change, storage)
            except OSError as error:
                if not self._has_warned:
                    logger.warning("Cannot write to the cache; going on without it: %s", error)
                self._has_warned = True


def _short(key: str) -> int:
    return int(key[:15], 16)


def _apply(change: Change, storage: Storage) -> None:
    match change:
        case Put(key, entry):
            storage.put(key, entry)
        case Touch(key, entry):
            storage.touch(key, entry)
        case Delete(key):
            storage.delete(key)
