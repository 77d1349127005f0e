"""What every place that keeps cache entries must do, and writes as values, to be batched."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from crawler.cache.entry import CacheEntry

KEPT_BY_EVICTION = 0.9
"""A share of the cap. Eviction makes room for many writes, which then need no measuring."""


@dataclass(frozen=True, slots=True)
class Put:
    """A write that stores an entry."""

    key: str
    entry: CacheEntry


@dataclass(frozen=True, slots=True)
class Touch:
    """A write that records a revalidation, and leaves the body as it is."""

    key: str
    entry: CacheEntry


@dataclass(frozen=True, slots=True)
class Delete:
    """A write that removes an entry."""

    key: str


CacheWrite = Put | Touch | Delete


def net_effect(changes: Iterable[CacheWrite]) -> list[CacheWrite]:
    """One change per key, in the order of the keys, so that writers take their locks alike."""
    last: dict[str, CacheWrite] = {}
    for change in changes:
        match last.get(change.key), change:
            case Put(_, stored), Touch(key, entry) if entry.content_hash == stored.content_hash:
                last[key] = Put(key, entry)
            case Put() | Delete(), Touch():
                pass  # It confirms a body that is no longer there.
            case _:
                last[change.key] = change
    return [last[key] for key in sorted(last)]


@dataclass(frozen=True, slots=True)
class CacheStats:
    """How much a cache holds."""

    entries: int
    bytes: int
    oldest: datetime | None
    """When the least recently checked entry was checked."""


class Storage(Protocol):
    """A place for cache entries. Every method blocks; one thread may read while another writes."""

    def get(self, key: str) -> CacheEntry | None:
        """None when the entry is missing or damaged."""

    def apply(self, changes: Iterable[CacheWrite]) -> None: ...

    def all_keys(self) -> Iterator[str]: ...

    def stats(self) -> CacheStats: ...

    def clear(self) -> int:
        """Delete every entry, and return how many there were."""
