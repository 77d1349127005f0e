"""Takes the snapshot, in a fixed number of queries plus one for each domain in trouble."""

from collections.abc import Mapping, Sequence

from sqlalchemy import (
    Connection,
    Select,
    SQLColumnExpression,
    case,
    column,
    exists,
    func,
    select,
    table,
    union,
)

from crawler.config.domains import Domains
from crawler.config.schema import AlertKind, Alerts, Config
from crawler.db.control.workers import worker_runs
from crawler.db.listings.coverage import coverage_by_domain
from crawler.db.listings.schedule import outlooks
from crawler.db.models import (
    AlertRow,
    AssignmentRow,
    AttemptRow,
    ChangeRow,
    DomainRow,
    DomainStateRow,
    PageRow,
    ProxyRow,
    table_of,
)
from crawler.db.pools import default
from crawler.db.read.overview import passes_due
from crawler.db.read.removals import is_among, removed_domains
from crawler.db.sql.columns import utc
from crawler.db.sql.statements import IS_OPEN_ALERT, MAY_BE_USED, PAGE_DUE_AT, AnyRow
from crawler.monitoring.alerts.rules import (
    SLOW_CLEARS_AT,
    Closure,
    DomainFacts,
    Key,
    Member,
    PoolCount,
    PriceChange,
    RequestCounts,
    Snapshot,
)
from crawler.monitoring.overdue import Overdue
from crawler.politeness.reasons import Cause
from crawler.politeness.verdict import ANSWERS
from crawler.urls import host_and_parents
from proxies.proxy import Proxy
from proxies.standing import DEFAULT_POOL

PRICE_CHANGES_WITHIN = 86400
_UNCONFIGURED_FORGOTTEN_AFTER = 7 * 86400
_FAILED = case((AttemptRow.verdict.in_(sorted(ANSWERS)), 0), else_=1)
# Naming the domains lets a query by time use the index on domain and time.
_EVERY_DOMAIN = union(select(DomainRow.domain_name), select(DomainStateRow.domain))
_PRICE_CHANGES = table("price_changes", column("id"))
"""The view, which leaves out a price that was compared across currencies."""

Facts = Mapping[str, DomainFacts]


def take_snapshot(connection: Connection, config: Config, now: float) -> Snapshot:
    # First, so that no alert is judged by facts older than itself.
    opened = _open_alerts(connection)
    runs = worker_runs(connection)
    rows = {row.domain_name: row for row in connection.execute(select(table_of(DomainRow)))}
    states = _states(connection, config, now)
    domains = Domains(config, rows)
    removed = removed_domains(connection, domains, utc(now))
    watched = (name for name in {*rows, *states} if not is_among(name, removed, domains))
    facts = {name: DomainFacts(name) for name in sorted(watched)}
    for name, domain in facts.items():
        orders = [rows[each] for each in host_and_parents(name) if each in rows]
        _add_state(connection, domain, states.get(name), orders, opened)
        if name in rows and rows[name].is_pooled:
            domain.pool = PoolCount()
    _add_pools(connection, facts)
    _add_borrowed_pools(connection, facts)
    _add_slow_proxies(connection, facts, config.alerts)
    _add_requests(connection, facts, opened, config.alerts, now)
    crawled = {name: facts[name] for name in (*states, *config.domains) if name in facts}
    _add_pages(connection, crawled, states, config, Overdue(runs, now, config.alerts))
    for name, coverage in coverage_by_domain(connection, utc(now)).items():
        if name in facts:
            facts[name].coverage = coverage
    wants_prices = config.alerts.price_change_percent is not None
    prices = _price_changes(connection, now) if wants_prices else []
    return Snapshot(now, list(facts.values()), runs, opened, prices)


def _open_alerts(connection: Connection) -> dict[Key, float]:
    query = select(AlertRow.kind, AlertRow.subject, AlertRow.fired_at)
    rows = connection.execute(query.where(IS_OPEN_ALERT))
    known = set(AlertKind)
    return {Key(AlertKind(k), subject): at.timestamp() for k, subject, at in rows if k in known}


def _states(connection: Connection, config: Config, now: float) -> dict[str, AnyRow]:
    """Each domain's latest state. That of an unconfigured one expires, lest it alert for ever."""
    query = select(table_of(DomainStateRow)).order_by(DomainStateRow.updated_at)
    since = utc(now - _UNCONFIGURED_FORGOTTEN_AFTER)
    rows = connection.execute(query)
    return {r.domain: r for r in rows if r.domain in config.domains or r.updated_at > since}


def _add_state(
    connection: Connection,
    domain: DomainFacts,
    state: AnyRow | None,
    orders: Sequence[AnyRow],
    opened: Mapping[Key, float],
) -> None:
    pauses = (row.paused_at.timestamp() for row in orders if row.paused_at and not row.is_active)
    domain.paused_at = min(pauses, default=None)
    if state is None:
        return
    domain.queued = state.queued
    resumed_at = max((row.resumed_at.timestamp() for row in orders if row.resumed_at), default=0)
    seen_at, until = state.updated_at.timestamp(), state.closed_until
    is_lifted = state.is_halted and resumed_at > seen_at
    if state.reason and state.cause not in (Cause.OPERATOR, Cause.HOURS) and not is_lifted:
        domain.closure = Closure(
            state.is_halted, state.reason, seen_at, until and until.timestamp()
        )
    keys = (Key(kind, domain.name) for kind in (AlertKind.HALTED, AlertKind.LONG_PAUSE))
    fired_at = max(opened.get(key, 0) for key in keys)
    if fired_at > resumed_at and (state.queued or state.given_up):
        domain.has_recovered = _answers_again(connection, domain.name, fired_at)


def _answers_again(connection: Connection, domain: str, since: float) -> bool:
    latest = (
        select(_FAILED)
        .where(AttemptRow.domain == domain, AttemptRow.at > utc(since))
        .where(~AttemptRow.url.endswith("/robots.txt"))
        .order_by(AttemptRow.at.desc())
    )
    return bool(connection.scalar(latest.limit(1)) == 0)


def _add_pools(connection: Connection, facts: Facts) -> None:
    query = _pool_counts(AssignmentRow.is_active).where(ProxyRow.is_active, MAY_BE_USED)
    for name, active, rotating in connection.execute(query):
        if domain := facts.get(name):
            domain.pool = PoolCount(active, rotating)


def _add_borrowed_pools(connection: Connection, facts: Facts) -> None:
    """A borrower has rows only for the proxies that it has used."""
    lender = facts.get(DEFAULT_POOL)
    if lender is None or (lent := lender.pool) is None:
        return
    copied = _pool_counts(ProxyRow.is_active & default.HAS_AN_ACTIVE_ORIGINAL)
    for name, active, rotating in connection.execute(copied.where(AssignmentRow.is_borrowed)):
        if domain := facts.get(name):
            own, domain.lent = domain.pool or PoolCount(), lent.active
            domain.pool = PoolCount(
                own.active + lent.active - active, own.rotating + lent.rotating - rotating
            )


def _pool_counts(counted: SQLColumnExpression[bool]) -> Select[str, int, int]:
    counts = func.count().filter(counted), func.count().filter(counted, ProxyRow.is_rotating)
    pairs = select(DomainRow.domain_name, *counts).join_from(AssignmentRow, DomainRow)
    return pairs.join(ProxyRow).group_by(DomainRow.domain_name)


def _add_slow_proxies(connection: Connection, facts: Facts, limits: Alerts) -> None:
    is_slow = AssignmentRow.avg_response_time_ms > limits.slow_proxy * SLOW_CLEARS_AT * 1000
    query = (
        select(
            DomainRow.domain_name,
            ProxyRow.id,
            AssignmentRow.is_active,
            ProxyRow.proxy_url,
            ProxyRow.proxy_port,
            ProxyRow.proxy_protocol,
            AssignmentRow.avg_response_time_ms,
        )
        .join_from(AssignmentRow, DomainRow)
        .join(ProxyRow)
        .where(is_slow, ProxyRow.is_active, MAY_BE_USED)
    )
    for name, key, is_active, host, port, protocol, average in connection.execute(query):
        if domain := facts.get(name):
            address = Proxy(host, port, protocol).address
            domain.slow_proxies.append(Member(key, address, is_active, average))


def _add_requests(
    connection: Connection, facts: Facts, opened: Mapping[Key, float], limits: Alerts, now: float
) -> None:
    since = utc(now - limits.failure_window)
    query = (
        select(AttemptRow.domain, func.count(), func.sum(_FAILED))
        .where(AttemptRow.domain.in_(_EVERY_DOMAIN), AttemptRow.at > since)
        .group_by(AttemptRow.domain)
    )
    recent = {
        name: RequestCounts(count, failed) for name, count, failed in connection.execute(query)
    }
    for name, domain in facts.items():
        domain.recent = recent.get(name, domain.recent)
        if domain.recent.requests < limits.min_requests and Key(AlertKind.FAILURES, name) in opened:
            latest = select(_FAILED).where(AttemptRow.domain == name).order_by(AttemptRow.at.desc())
            failed = connection.scalars(latest.limit(limits.min_requests)).all()
            domain.recent = RequestCounts(len(failed), sum(failed))


def _add_pages(
    connection: Connection,
    facts: Facts,
    states: Mapping[str, AnyRow],
    config: Config,
    overdue: Overdue,
) -> None:
    example = func.max(PageRow.broken + " at " + func.substr(PageRow.url, 1, 200))
    query = select(PageRow.domain, func.min(PAGE_DUE_AT), func.count(PageRow.broken), example)
    domains = Domains(config)
    due = [(name, at.timestamp()) for name, at in passes_due(connection)]
    due += [
        (name, outlook.oldest_visit + domains.least_interval(name))
        for name, outlook in outlooks(connection).items()
        if outlook.oldest_visit
    ]
    query = query.where(
        PageRow.is_watched, ~PageRow.is_only_listed
    )  # Coverage speaks for listed ones.
    for name, first_due_at, broken, reason in connection.execute(query.group_by(PageRow.domain)):
        if domain := facts.get(name):
            domain.broken, domain.broken_reason = broken, reason
            if first_due_at:
                due.append((name, float(first_due_at)))
    for name, at in sorted(due, reverse=True):  # A domain's earliest comes last.
        if name in facts and overdue.applies_to(domains.options(name), states.get(name)):
            facts[name].first_due_at = at


def _price_changes(connection: Connection, now: float) -> list[PriceChange]:
    """Recent price changes, chosen by time: on Postgres, ids do not become visible in order."""
    query = select(*table_of(ChangeRow).c[PriceChange._fields]).where(
        ChangeRow.domain.in_(_EVERY_DOMAIN),
        ChangeRow.at > utc(now - PRICE_CHANGES_WITHIN),
        exists().where(_PRICE_CHANGES.c.id == ChangeRow.id),
    )
    return [PriceChange(*row) for row in connection.execute(query.order_by(ChangeRow.id))]
