"""Pieces of SQL that several modules must agree on."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from sqlalchemy import Connection, Row, extract, select

from crawler.db.models import InstallationRow, PageRow

AnyRow = Row[*tuple[Any, ...]]
Value = TypeVar("Value")

PAGE_DUE_AT = extract("epoch", PageRow.checked_at) + PageRow.visit_interval
"""In Unix seconds. Not `next_visit_at`, which a claim moves on before the visit is made."""

# Well under SQLite's limit on the parameters of one statement.
_VALUES_PER_STATEMENT = 10_000


def chunks(values: Sequence[Value], size: int = _VALUES_PER_STATEMENT) -> Iterator[Sequence[Value]]:
    for start in range(0, len(values), size):
        yield values[start : start + size]


def lock_installation(connection: Connection) -> None:
    """On Postgres, makes other callers wait for this transaction. SQLite does so anyway."""
    connection.execute(select(InstallationRow.id).with_for_update())
