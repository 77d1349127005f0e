"""Updates many rows, each with values of its own."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Table, bindparam, update

from crawler.db.sql.statements import chunks

_ROWS_PER_STATEMENT = 500

Row = Mapping[str, Any]


def changes_in(new: Row, old: Row) -> dict[str, Any]:
    return {name: value for name, value in new.items() if name not in old or old[name] != value}


def update_rows(
    connection: Connection, table: Table, key: str, changes: Iterable[tuple[object, Row]]
) -> None:
    """Each change is a value of the column `key`, and the columns to set where it matches."""
    by_columns: dict[tuple[str, ...], list[Sequence[Any]]] = defaultdict(list)
    for which, changed in changes:
        if changed:
            by_columns[key, *changed].append((which, *changed.values()))
    run = _in_one_statement if connection.dialect.name == "sqlite" else _in_one_round_trip
    for columns, rows in by_columns.items():
        for some in chunks(rows, _ROWS_PER_STATEMENT):
            run(connection, table, columns, some)


def _in_one_round_trip(
    connection: Connection, table: Table, columns: tuple[str, ...], rows: Sequence[Sequence[Any]]
) -> None:
    statement = update(table).where(table.c[columns[0]] == bindparam("which"))
    names = ("which", *columns[1:])
    connection.execute(statement, [dict(zip(names, row, strict=True)) for row in rows])


def _in_one_statement(
    connection: Connection, table: Table, columns: tuple[str, ...], rows: Sequence[Sequence[Any]]
) -> None:
    """SQLite's driver would run one for each row, and queue for the GIL again after each."""
    dialect = connection.dialect
    types = (table.c[name].type.dialect_impl(dialect) for name in columns)
    adapters = [kind.bind_processor(dialect) for kind in types]
    settings = ", ".join(f'"{name}" = column{n}' for n, name in enumerate(columns[1:], 2))
    places = ", ".join([f"({', '.join('?' * len(columns))})"] * len(rows))
    connection.exec_driver_sql(
        f'UPDATE {table.name} SET {settings} FROM (VALUES {places}) WHERE "{columns[0]}" = column1',
        tuple(
            adapt(value) if adapt else value
            for row in rows
            for adapt, value in zip(adapters, row, strict=True)
        ),
    )
