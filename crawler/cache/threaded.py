"""The cache's storages, used from threads so that the event loop never waits for them."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from sqlalchemy import Engine

from crawler.batching import BatchThread
from crawler.cache.database import DatabaseStorage
from crawler.cache.entry import CacheEntry, short_key
from crawler.cache.files import FileStorage
from crawler.cache.storage import CacheWrite, Put, Storage
from crawler.config.schema import Config, DomainOptions
from crawler.key_set import KeySet

logger = logging.getLogger(__name__)

PATIENCE = 5.0
"""Seconds to wait for a storage that neither answers nor fails."""


class Caches(Protocol):
    """The cache as a crawl uses it: awaited lookups, and writes in the background."""

    @property
    def backlog(self) -> int:
        """Changes not yet written."""

    async def get(self, options: DomainOptions, key: str) -> CacheEntry | None: ...

    def submit(self, options: DomainOptions, change: CacheWrite) -> None:
        """Never blocks. A change that cannot be written is dropped."""

    async def flush(self) -> None:
        """Waits, with limited patience, until lookups see what has been submitted so far."""

    def close(self) -> None: ...


def open_caches(config: Config, database: Engine) -> Caches:
    if config.caches_in_database:
        return DatabaseCache(DatabaseStorage(database, config.cache_max_size))
    return FileCaches(config)


_FILE_LINGER = 0.05
_Place = tuple[Path | None, str]
_FileWrite = tuple[Storage, CacheWrite]


class FileCaches:
    """The cache folders of all domains, behind one reading and one writing thread."""

    def __init__(self, config: Config) -> None:
        self._max_size = config.cache_max_size
        self._first_storages: dict[Path | None, FileStorage] = {
            folder: FileStorage(folder, self._max_size) for folder in config.cache_dirs
        }
        self._storages = dict(self._first_storages)
        self._lookups = Lookups[_Place, CacheEntry](self._read)
        self._writer = BatchThread[_FileWrite]("cache-writer", self._write, _FILE_LINGER)
        self._has_warned = False
        # Knowing what is not there saves a first pass a trip to the reader for every page.
        self._listed: KeySet | None = None
        self._written = KeySet()
        if not config.uses_redis:  # Other workers may be writing to the same folder.
            threading.Thread(target=self._list, name="cache-lister", daemon=True).start()

    @property
    def backlog(self) -> int:
        return self._writer.backlog

    async def get(self, options: DomainOptions, key: str) -> CacheEntry | None:
        short, listed = short_key(key), self._listed
        if options.cache_dir not in self._first_storages:
            self._storage(options.cache_dir)
        elif listed is not None and short not in listed and short not in self._written:
            return None
        return await self._lookups.get((options.cache_dir, key))

    def submit(self, options: DomainOptions, change: CacheWrite) -> None:
        if isinstance(change, Put):
            self._written.add(short_key(change.key))
        self._writer.submit((self._storage(options.cache_dir), change))

    async def flush(self) -> None:
        await self._writer.flush(PATIENCE)

    def close(self) -> None:
        self._lookups.thread.close()
        self._writer.close()

    def _storage(self, folder: Path | None) -> FileStorage:
        """An edit to the config may name a new folder."""
        if folder and folder not in self._storages:
            self._storages[folder] = FileStorage(folder, self._max_size)
        return self._storages[folder]

    def _list(self) -> None:
        with suppress(OSError):  # Then every lookup asks the disk.
            keys = (key for each in self._first_storages.values() for key in each.listed_keys())
            self._listed = KeySet(map(short_key, keys))

    def _read(self, wanted: set[_Place]) -> dict[_Place, CacheEntry | None]:
        return {(folder, key): self._storages[folder].get(key) for folder, key in wanted}

    def _write(self, changes: list[_FileWrite]) -> None:
        for storage, change in changes:
            try:
                storage.apply([change])
            except OSError as error:
                if not self._has_warned:
                    logger.warning("Cannot write to the cache; going on without it: %s", error)
                self._has_warned = True


REST = 2.0
"""Seconds for which the cache is left alone after a failure."""
_QUIET = 60.0
_DATABASE_LINGER = 0.1


class DatabaseCache:
    """The database's cache, used in batches. While the database is away, every lookup misses."""

    def __init__(self, storage: DatabaseStorage) -> None:
        self._storage = storage
        self._lookups = DatabaseLookups(storage.get_many, what="the cache")
        self._writer = BatchThread[CacheWrite]("cache-writer", self._write, _DATABASE_LINGER)

    @property
    def backlog(self) -> int:
        return self._writer.backlog

    async def get(self, options: DomainOptions, key: str) -> CacheEntry | None:
        return await self._lookups.get(key)

    def submit(self, options: DomainOptions, change: CacheWrite) -> None:
        if not self._lookups.is_away():
            self._writer.submit(change)

    async def flush(self) -> None:
        await self._writer.flush(PATIENCE)

    def close(self) -> None:
        self._writer.close(PATIENCE)
        self._lookups.close(PATIENCE)

    def _write(self, changes: list[CacheWrite]) -> None:
        try:
            self._storage.apply(changes)
        except Exception as error:
            self._lookups.fail(error)


Key = TypeVar("Key", bound=Hashable)
Found = TypeVar("Found")
_Lookup = tuple[Key, asyncio.Future[Found | None]]


class DatabaseLookups(Generic[Found]):
    """Lookups that a crawl can do without: they miss while the database fails or keeps silent."""

    def __init__(self, read: Callable[[set[str]], Mapping[str, Found]], *, what: str) -> None:
        self._read_or_raise = read
        self._what = what
        self._failed_at = float("-inf")
        self._failing = threading.Lock()
        self._stuck = False
        self._lookups = Lookups(self._read)

    async def get(self, key: str) -> Found | None:
        if self.is_away():
            return None
        try:
            async with asyncio.timeout(PATIENCE):
                return await self._lookups.get(key)
        except TimeoutError:
            self._stuck = True
            self.fail(f"The database gave no answer in {PATIENCE:g} s")
            return None

    def close(self, patience: float = 0) -> None:
        self._lookups.thread.close(0 if self._stuck else patience)

    def is_away(self) -> bool:
        self._stuck = self._stuck and self._lookups.thread.backlog > 0
        return self._stuck or time.monotonic() < self._failed_at + REST

    def fail(self, cause: object) -> None:
        """Failures less than a minute apart are one outage, which is reported once."""
        with self._failing:
            previous, self._failed_at = self._failed_at, time.monotonic()
            if self._failed_at - previous > _QUIET:
                logger.warning("Going on without %s for now. %s", self._what, cause)

    def _read(self, keys: set[str]) -> Mapping[str, Found]:
        try:
            return self._read_or_raise(keys)
        except Exception as error:  # Whatever ails it.
            self.fail(error)
            return {}


class Lookups(Generic[Key, Found]):
    """Answers cache lookups in a thread, all that one turn of the event loop has made at once."""

    def __init__(self, read: Callable[[set[Key]], Mapping[Key, Found | None]]) -> None:
        """`read` blocks, and must not raise."""
        self._read = read
        self._gathered: list[_Lookup[Key, Found]] = []
        # No linger: a lookup holds a permit. Those that arrive during a read share the next.
        self.thread = BatchThread[list[_Lookup[Key, Found]]]("cache-reader", self._read_all, 0)

    def get(self, key: Key) -> asyncio.Future[Found | None]:
        loop = asyncio.get_running_loop()
        if not self._gathered:
            loop.call_soon(self._hand_over)
        self._gathered.append((key, answer := loop.create_future()))
        return answer

    def _hand_over(self) -> None:
        self.thread.submit(self._gathered)
        self._gathered = []

    def _read_all(self, groups: list[list[_Lookup[Key, Found]]]) -> None:
        lookups = [lookup for group in groups for lookup in group]
        found = self._read({key for key, _ in lookups})
        lookups[0][1].get_loop().call_soon_threadsafe(_answer, lookups, found)


def _answer(lookups: list[_Lookup[Key, Found]], found: Mapping[Key, Found | None]) -> None:
    for key, answer in lookups:
        if not answer.done():
            answer.set_result(found.get(key))
