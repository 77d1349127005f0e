import os
import re
import secrets
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from crawler.cache.entry import CacheEntry, entry_from, metadata_of
from crawler.cache.storage import KEPT_BY_EVICTION, CacheStats, CacheWrite, Delete, Put, Touch

LEFTOVER_AGE = 3600
"""Seconds after which half an entry is a crash's, not a write in progress."""

# A share of the cap. The folder is measured again well before it could be full, because other
# processes write there too.
_WRITTEN_BETWEEN_SCANS = 0.25

_OWN_FILE = re.compile(r"[0-9a-f]{64}\.(?:html|json|[0-9a-f]{16}-[0-9]+\.tmp)")
_BINARY = getattr(os, "O_BINARY", 0)
_READ_SIZE = 65536
_CLOSE_ENOUGH = 5.0


@dataclass(frozen=True, order=True, slots=True)
class _FilePair:
    checked_time: float
    key: str
    size: int


class FileStorage:
    """A cache in one folder: `<key>.html` beside `<key>.json`.

    A new entry's files appear by a rename, and only `touch` writes in place. The metadata holds the
    body's hash, so a reader gets a matching pair or a miss. That is why neither locks nor fsync are
    needed, even between processes. Writes raise OSError when the folder cannot take them; reads
    never do.
    """

    def __init__(self, folder: Path, max_bytes: int) -> None:
        self._folder = folder
        self._prefix = f"{folder}{os.sep}"
        self._max_bytes = max_bytes
        self._bytes_until_scan = 0.0
        self._writer = secrets.token_hex(8)
        self._writes = count()

    def get(self, key: str) -> CacheEntry | None:
        try:
            return entry_from(key, self._read(f"{key}.json"), self._read(f"{key}.html"))
        except OSError:
            return None

    def apply(self, changes: Iterable[CacheWrite]) -> None:
        for change in changes:
            match change:
                case Put(key, entry):
                    self.put(key, entry)
                case Touch(key, entry):
                    self.touch(key, entry)
                case Delete(key):
                    self.delete(key)

    def put(self, key: str, entry: CacheEntry) -> None:
        metadata = metadata_of(key, entry)
        size = len(entry.body) + len(metadata)
        if size > self._max_bytes * KEPT_BY_EVICTION:
            self.delete(key)
            return
        self._write(key, "html", entry.body)
        self._write(key, "json", metadata, entry.checked_time)
        self._bytes_until_scan -= size
        if self._bytes_until_scan < 0:
            self._make_room()

    def touch(self, key: str, entry: CacheEntry) -> None:
        """Rewrite the metadata in place: ext4 writes out at once a file that replaces another.

        Half a write is a miss, or still describes this body, at worst with a wrong time of check.
        """
        path, metadata = f"{self._prefix}{key}.json", metadata_of(key, entry)
        with suppress(FileNotFoundError):
            descriptor = os.open(path, os.O_WRONLY | _BINARY)
            try:
                _write_all(descriptor, metadata)
                os.ftruncate(descriptor, len(metadata))
            finally:
                os.close(descriptor)
            _set_mtime(path, entry.checked_time)

    def delete(self, key: str) -> None:
        self._unlink(f"{key}.json")
        self._unlink(f"{key}.html")

    def all_keys(self) -> Iterator[str]:
        pairs, _ = self._scan()
        return (pair.key for pair in sorted(pairs))

    def listed_keys(self) -> Iterator[str]:
        """The keys, without opening or measuring any file, so some may turn out to be misses."""
        with suppress(FileNotFoundError), os.scandir(self._folder) as listing:
            for file in listing:
                if file.name.endswith(".json") and _OWN_FILE.fullmatch(file.name):
                    yield file.name.removesuffix(".json")

    def stats(self) -> CacheStats:
        pairs, _ = self._scan()
        oldest = datetime.fromtimestamp(min(pairs).checked_time, UTC) if pairs else None
        return CacheStats(len(pairs), sum(pair.size for pair in pairs), oldest)

    def clear(self) -> int:
        pairs, strays = self._scan()
        for pair in pairs:
            self.delete(pair.key)
        for name in strays:
            self._unlink(name)
        return len(pairs)

    def _make_room(self) -> None:
        pairs, strays = self._scan()
        for name, modified in strays.items():
            if modified < time.time() - LEFTOVER_AGE:
                self._unlink(name)
        used = sum(pair.size for pair in pairs)
        pairs.sort(reverse=True)
        while used > self._max_bytes * KEPT_BY_EVICTION:
            pair = pairs.pop()
            self.delete(pair.key)
            used -= pair.size
        room = self._max_bytes - used
        self._bytes_until_scan = min(room, self._max_bytes * _WRITTEN_BETWEEN_SCANS)

    def _scan(self) -> tuple[list[_FilePair], dict[str, float]]:
        """Whole entries, and the cache's other files with the times they were written."""
        files = self._own_files()
        pairs = []
        for key in [name[:-5] for name in files if name.endswith(".json")]:
            if f"{key}.html" in files:
                checked_time, size = files.pop(f"{key}.json")
                pairs.append(_FilePair(checked_time, key, size + files.pop(f"{key}.html")[1]))
        return pairs, {name: modified for name, (modified, _) in files.items()}

    def _own_files(self) -> dict[str, tuple[float, int]]:
        files = {}
        with suppress(FileNotFoundError), os.scandir(self._folder) as listing:
            for file in listing:
                if _OWN_FILE.fullmatch(file.name) and file.is_file(follow_symlinks=False):
                    with suppress(FileNotFoundError):
                        status = file.stat()
                        files[file.name] = status.st_mtime, status.st_size
        return files

    def _read(self, name: str) -> bytes:
        descriptor = os.open(self._prefix + name, os.O_RDONLY | _BINARY)
        try:
            # A short read is the end of a regular file; were it not, the entry would be a miss.
            chunks = [os.read(descriptor, _READ_SIZE)]
            while len(chunks[-1]) == _READ_SIZE:
                chunks.append(os.read(descriptor, _READ_SIZE))
            return b"".join(chunks)
        finally:
            os.close(descriptor)

    def _write(self, key: str, suffix: str, data: bytes, modified: float | None = None) -> None:
        name = f"{key}.{self._writer}-{next(self._writes)}.tmp"
        draft = self._prefix + name
        descriptor = self._create(draft)
        try:
            try:
                _write_all(descriptor, data)
            finally:
                os.close(descriptor)
            if modified is not None:
                _set_mtime(draft, modified)
            os.replace(draft, f"{self._prefix}{key}.{suffix}")  # noqa: PTH105
        except FileNotFoundError:
            return  # another process's `clear` took the draft
        except OSError:
            self._unlink(name)
            raise

    def _create(self, path: str) -> int:
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY
        try:
            return os.open(path, flags, 0o600)
        except FileNotFoundError:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            return os.open(path, flags, 0o600)

    def _unlink(self, name: str) -> None:
        (self._folder / name).unlink(missing_ok=True)


def _write_all(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]


def _set_mtime(path: str, checked_time: float) -> None:
    """Date the file, so that eviction can order the entries without opening them."""
    if abs(checked_time - time.time()) > _CLOSE_ENOUGH:
        os.utime(path, (checked_time, checked_time))
