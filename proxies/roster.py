"""A stored pool in packed form, from which a Standing is made only when it is needed.

A member takes 40 bytes, and 88 more once it has a record. A Standing takes about 400.
"""

import math
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress, filterfalse
from typing import Any, NamedTuple

from proxies.proxy import Proxy
from proxies.standing import Standing

NEVER = 0.0
"""As a record's time."""
UNTIL_ENABLED = math.inf
"""The time of its trial, if an operator has disabled it."""
UNMEASURED = -1.0


class Record(NamedTuple):
    """What is stored of a proxy's work for one domain."""

    proxy_id: int
    last_used_at: float
    trial_at: float
    average_ms: float
    successes: int
    failures: int
    failures_in_a_row: int
    failed_trials: int
    revision: int


def _place(ids: Sequence[int], proxy_id: int) -> int | None:
    place = bisect_left(ids, proxy_id)
    return place if place < len(ids) and ids[place] == proxy_id else None


class Records:
    """One domain's records. A proxy that nothing has happened to needs none."""

    def __init__(self, columns: Sequence[Sequence[Any]] = ((),) * len(Record._fields)) -> None:
        """A column for each field of a Record, in order of proxy id."""
        kinds = ("q" if kind is int else "d" for kind in Record.__annotations__.values())
        self._columns: list[array[Any]] = list(map(array, kinds, columns))
        ids, used_at, trial_at, _, successes, *_ = columns
        inactive = list(compress(zip(ids, trial_at, strict=True), trial_at))
        self.disabled = frozenset(key for key, trial in inactive if trial == UNTIL_ENABLED)
        self.benched = [key for key, trial in inactive if trial != UNTIL_ENABLED]
        by_use = sorted(range(len(ids)), key=used_at.__getitem__)
        self.used = array("q", [ids[place] for place in by_use if used_at[place]])
        """Least recently used first."""
        self.successful = array("q", [ids[place] for place in by_use if successes[place]])
        """Likewise."""

    def get(self, proxy_id: int) -> Record | None:
        if (place := _place(self._columns[0], proxy_id)) is None:
            return None
        return Record(*(column[place] for column in self._columns))


@dataclass(slots=True)
class Members:
    """A pool's assignments as columns, in order of proxy id. All who use the pool share them."""

    ids: Sequence[int] = ()
    proxies: Sequence[Proxy] = ()
    assignment_ids: Sequence[int] = ()
    priorities: Sequence[int] = ()
    _tiers: dict[str | None, dict[int, Sequence[int]]] = field(default_factory=dict)

    def tiers(self, country: str | None) -> dict[int, Sequence[int]]:
        """Proxy ids by priority."""
        if country not in self._tiers:
            tiers = {priority: array("q") for priority in sorted(set(self.priorities))}
            for proxy, priority in zip(self.proxies, self.priorities, strict=True):
                if country is None or proxy.country_code == country:
                    tiers[priority].append(proxy.id)
            self._tiers[country] = {priority: ids for priority, ids in tiers.items() if ids}
        return self._tiers[country]


NO_RECORDS = Records()


class Roster:
    """The proxies that a domain may use now or after a trial, by id.

    `lenders` are the default pool's records, which hold where a borrower has none.
    """

    def __init__(
        self,
        members: Members,
        records: Records = NO_RECORDS,
        *,
        lenders: Records = NO_RECORDS,
        country: str | None = None,
    ) -> None:
        self._members, self._records, self._lenders = members, records, lenders
        self._country = country
        self._tiers = members.tiers(country)
        disabled = (key for key in records.disabled | lenders.disabled if self._is_disabled(key))
        left_out = sum(self._place_of(key) is not None for key in disabled)
        self._size = sum(map(len, self._tiers.values())) - left_out

    def __len__(self) -> int:
        return self._size

    def __contains__(self, proxy_id: int) -> bool:
        return self._place_of(proxy_id) is not None and not self._is_disabled(proxy_id)

    def __iter__(self) -> Iterator[int]:
        return filterfalse(self._is_disabled, chain(*self._tiers.values()))

    @property
    def priorities(self) -> Iterable[int]:
        return self._tiers.keys()

    def proxy(self, proxy_id: int) -> Proxy:
        return self._members.proxies[bisect_left(self._members.ids, proxy_id)]

    def standing(self, proxy_id: int) -> Standing:
        """A new one, of a member."""
        members, place = self._members, bisect_left(self._members.ids, proxy_id)
        standing = Standing(
            members.proxies[place], members.assignment_ids[place], members.priorities[place]
        )
        if record := self._record(proxy_id):
            standing.last_used_at = record.last_used_at or None
            standing.trial_at = record.trial_at or None
            standing.average_ms = None if record.average_ms == UNMEASURED else record.average_ms
            standing.successes, standing.failures = record.successes, record.failures
            standing.failures_in_a_row = record.failures_in_a_row
            standing.failed_trials, standing.revision = record.failed_trials, record.revision
        return standing

    def standings(self) -> Iterator[Standing]:
        return map(self.standing, self)

    def notable(self) -> Iterator[int]:
        """The benched ones, the one that was used last, and the latest that has ever worked."""
        records = self._records
        yield from filter(self.__contains__, (*records.benched, *self._lenders.benched))
        for ids in (records.used, records.successful):
            if latest := next(filter(self.__contains__, reversed(ids)), None):
                yield latest

    def queue(self, priority: int) -> Iterator[tuple[float, int]]:
        """A tier's members, least recently used first, each after its time of use."""
        tier, used = self._tiers.get(priority, ()), self._records.used
        for key in filterfalse(set(used).__contains__, tier):
            if not self._is_disabled(key):
                yield NEVER, key
        for key in used:
            record = None if _place(tier, key) is None else self._records.get(key)
            if record and record.trial_at != UNTIL_ENABLED:
                yield record.last_used_at, key

    def _record(self, proxy_id: int) -> Record | None:
        return self._records.get(proxy_id) or self._lenders.get(proxy_id)

    def _is_disabled(self, proxy_id: int) -> bool:
        return proxy_id in self._records.disabled or (
            proxy_id in self._lenders.disabled and self._records.get(proxy_id) is None
        )

    def _place_of(self, proxy_id: int) -> int | None:
        place = _place(self._members.ids, proxy_id)
        if place is None or self._country in (None, self._members.proxies[place].country_code):
            return place
        return None


NOBODY = Roster(Members())
