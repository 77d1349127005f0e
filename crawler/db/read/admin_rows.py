"""Rows as the admin API lists them. No password is read."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Engine, RowMapping, Select, func, select

from crawler.db.models import IS_A_DOMAIN, AlertRow, AssignmentRow, DomainRow, ProxyRow, table_of
from crawler.db.pools import default
from crawler.db.sql.statements import PROXY_DETAILS, REQUESTS
from crawler.db.sql.transactions import read_rows, reading
from proxies.standing import DEFAULT_POOL

_DOMAINS = select(DomainRow.id, DomainRow.domain_name, DomainRow.is_active, DomainRow.is_pooled)
_PROXIES = select(ProxyRow.id, *PROXY_DETAILS, ProxyRow.is_active)
_POOL = (
    select(
        AssignmentRow.proxy_id,
        *table_of(ProxyRow).c["proxy_url", "proxy_port", "country_code", "is_rotating"],
        (AssignmentRow.is_active & ProxyRow.is_active).label("is_active"),
        *table_of(AssignmentRow).c["priority", "success_count", "failure_count"],
        REQUESTS.label("request_count"),
        AssignmentRow.last_used_at,
        AssignmentRow.avg_response_time_ms,
    )
    .join_from(AssignmentRow, ProxyRow)
    .order_by(AssignmentRow.priority, AssignmentRow.last_used_at.nulls_first(), ProxyRow.id)
)


def domains(engine: Engine, **equal_to: Any) -> Sequence[RowMapping]:
    return _mappings(
        engine, _DOMAINS.where(IS_A_DOMAIN).filter_by(**equal_to).order_by(DomainRow.id)
    )


def proxies(engine: Engine, **equal_to: Any) -> Sequence[RowMapping]:
    return _mappings(engine, _PROXIES.filter_by(**equal_to).order_by(ProxyRow.id))


def pool(engine: Engine, domain_id: int, proxy_id: int | None = None) -> Sequence[RowMapping]:
    """By priority, and then least recent use."""
    with reading(engine) as connection:
        names = connection.scalars(select(DomainRow.domain_name).filter_by(id=domain_id)).all()
        query = _POOL.where(default.in_pool_of(connection, names[0] if names else ""))
    return _mappings(engine, query if proxy_id is None else query.where(ProxyRow.id == proxy_id))


def default_pool(engine: Engine, proxy_id: int | None = None) -> Sequence[RowMapping]:
    ids = read_rows(engine, select(DomainRow.id).filter_by(domain_name=DEFAULT_POOL))
    return pool(engine, ids[0].id, proxy_id) if ids else []


def has_default_pool(engine: Engine) -> bool:
    with reading(engine) as connection:
        return default.exists(connection)


def open_alerts_by_kind(engine: Engine) -> dict[str, int]:
    query = select(AlertRow.kind, func.count()).where(AlertRow.resolved_at.is_(None))
    return dict(read_rows(engine, query.group_by(AlertRow.kind)))


def _mappings(engine: Engine, query: Select[*tuple[Any, ...]]) -> Sequence[RowMapping]:
    return [row._mapping for row in read_rows(engine, query)]
