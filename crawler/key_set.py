from array import array
from bisect import bisect_left
from collections.abc import Iterable
from itertools import chain

_FEWEST_TO_MERGE = 16
_MERGE_AT_ONE_IN = 8


class KeySet:
    """A set of 64-bit keys in about 20 bytes each. Python's own takes five times that."""

    __slots__ = ("_recent", "_sorted")

    def __init__(self, keys: Iterable[int] = ()) -> None:
        self._sorted = array("q", sorted(keys))
        self._recent: set[int] = set()

    def __contains__(self, key: int) -> bool:
        position = bisect_left(self._sorted, key)
        is_sorted_in = position < len(self._sorted) and self._sorted[position] == key
        return is_sorted_in or key in self._recent

    def add(self, key: int) -> None:
        if key not in self:
            self._recent.add(key)
            if len(self._recent) > _FEWEST_TO_MERGE + len(self._sorted) // _MERGE_AT_ONE_IN:
                self._sorted = array("q", sorted(chain(self._sorted, self._recent)))
                self._recent = set()
