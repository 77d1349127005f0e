from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Engine, bindparam, delete, func, select, update

from crawler.cache import storage
from crawler.cache.entry import CacheEntry, entry_from, metadata_of
from crawler.db.models import CacheRow, table_of
from crawler.db.sql.columns import utc
from crawler.db.sql.transactions import read_rows, read_value, reading, upsert_into, writing
from crawler.zstd import zstd

# A share of the cap, and small because each worker counts only its own writes.
_WRITTEN_BETWEEN_MEASUREMENTS = 0.02
_EVICTED_AT_ONCE = 1000
_LISTED_AT_ONCE = 1000
# A crash may cost the last writes; a frozen worker may not hold up the others.
_POSTGRES_SETTINGS = (
    "SET LOCAL synchronous_commit = off; SET LOCAL lock_timeout = '5s'; "
    "SET LOCAL idle_in_transaction_session_timeout = '60s'"
)

_TABLE = table_of(CacheRow)
_ROW = _TABLE.c
_KEYS = _ROW.key.in_(bindparam("keys", expanding=True))
_GET = select(_ROW.key, _ROW.details, _ROW.body, _ROW.reading).where(_KEYS)
_DELETE = delete(_TABLE).where(_KEYS)
_TOUCH = (
    update(_TABLE)
    .where(_ROW.key == bindparam("of_key"), _ROW.content_hash == bindparam("of_hash"))
    .values(size=_ROW.size - func.length(_ROW.details) + bindparam("details_size"))
)
_USED = func.coalesce(func.sum(_ROW.size), 0)
_OLDEST = select(_ROW.key, _ROW.size).order_by(_ROW.checked_at).limit(_EVICTED_AT_ONCE)


class DatabaseStorage:
    """A cache in the table `cache_entries`, where every worker can revalidate every page.

    Every method raises TreadlightError when the database cannot be used.
    """

    def __init__(self, engine: Engine, max_bytes: int) -> None:
        self._engine = engine
        self._on_postgres = engine.dialect.name == "postgresql"
        # A lookup is one statement, so it can do without the round trips of a transaction.
        self._for_lookups = (
            engine.execution_options(isolation_level="AUTOCOMMIT") if self._on_postgres else engine
        )
        self._max_bytes = max_bytes
        self._kept_bytes = max_bytes * storage.KEPT_BY_EVICTION
        self._bytes_until_measurement = 0.0
        self._upsert = upsert_into(_TABLE, engine.dialect.name)

    def get(self, key: str) -> CacheEntry | None:
        return self.get_many([key]).get(key)

    def get_many(self, keys: Collection[str]) -> dict[str, CacheEntry]:
        """The entries under these keys, in one query. Missing and damaged ones are left out."""
        with reading(self._for_lookups) as connection:
            rows = connection.execute(_GET, {"keys": list(keys)}).all()
        return {key: entry for key, *stored in rows if (entry := _unpacked(key, *stored))}

    def apply(self, changes: Iterable[storage.CacheWrite]) -> None:
        """Write the changes in one transaction."""
        puts, touches, deletes = [], [], []
        for change in storage.net_effect(changes):
            if isinstance(change, storage.Touch):
                touches.append(_revalidation(change))
            elif (
                isinstance(change, storage.Put)
                and (row := _packed(change))["size"] <= self._kept_bytes
            ):
                puts.append(row)
            else:
                deletes.append(change.key)
        with self._transaction() as connection:
            if puts:
                connection.execute(self._upsert, puts)
            if touches:
                connection.execute(_TOUCH, touches)
            if deletes:
                connection.execute(_DELETE, {"keys": deletes})
        self._bytes_until_measurement -= sum(row["size"] for row in puts)
        if self._bytes_until_measurement < 0:
            self._make_room()

    def all_keys(self) -> Iterator[str]:
        following, last = select(_ROW.key).order_by(_ROW.key).limit(_LISTED_AT_ONCE), ""
        while rows := read_rows(self._engine, following.where(_ROW.key > last)):
            yield from (row.key for row in rows)
            last = rows[-1].key

    def stats(self) -> storage.CacheStats:
        figures = select(func.count(), _USED, func.min(_ROW.checked_at))
        [(entries, used, oldest)] = read_rows(self._engine, figures)
        return storage.CacheStats(entries, int(used), oldest)

    def clear(self) -> int:
        with self._transaction() as connection:
            return connection.execute(delete(_TABLE)).rowcount

    def _make_room(self) -> None:
        used = int(read_value(self._engine, select(_USED)) or 0)
        while used > self._kept_bytes and (freed := self._evict(used - self._kept_bytes)):
            used -= freed
        self._bytes_until_measurement = self._max_bytes * _WRITTEN_BETWEEN_MEASUREMENTS

    def _evict(self, wanted: float) -> int:
        """Returns the bytes freed. Workers that evict at once choose the same entries."""
        keys, freed = [], 0
        with self._transaction() as connection:
            for key, size in connection.execute(_OLDEST).all():
                if freed < wanted:
                    keys.append(key)
                    freed += size
            connection.execute(_DELETE, {"keys": keys})
        return freed

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        with writing(self._engine) as connection:
            if self._on_postgres:
                connection.exec_driver_sql(_POSTGRES_SETTINGS)
            yield connection


def _packed(put: storage.Put) -> dict[str, Any]:
    details, body = _details(put), zstd.compress(put.entry.body, level=1)
    return {
        "key": put.key,
        "checked_at": utc(put.entry.checked_time),
        "content_hash": put.entry.content_hash,
        "size": len(details) + len(body) + len(put.entry.reading or b""),
        "details": details,
        "body": body,
        "reading": put.entry.reading,
    }


def _revalidation(touch: storage.Touch) -> dict[str, Any]:
    details = _details(touch)
    return {
        "of_key": touch.key,
        "of_hash": touch.entry.content_hash,
        "checked_at": utc(touch.entry.checked_time),
        "details": details,
        "details_size": len(details),
    }


def _details(change: storage.Put | storage.Touch) -> bytes:
    return metadata_of(change.key, replace(change.entry, reading=None))


def _unpacked(key: str, details: bytes, body: bytes, reading: bytes | None) -> CacheEntry | None:
    try:
        entry = entry_from(key, details, zstd.decompress(body))
    except zstd.ZstdError:
        return None
    return entry and replace(entry, reading=reading)
