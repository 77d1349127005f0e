"""The overview's queries: cheap ones about every domain, and counts for those named."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, SQLColumnExpression, func, select

from crawler.db.control.workers import is_live
from crawler.db.models import (
    IS_A_DOMAIN,
    AlertRow,
    AssignmentRow,
    AttemptRow,
    DomainRow,
    DomainStateRow,
    PageRow,
    ProxyRow,
    WorkerConfigRow,
    WorkerRow,
    table_of,
)
from crawler.db.pools import default
from crawler.db.sql.statements import PAGE_DUE_AT, chunks
from crawler.politeness.verdict import ANSWERS, REFUSALS, SUCCESSES
from proxies.standing import DEFAULT_POOL, FAILURES_TO_BENCH

TRAFFIC_WINDOW = timedelta(hours=1)
_NAMES_PER_STATEMENT = 1000


class Worker(NamedTuple):
    """A live worker."""

    name: str
    crawl: str
    is_watching: bool
    started_at: datetime
    seen_at: datetime
    config_problem: str | None = None
    config_digest: str | None = None
    watchlist_digest: str | None = None


class Registration(NamedTuple):
    """A domain's row in `domains`."""

    id: int | None = None
    """None for a domain that was crawled, but is in no config and has no pool."""
    is_active: bool = True
    is_pooled: bool = False
    resumed_at: datetime | None = None


class StateReport(NamedTuple):
    """A domain's queue and gate, as a worker reported them."""

    domain: str
    crawl: str
    queued: int
    given_up: int
    delay: float
    is_halted: bool
    closed_until: datetime | None
    cause: str | None
    reason: str | None
    content_at: datetime | None
    fruitless_since: datetime | None
    updated_at: datetime | None = None


class Freshness(NamedTuple):
    """How many pages a domain has, and how up to date they are."""

    pages: int = 0
    last_checked_at: datetime | None = None
    overdue: int = 0
    broken: int = 0


class Traffic(NamedTuple):
    """The requests of the last `TRAFFIC_WINDOW`."""

    successes: int = 0
    failures: int = 0
    """Refusals and errors. A 404 or a plain 403 is an answer, and counts as neither."""
    refusals: int = 0
    avg_response_time_ms: float | None = None
    last_minute: int = 0


class PoolSize(NamedTuple):
    """How many proxies a domain has."""

    total: int = 0
    active: int = 0
    failing: int = 0


def workers(connection: Connection, now: datetime) -> list[Worker]:
    digests = (WorkerConfigRow.digest, WorkerConfigRow.watchlist_digest)
    query = (
        select(*table_of(WorkerRow).c[Worker._fields[: -len(digests)]], *digests)
        .outerjoin_from(WorkerRow, WorkerConfigRow, WorkerConfigRow.worker == WorkerRow.name)
        .where(is_live(now))
    )
    return [Worker._make(row) for row in connection.execute(query.order_by(WorkerRow.name))]


def registrations(connection: Connection) -> dict[str, Registration]:
    query = select(DomainRow.domain_name, *table_of(DomainRow).c[Registration._fields])
    rows = connection.execute(query.where(IS_A_DOMAIN)).all()
    return {name: Registration(*row) for name, *row in rows}


def reports(connection: Connection) -> list[StateReport]:
    """The latest first."""
    query = select(*table_of(DomainStateRow).c[StateReport._fields])
    rows = connection.execute(query.order_by(DomainStateRow.updated_at.desc())).all()
    return [StateReport(*row) for row in rows]


def domains_due_before(connection: Connection, cutoff: datetime) -> set[str]:
    late = select(1).where(PageRow.domain == DomainStateRow.domain, _is_due_before(cutoff))
    crawled = select(DomainStateRow.domain).where(~DomainStateRow.is_left_out)
    return set(connection.scalars(crawled.where(late.where(PageRow.is_watched).exists())))


def passes_due(connection: Connection) -> list[tuple[str, datetime]]:
    """Each domain of each watched spider. One that has not run for days has been retired."""
    query = select(DomainStateRow.domain, DomainStateRow.pass_due_at).where(
        DomainStateRow.crawl.in_(select(WorkerRow.crawl))
    )
    return [(domain, at) for domain, at in connection.execute(query) if at]


def open_alert_counts(connection: Connection) -> dict[str | None, int]:
    query = select(AlertRow.domain, func.count()).where(AlertRow.resolved_at.is_(None))
    return dict(connection.execute(query.group_by(AlertRow.domain)).all())


def freshness(
    connection: Connection, names: Sequence[str], cutoff: datetime
) -> dict[str, Freshness]:
    late = func.count().filter(_is_due_before(cutoff))
    query = select(func.count(), func.max(PageRow.checked_at), late)
    unreadable = select(func.count()).where(PageRow.broken.is_not(None), PageRow.is_watched)
    broken = {name: n for name, (n,) in _by_domain(connection, unreadable, PageRow.domain, names)}
    rows = _by_domain(connection, query, PageRow.domain, names)
    return {
        name: Freshness(pages, checked_at, overdue, broken.get(name, 0))
        for name, (pages, checked_at, overdue) in rows
    }


def traffic(connection: Connection, names: Sequence[str], now: datetime) -> dict[str, Traffic]:
    succeeded = AttemptRow.verdict.in_(SUCCESSES)
    query = select(
        func.count().filter(succeeded),
        func.count().filter(AttemptRow.verdict.not_in(ANSWERS)),
        func.count().filter(AttemptRow.verdict.in_(REFUSALS)),
        func.avg(AttemptRow.ms).filter(succeeded),
        func.count().filter(AttemptRow.at > now - timedelta(minutes=1)),
    ).where(AttemptRow.at > now - TRAFFIC_WINDOW)
    rows = _by_domain(connection, query, AttemptRow.domain, names)
    return {
        name: Traffic(good, bad, refused, None if ms is None else float(ms), last_minute)
        for name, (good, bad, refused, ms, last_minute) in rows
    }


def pool_sizes(connection: Connection, names: Sequence[str]) -> dict[str, PoolSize]:
    """Of the domains that have assignments, or use the default pool."""
    query = select(
        func.count(),
        func.count().filter(AssignmentRow.is_active & ProxyRow.is_active),
        func.count().filter(AssignmentRow.consecutive_failures >= FAILURES_TO_BENCH),
    )
    query = query.select_from(AssignmentRow).join(DomainRow).join(ProxyRow)
    rows = _by_domain(connection, query, DomainRow.domain_name, [*names, DEFAULT_POOL])
    sizes = {name: PoolSize(*counts) for name, counts in rows}
    lent = sizes.pop(DEFAULT_POOL, PoolSize())
    if borrowers := sorted(default.borrowers(connection, names)):
        copied = select(func.count()).select_from(AssignmentRow).join(DomainRow).join(ProxyRow)
        copied = copied.where(ProxyRow.is_active, default.HAS_AN_ACTIVE_ORIGINAL)
        stand_in = dict(_by_domain(connection, copied, DomainRow.domain_name, borrowers))
        for name in borrowers:
            own, (replaced,) = sizes.get(name, PoolSize()), stand_in.get(name, [0])
            sizes[name] = PoolSize(lent.total, lent.active - replaced + own.active, own.failing)
    return sizes


def _is_due_before(cutoff: datetime) -> ColumnElement[bool]:
    """The due time is slow to work out, and needed only where a claim has moved the stored one."""
    return (PageRow.next_visit_at < cutoff) | (
        PageRow.is_claimed & (cutoff.timestamp() > PAGE_DUE_AT)
    )


def _by_domain(
    connection: Connection,
    query: Select[*tuple[Any, ...]],
    domain: SQLColumnExpression[str],
    names: Sequence[str],
) -> Iterator[tuple[str, list[Any]]]:
    for chunk in chunks(names, _NAMES_PER_STATEMENT):
        some = query.where(domain.in_(chunk))
        for *values, name in connection.execute(some.add_columns(domain).group_by(domain)):
            yield name, values
