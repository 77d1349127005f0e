"""Carries one table's rows from one database to another, a few megabytes at a time."""

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError, StatementError

from crawler.db.sql.columns import storable
from crawler.db.sql.failures import Fault, explained, fault_of, reason_of
from crawler.errors import BadInput

_ROWS_PER_BATCH = 1000
_BYTES_PER_BATCH = 4 * 2**20
_ROWS_PER_FETCH = 50
"""From Postgres. Any row may hold a whole page."""

Row = dict[str, Any]


def copy_rows(table: sa.Table, source: sa.Connection, target: sa.Connection) -> int:
    """Returns how many texts held a NUL that was replaced, because Postgres cannot store one."""
    plain = _with_json_as_text(table)
    takes_nul, mended = target.dialect.name == "sqlite", 0
    try:
        for batch in _batches(_read(table, source)):
            mended += 0 if takes_nul else sum(map(_replace_nul, batch))
            target.execute(sa.insert(plain), batch)
    except (StatementError, ValueError, TypeError, ArithmeticError) as error:
        if fault_of(error) is not Fault.DATA:
            raise
        raise BadInput(
            f"a row of {table.name} cannot be copied ({reason_of(error)}): correct or delete it, "
            "then run this again. Nothing was copied"
        ) from None
    return mended


def count_rows(table: sa.Table, connection: sa.Connection) -> int:
    return connection.execute(sa.select(sa.func.count()).select_from(table)).scalar_one()


def _is_json(column: sa.Column[Any]) -> bool:
    return isinstance(column.type, sa.JSON)


def _with_json_as_text(table: sa.Table) -> sa.Table:
    """Parsed and written again, JSON would lose long numbers and its null would become SQL's."""
    columns = (sa.Column(c.name, sa.Text if _is_json(c) else c.type, quote=True) for c in table.c)
    return sa.Table(table.name, sa.MetaData(), *columns, quote=True)


def _read(table: sa.Table, source: sa.Connection) -> Iterator[Row]:
    query = sa.select(*(sa.cast(c, sa.Text) if _is_json(c) else c for c in table.c))
    streamed = query.execution_options(stream_results=True, max_row_buffer=_ROWS_PER_FETCH)
    names = [column.name for column in table.c]
    try:
        for row in source.execute(streamed):
            yield dict(zip(names, row, strict=True))
    # Explained here, or the target's transaction would report it as the target's error.
    except DBAPIError as error:
        raise explained(error, source.engine) from None


def _batches(rows: Iterator[Row]) -> Iterator[list[Row]]:
    batch: list[Row] = []
    size = 0
    for row in rows:
        batch.append(row)
        size += sum(len(value) for value in row.values() if isinstance(value, str | bytes))
        if len(batch) == _ROWS_PER_BATCH or size >= _BYTES_PER_BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _replace_nul(row: Row) -> int:
    mended = {name: storable(v) for name, v in row.items() if isinstance(v, str) and "\0" in v}
    row.update(mended)
    return len(mended)
