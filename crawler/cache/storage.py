"""What every place that keeps cache entries must do."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from crawler.cache.entry import Entry

KEPT_BY_EVICTION = 0.9
"""A share of the cap. Eviction makes room for many writes, which then need no measuring."""


@dataclass(frozen=True, slots=True)
class CacheStats:
    entries: int
    bytes: int
    oldest: datetime | None
    """When the least recently checked entry was checked."""


class Storage(Protocol):
    """Every method blocks. One thread may read while another writes."""

    def get(self, key: str) -> Entry | None:
        """None when the entry is missing or damaged."""

    def put(self, key: str, entry: Entry) -> None: ...

    def touch(self, key: str, entry: Entry) -> None:
        """Store an entry whose body and reading are as they were."""

    def delete(self, key: str) -> None: ...

    def all_keys(self) -> Iterator[str]: ...

    def stats(self) -> CacheStats: ...

    def clear(self) -> int:
        """Delete every entry, and return how many there were."""
