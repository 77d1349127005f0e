"""Pieces of SQL that several modules must agree on."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from sqlalchemy import (
    ColumnElement,
    Connection,
    Engine,
    Row,
    SQLColumnExpression,
    Text,
    case,
    cast,
    extract,
    func,
    select,
)

from crawler.db.models import AlertRow, AssignmentRow, InstallationRow, PageRow, ProxyRow, table_of
from crawler.db.sql.transactions import writing

AnyRow = Row[*tuple[Any, ...]]
Value = TypeVar("Value")

DATABASE_ID = select(InstallationRow.database_id)
IS_OPEN_ALERT = AlertRow.open_key.is_not(None)
PAGE_DUE_AT = extract("epoch", PageRow.checked_at) + PageRow.visit_interval
"""In Unix seconds. Not `next_visit_at`, which a claim moves on before the visit is made."""
PROXY_DETAILS = table_of(ProxyRow).c[
    "proxy_url",
    "proxy_port",
    "proxy_protocol",
    "proxy_username",
    "provider",
    "country_code",
    "price_per_gb",
    "is_rotating",
]
"""What an operator may be shown of a proxy: no password."""
_ASSIGNMENT = table_of(AssignmentRow).c
MAY_BE_USED = _ASSIGNMENT.is_active | _ASSIGNMENT.trial_at.is_not(None)
"""Of an assignment: it is active or benched, and so not disabled by an operator."""
_JUDGED = _ASSIGNMENT.success_count + _ASSIGNMENT.failure_count
REQUESTS = case((_ASSIGNMENT.request_count > _JUDGED, _ASSIGNMENT.request_count), else_=_JUDGED)
"""Of an assignment. A program that counts in plain SQL may know only successes and failures."""

# Well under SQLite's limit on the parameters of one statement.
_VALUES_PER_STATEMENT = 10_000


def chunks(values: Sequence[Value], size: int = _VALUES_PER_STATEMENT) -> Iterator[Sequence[Value]]:
    for start in range(0, len(values), size):
        yield values[start : start + size]


def json_array_of(connection: Connection, column: SQLColumnExpression[Any]) -> ColumnElement[str]:
    """An aggregate of all its values. A thread has to win the GIL back after each row it reads."""
    is_sqlite = connection.dialect.name == "sqlite"
    return cast((func.json_group_array if is_sqlite else func.json_agg)(column), Text)


def hash_of_key(*parts: object) -> str:
    """A short name for plain values, of any length."""
    return hashlib.blake2b(ascii(parts).encode(), digest_size=16).hexdigest()


def lock_name(connection: Connection, name: str) -> None:
    """Others who lock this name wait until the transaction ends. On SQLite all writers do."""
    if connection.dialect.name != "sqlite":
        connection.execute(select(func.pg_advisory_xact_lock(int(hash_of_key(name)[:15], 16))))


@contextmanager
def writing_alone(engine: Engine) -> Iterator[Connection]:
    """A transaction that others like it wait for. On SQLite they would do so anyway."""
    with writing(engine) as connection:
        connection.execute(select(InstallationRow.id).with_for_update())
        yield connection
