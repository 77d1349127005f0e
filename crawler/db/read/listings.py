"""Rows as the admin API lists them. No password is read."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Engine, RowMapping, Select, func, select

from crawler.db.models import AlertRow, AssignmentRow, DomainRow, ProxyRow, table_of
from crawler.db.sql.statements import PROXY_DETAILS
from crawler.db.sql.transactions import read_rows

_DOMAINS = select(DomainRow.id, DomainRow.domain_name, DomainRow.is_active, DomainRow.is_pooled)
_PROXIES = select(ProxyRow.id, *PROXY_DETAILS, ProxyRow.is_active)
_POOL = (
    select(
        AssignmentRow.proxy_id,
        *table_of(ProxyRow).c["proxy_url", "proxy_port", "country_code", "is_rotating"],
        (AssignmentRow.is_active & ProxyRow.is_active).label("is_active"),
        *table_of(AssignmentRow).c["priority", "success_count", "failure_count"],
        AssignmentRow.last_used_at,
        AssignmentRow.avg_response_time_ms,
    )
    .join_from(AssignmentRow, ProxyRow)
    .order_by(AssignmentRow.priority, AssignmentRow.last_used_at.nulls_first(), ProxyRow.id)
)


def domains(engine: Engine, **equal_to: Any) -> Sequence[RowMapping]:
    return _mappings(engine, _DOMAINS.filter_by(**equal_to).order_by(DomainRow.id))


def proxies(engine: Engine, **equal_to: Any) -> Sequence[RowMapping]:
    return _mappings(engine, _PROXIES.filter_by(**equal_to).order_by(ProxyRow.id))


def pool(engine: Engine, domain_id: int, proxy_id: int | None = None) -> Sequence[RowMapping]:
    """By priority, and then least recent use."""
    query = _POOL.where(AssignmentRow.domain_id == domain_id)
    return _mappings(engine, query if proxy_id is None else query.where(ProxyRow.id == proxy_id))


def open_alerts_by_kind(engine: Engine) -> dict[str, int]:
    query = select(AlertRow.kind, func.count()).where(AlertRow.resolved_at.is_(None))
    return dict(read_rows(engine, query.group_by(AlertRow.kind)))


def _mappings(engine: Engine, query: Select[*tuple[Any, ...]]) -> Sequence[RowMapping]:
    return [row._mapping for row in read_rows(engine, query)]
