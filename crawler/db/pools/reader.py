"""Reads pools for those who pick from them: which there are, and then each when it is needed."""

import json
from array import array
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import compress
from typing import Any
from weakref import WeakValueDictionary

from sqlalchemy import ColumnElement, Connection, Engine, SQLColumnExpression, func, select, true

from crawler.db.models import AssignmentRow, DomainRow, InstallationRow, ProxyRow
from crawler.db.pools import default, steps
from crawler.db.sql.statements import chunks, json_array_of
from crawler.db.sql.transactions import snapshot
from crawler.urls import host_and_parents
from proxies.proxy import Proxy
from proxies.roster import (
    NEVER,
    NO_RECORDS,
    NOBODY,
    UNMEASURED,
    UNTIL_ENABLED,
    Members,
    Records,
    Roster,
)
from proxies.standing import DEFAULT_POOL

READ_AHEAD_UP_TO = 50_000
"""Assignments in all. So few are quick to read, and then no domain waits for its pool."""
_POOLS_PER_STATEMENT = 100
_EPOCH = datetime.fromisoformat("1970-01-01")
_COUNTS = (
    AssignmentRow.success_count,
    AssignmentRow.failure_count,
    AssignmentRow.consecutive_failures,
    AssignmentRow.failed_trials,
    AssignmentRow.revision,
)
_RECORD = (
    AssignmentRow.proxy_id,
    AssignmentRow.is_active,
    AssignmentRow.last_used_at,
    AssignmentRow.trial_at,
    AssignmentRow.avg_response_time_ms,
    *_COUNTS,
)
_HAS_A_RECORD = (
    AssignmentRow.is_borrowed
    | ~AssignmentRow.is_active
    | AssignmentRow.last_used_at.is_not(None)
    | AssignmentRow.avg_response_time_ms.is_not(None)
    | (sum(_COUNTS[1:], start=_COUNTS[0] + 0) != 0)
)
_MEMBER = (AssignmentRow.proxy_id, AssignmentRow.id, AssignmentRow.priority)

Version = tuple[tuple[int, int] | None, ...]


@dataclass(frozen=True, slots=True)
class PoolIndex:
    """Which pools there are, and nothing of what they hold."""

    revision: int | None = None
    domains: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    """The id and the `pool_revision` of each row of `domains`."""
    pooled: Collection[str] = ()
    direct: Collection[str] = ()
    """The domains that do without the default pool."""

    def owner(self, domain: str) -> str | None:
        """Whose pool it uses: its own, a parent's or the default one. None if it goes direct."""
        own = next((name for name in host_and_parents(domain) if name in self.pooled), None)
        return own or (DEFAULT_POOL if default.borrows(domain, self.pooled, self.direct) else None)

    def sources(self, domain: str) -> list[str]:
        """Whose assignments make up its pool. A borrower keeps its records in its own."""
        owner = self.owner(domain)
        if owner == DEFAULT_POOL and domain != owner and domain in self.domains:
            return [DEFAULT_POOL, domain]
        return [owner] if owner else []

    def version(self, name: str) -> Version:
        """It changes when an operator may have changed that domain's assignments."""
        return self.domains.get(name), self.domains.get(self.owner(name) or "")


@dataclass(frozen=True, slots=True)
class Assignments:
    """One domain's rows in `domain_proxies`."""

    members: Members
    records: Records


@dataclass(frozen=True, slots=True)
class StoredPools:
    """The index, and the assignments that have been read so far, as of one revision."""

    index: PoolIndex = PoolIndex()
    loaded: Mapping[str, Assignments] = field(default_factory=dict)

    def lacks(self, domain: str) -> list[str]:
        return [name for name in self.index.sources(domain) if name not in self.loaded]

    def roster(self, domain: str, country: str | None = None) -> Roster:
        """Its pool, which must have been read."""
        match [self.loaded[name] for name in self.index.sources(domain)]:
            case [lent, own]:
                return Roster(lent.members, own.records, lenders=lent.records, country=country)
            case [own]:
                return Roster(own.members, own.records, country=country)
        return NOBODY


class PoolReader:
    """Blocks, and serves one thread at a time. Each proxy is held once, whatever pools it is in."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._held = WeakValueDictionary[int, Proxy]()
        self._current: dict[int, Proxy | None] = {}
        """Those read since the last change. None for one that is disabled everywhere."""

    def read(self, before: StoredPools, wanted: Collection[str] | None) -> StoredPools:
        """Adds the wanted domains' assignments, or else all, and renews those that have changed."""
        with snapshot(self._engine) as connection:
            index, loaded = before.index, dict(before.loaded)
            revision = connection.execute(select(InstallationRow.pools_revision)).scalar_one()
            if revision != index.revision:
                self._current, index = {}, read_index(connection)
                steps.check_secret_key(connection)
                for name in before.loaded:
                    if index.version(name) != before.index.version(name):
                        del loaded[name]
                if _are_few(connection):
                    wanted = None
            names = set(index.domains if wanted is None else (*wanted, *before.loaded))
            names = (names & index.domains.keys()) - loaded.keys()
            if not names and index is before.index:
                return before
            ids = {index.domains[name][0]: name for name in names}
            for some in chunks(sorted(ids), _POOLS_PER_STATEMENT):
                loaded |= {ids[key]: each for key, each in self.assignments(connection, some)}
        return StoredPools(index, loaded)

    def assignments(
        self, connection: Connection, domain_ids: Sequence[int], *, with_copies: bool = False
    ) -> Iterator[tuple[int, Assignments]]:
        """By domain id. A borrower's copies are records, and members only `with_copies`."""
        is_member = true() if with_copies else ~AssignmentRow.is_borrowed
        own = _columns(connection, domain_ids, _MEMBER, is_member)
        members = {key: self._members(connection, columns) for key, columns in own}
        records = {
            key: _records(columns)
            for key, columns in _columns(connection, domain_ids, _RECORD, _HAS_A_RECORD)
        }
        for key in domain_ids:
            yield key, Assignments(members.get(key, Members()), records.get(key, NO_RECORDS))

    def _members(self, connection: Connection, columns: list[list[int]]) -> Members:
        proxy_ids, assignment_ids, priorities = columns
        for some in chunks(sorted(set(proxy_ids).difference(self._current))):
            read = steps.stored_proxies(connection, ProxyRow.is_active, ProxyRow.id.in_(some))
            self._current |= dict.fromkeys(some)
            self._current |= {key: self._once(proxy) for key, proxy in read.items()}
        proxies = list(map(self._current.__getitem__, proxy_ids))
        members = Members(
            ids=array("q", compress(proxy_ids, proxies)),
            proxies=list(filter(None, proxies)),
            assignment_ids=array("q", compress(assignment_ids, proxies)),
            priorities=array("q", compress(priorities, proxies)),
        )
        members.tiers(None)  # Now, and so not on the event loop.
        return members

    def _once(self, proxy: Proxy) -> Proxy:
        held = self._held.get(proxy.id)
        if held is None or _with_details(held) != _with_details(proxy):
            held = self._held[proxy.id] = proxy
        return held


def read_index(connection: Connection) -> PoolIndex:
    rows = connection.execute(select(DomainRow.domain_name, DomainRow.id, DomainRow.pool_revision))
    return PoolIndex(
        domains={name: (key, revision) for name, key, revision in rows},
        revision=connection.scalar(select(InstallationRow.pools_revision)),
        pooled=default.pooled_domains(connection),
        direct=default.direct_domains(connection),
    )


def read_all_pools(engine: Engine) -> StoredPools:
    return PoolReader(engine).read(StoredPools(), None)


def _are_few(connection: Connection) -> bool:
    first = select(AssignmentRow.id).limit(READ_AHEAD_UP_TO + 1).subquery()
    return (connection.scalar(select(func.count()).select_from(first)) or 0) <= READ_AHEAD_UP_TO


def _columns(
    connection: Connection,
    domain_ids: Sequence[int],
    columns: Sequence[SQLColumnExpression[Any]],
    condition: ColumnElement[bool],
) -> Iterator[tuple[int, list[list[Any]]]]:
    query = (
        select(AssignmentRow.domain_id, *(json_array_of(connection, each) for each in columns))
        .where(AssignmentRow.domain_id.in_(domain_ids), condition)
        .group_by(AssignmentRow.domain_id)
    )
    for key, *arrays in connection.execute(query):
        yield key, _in_order(list(map(json.loads, arrays)))


def _in_order(columns: list[list[Any]]) -> list[list[Any]]:
    """Of the first column. An aggregate promises none, but mostly has it."""
    first = columns[0]
    if first == sorted(first):
        return columns
    places = sorted(range(len(first)), key=first.__getitem__)
    return [[column[place] for place in places] for column in columns]


def _records(columns: list[list[Any]]) -> Records:
    ids, are_active, used_at, trial_at, averages, *counts = columns
    trials = [
        NEVER if is_active else _seconds(at) if at else UNTIL_ENABLED
        for is_active, at in zip(are_active, trial_at, strict=True)
    ]
    uses = [_seconds(at) if at else NEVER for at in used_at]
    return Records(
        [ids, uses, trials, [UNMEASURED if ms is None else ms for ms in averages], *counts]
    )


def _seconds(text: str) -> float:
    """SQLite stores UTC, and no zone."""
    time = datetime.fromisoformat(text)
    return time.timestamp() if time.tzinfo else (time - _EPOCH).total_seconds()


def _with_details(proxy: Proxy) -> tuple[object, ...]:
    return proxy, proxy.provider, proxy.country_code, proxy.is_rotating
