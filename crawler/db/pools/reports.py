"""What an operator reads about pools. None of it needs or holds a password."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlalchemy import Engine, func, select

from crawler.db.models import IS_A_DOMAIN, AssignmentRow, AttemptRow, DomainRow, ProxyRow, table_of
from crawler.db.pools import default
from crawler.db.pools.logins import HAS_PASSWORD, shown_login
from crawler.db.pools.names import known_domain_ids, pool_names
from crawler.db.sql.statements import PROXY_DETAILS, REQUESTS, AnyRow
from crawler.db.sql.transactions import read_rows, reading
from proxies.proxy import Proxy
from proxies.standing import DEFAULT_POOL

BYTES_PER_GB = 10**9
_HOUR = timedelta(hours=1)
_PROXIES = select(ProxyRow.id, *PROXY_DETAILS, HAS_PASSWORD).order_by(ProxyRow.id)
_ENTRIES = (
    select(
        ProxyRow.id.label("key"),
        ProxyRow.is_active.label("proxy_is_active"),
        *PROXY_DETAILS,
        HAS_PASSWORD,
        REQUESTS.label("requests"),
        table_of(AssignmentRow),
        DomainRow.domain_name,
    )
    .select_from(ProxyRow)
    .outerjoin(AssignmentRow, AssignmentRow.proxy_id == ProxyRow.id)
    .outerjoin(DomainRow, DomainRow.id == AssignmentRow.domain_id)
    .order_by(DomainRow.domain_name.nulls_last(), AssignmentRow.priority, ProxyRow.id)
)
_SUMS_OF_COPIES = (
    select(
        AssignmentRow.proxy_id,
        func.sum(REQUESTS).label("requests"),
        func.sum(AssignmentRow.success_count).label("successes"),
        func.sum(AssignmentRow.failure_count).label("failures"),
        func.sum(AssignmentRow.bytes_transferred).label("bytes"),
        func.avg(AssignmentRow.avg_response_time_ms).label("ms"),
        func.max(AssignmentRow.last_used_at).label("last_used_at"),
    )
    .where(AssignmentRow.is_borrowed)
    .group_by(AssignmentRow.proxy_id)
)


@dataclass(frozen=True, slots=True)
class ShownProxy:
    """A stored proxy, whatever pools it is in."""

    id: int
    proxy: str
    login: str | None
    provider: str | None
    country_code: str | None
    price_per_gb: float | None
    is_rotating: bool


@dataclass(frozen=True, slots=True)
class PoolEntry:
    """A proxy in one domain's pool, or with no domain, a proxy in no pool."""

    id: int
    proxy: str
    username: str | None
    login: str | None
    """`username` without what may be a key, for screens."""
    provider: str | None
    country_code: str | None
    domain: str | None
    priority: int | None
    state: str
    """active, benched (until `trial_at`), disabled (by an operator) or unassigned."""
    reason: str | None
    trial_at: datetime | None
    request_count: int
    success_count: int
    failure_count: int
    """Those blamed on the proxy. A site's 429 or 5xx is neither this nor a success."""
    success_rate: float | None
    consecutive_failures: int
    avg_response_time_ms: float | None
    last_used_at: datetime | None
    bytes: int
    price_per_gb: float | None
    cost: float | None
    is_rotating: bool = False
    is_default: bool = False
    """It is in the default pool, whether listed there or with a domain that uses that."""


def list_proxies(engine: Engine, domains: Sequence[str] = ()) -> list[PoolEntry]:
    with reading(engine) as connection:
        if not domains:
            return [_entry(row) for row in connection.execute(_ENTRIES)]
        names = pool_names(domains)
        known_domain_ids(connection, names - default.borrowers(connection, names))
        entries = [
            replace(_entry(row), domain=name)
            for name in names
            for row in connection.execute(_ENTRIES.where(default.in_pool_of(connection, name)))
        ]
    return sorted(entries, key=lambda entry: (entry.domain, entry.priority, entry.id))


def with_default_totals(engine: Engine, entries: Sequence[PoolEntry]) -> list[PoolEntry]:
    """Those of the default pool count nothing themselves, and get the sums of its borrowers."""
    sums = {row.proxy_id: row for row in read_rows(engine, _SUMS_OF_COPIES)}
    return [
        _summed(each, sums[each.id]) if each.domain == DEFAULT_POOL and each.id in sums else each
        for each in entries
    ]


def shown_proxies(engine: Engine) -> dict[int, ShownProxy]:
    return {row.id: _shown(row) for row in read_rows(engine, _PROXIES)}


def assignable_proxies(engine: Engine, pool: str, limit: int) -> list[ShownProxy]:
    domain_id = select(DomainRow.id).filter_by(domain_name=pool).scalar_subquery()
    assigned = select(AssignmentRow.proxy_id).filter_by(domain_id=domain_id, is_borrowed=False)
    query = _PROXIES.where(ProxyRow.is_active, ProxyRow.id.not_in(assigned))
    return [_shown(row) for row in read_rows(engine, query.limit(limit))]


def uses_default_pool(engine: Engine, domain: str) -> bool:
    with reading(engine) as connection:
        return bool(default.borrowers(connection, [domain]))


def success_rate(successes: int, requests: int | None) -> float | None:
    """In percent, and 100 only if every request succeeded."""
    if not requests:
        return None
    return 100.0 if successes == requests else min(round(100 * successes / requests, 2), 99.99)


def cost_of(traffic: int, price_per_gb: float | None) -> float | None:
    return None if price_per_gb is None else round(traffic * price_per_gb / BYTES_PER_GB, 6)


def emptied_pools(engine: Engine) -> list[str]:
    """Domains that have no proxy left, and may not go direct."""
    has_proxies = select(1).where(AssignmentRow.domain_id == DomainRow.id).exists()
    emptied = select(DomainRow.domain_name).where(DomainRow.is_pooled, ~has_proxies)
    return sorted(name for (name,) in read_rows(engine, emptied))


def domains_by_activity(engine: Engine) -> dict[str, bool]:
    query = select(DomainRow.domain_name, DomainRow.is_active).where(IS_A_DOMAIN)
    return dict(read_rows(engine, query))


def busiest_hour(engine: Engine, domain: str, since: datetime) -> int:
    """The most requests that any sixty minutes held."""
    times = select(AttemptRow.at).where(AttemptRow.domain == domain, AttemptRow.at >= since)
    window: deque[datetime] = deque()
    most = 0
    with reading(engine) as connection:
        for at in connection.scalars(
            times.order_by(AttemptRow.at).execution_options(yield_per=5000)
        ):
            window.append(at)
            while at - window[0] >= _HOUR:
                window.popleft()
            most = max(most, len(window))
    return most


def _shown(row: AnyRow) -> ShownProxy:
    return ShownProxy(
        id=row.id,
        proxy=Proxy(row.proxy_url, row.proxy_port, row.proxy_protocol).address,
        login=shown_login(row),
        provider=row.provider,
        country_code=row.country_code,
        price_per_gb=row.price_per_gb,
        is_rotating=row.is_rotating,
    )


def _entry(row: AnyRow) -> PoolEntry:
    traffic, price = row.bytes_transferred or 0, row.price_per_gb
    return PoolEntry(
        id=row.key,
        proxy=Proxy(row.proxy_url, row.proxy_port, row.proxy_protocol).address,
        username=row.proxy_username,
        login=shown_login(row),
        provider=row.provider,
        country_code=row.country_code,
        domain=row.domain_name,
        priority=row.priority,
        state=_state(row),
        reason=row.disabled_reason if row.proxy_is_active else "disabled everywhere by an operator",
        trial_at=row.trial_at,
        request_count=row.requests or 0,
        success_count=row.success_count or 0,
        failure_count=row.failure_count or 0,
        success_rate=success_rate(row.success_count, row.requests),
        consecutive_failures=row.consecutive_failures or 0,
        avg_response_time_ms=row.avg_response_time_ms,
        last_used_at=row.last_used_at,
        bytes=traffic,
        price_per_gb=price,
        cost=cost_of(traffic, price),
        is_rotating=row.is_rotating,
        is_default=bool(row.is_borrowed) or row.domain_name == DEFAULT_POOL,
    )


def _summed(entry: PoolEntry, sums: AnyRow) -> PoolEntry:
    requests, successes, traffic = int(sums.requests), int(sums.successes), int(sums.bytes)
    return replace(
        entry,
        request_count=requests,
        success_count=successes,
        failure_count=int(sums.failures),
        success_rate=success_rate(successes, requests),
        avg_response_time_ms=sums.ms,
        last_used_at=sums.last_used_at,
        bytes=traffic,
        cost=cost_of(traffic, entry.price_per_gb),
    )


def _state(row: AnyRow) -> str:
    if not row.proxy_is_active:
        return "disabled"
    if row.domain_name is None:
        return "unassigned"
    return "active" if row.is_active else "benched" if row.trial_at else "disabled"
