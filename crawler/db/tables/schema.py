"""Makes an item table and adds its new columns. `item_tables` lists what has been made."""

import logging
from dataclasses import replace

from sqlalchemy import Connection, Engine, column, func, inspect, select, table
from sqlalchemy.schema import CreateColumn

from crawler.db.models import Base, ItemTableRow, table_of
from crawler.db.sql.statements import lock_name
from crawler.db.sql.transactions import reading, upsert_into, writing
from crawler.db.tables.layout import OWN_COLUMNS, Column, Layout, refuse, same_name
from crawler.db.tables.types import TYPES

logger = logging.getLogger(__name__)

_ITEM_TABLES = table_of(ItemTableRow)
_OWN_NAMES = (*Base.metadata.tables, "latest_prices", "price_changes", "warc")
_OWN_PREFIXES = ("treadlight_", "ix_", "pk_", "uq_", "unique_", "sqlite_", "pg_")
_LOCK_PATIENCE = "30s"
"""While ALTER TABLE waits for somebody's open transaction, all other readers wait for it."""


def check_name(name: str) -> None:
    if name in _OWN_NAMES or name.startswith(_OWN_PREFIXES):
        refuse(name, "treadlight or the database keeps that name for itself; choose another")


def stored_layouts(engine: Engine) -> dict[str, Layout]:
    with reading(engine) as connection:
        return layouts_in(connection)


def layouts_in(connection: Connection) -> dict[str, Layout]:
    names = connection.scalars(select(ItemTableRow.name).order_by(ItemTableRow.name)).all()
    return {name: found for name in names if (found := _stored(connection, name))}


def prepare(engine: Engine, wanted: Layout, now: float) -> Layout:
    """Make the table fit, or raise BadInput. Returns `wanted`, with when each column was added."""
    check_name(wanted.name)
    with writing(engine) as connection:
        if engine.dialect.name != "sqlite":
            connection.exec_driver_sql(f"SET LOCAL lock_timeout = '{_LOCK_PATIENCE}'")
        lock_name(connection, f"layout {wanted.name}")
        stored = _stored(connection, wanted.name)
        _check(connection, stored, wanted)
        columns = _extend(connection, stored, wanted, now) if stored else _make(connection, wanted)
        listed = {name: [each.type.name, each.added_at] for name, each in columns.items()}
        row = {"name": wanted.name, "key": wanted.key, "columns": listed}
        connection.execute(upsert_into(_ITEM_TABLES, engine.dialect.name), row)
    if left := [name for name in columns if name not in wanted.columns]:
        logger.warning(
            "tables.%s: no field fills %s any more. The old values stay until you drop the column",
            wanted.name,
            ", ".join(left),
        )
    dated = {n: replace(each, added_at=columns[n].added_at) for n, each in wanted.columns.items()}
    return replace(wanted, columns=dated)


def check_fit(engine: Engine, wanted: Layout) -> None:
    """Raises the BadInput that `prepare` would, and alters nothing."""
    with reading(engine) as connection:
        _check(connection, _stored(connection, wanted.name), wanted)


def _stored(connection: Connection, name: str) -> Layout | None:
    """None unless we have made the table. Its owner may have dropped it since, or a column."""
    row = connection.execute(select(_ITEM_TABLES).filter_by(name=name)).mappings().first()
    inspector = inspect(connection)
    if row is None or name not in inspector.get_table_names():
        return None
    present = _column_names(connection, name)
    key = inspector.get_pk_constraint(name)["constrained_columns"]
    if set(key) != set(row["key"]) or not present.issuperset(OWN_COLUMNS):
        return None
    columns = {
        each: Column(TYPES[type_name], added_at=added_at)
        for each, (type_name, added_at) in row["columns"].items()
        if each in present
    }
    return Layout(name, tuple(key), columns)


def _check(connection: Connection, stored: Layout | None, wanted: Layout) -> None:
    name = wanted.name
    if stored is None:
        if _is_taken(connection, name):
            refuse(
                name,
                "the database has a table, view or index of that name which is not as treadlight "
                "made it. Choose another name, or rename that",
            )
        return
    if set(wanted.key) != set(stored.key):
        was, key = (", ".join(each.key) for each in (stored, wanted))
        advice = "Put it back, or choose a new name for the table"
        refuse(name, f"its key is {was} in the database, and cannot become {key}. {advice}")
    present = _column_names(connection, name)
    for field, each in wanted.columns.items():
        if field in stored.columns:
            if (was := stored.columns[field].type.name) != each.type.name:
                refuse(
                    name,
                    f"{field} is {was} in the database, and cannot become {each.type.name}. "
                    "Put it back, or rename or drop that column, and a new one is added",
                )
        elif other := same_name(field, present):
            advice = "Rename one of them"
            refuse(name, f"the new field {field} clashes with the column {other}. {advice}")


def _make(connection: Connection, wanted: Layout) -> dict[str, Column]:
    wanted.table.create(connection)
    return dict(wanted.columns)


def _extend(
    connection: Connection, stored: Layout, wanted: Layout, now: float
) -> dict[str, Column]:
    columns = dict(stored.columns)
    for field, each in wanted.columns.items():
        if field not in columns:
            definition = CreateColumn(wanted.table.c[field]).compile(connection)
            connection.exec_driver_sql(f'ALTER TABLE "{wanted.name}" ADD COLUMN {definition}')
            columns[field] = replace(each, added_at=now)
    return columns


def _column_names(connection: Connection, name: str) -> set[str]:
    return {each["name"] for each in inspect(connection).get_columns(name)}


def _is_taken(connection: Connection, name: str) -> bool:
    if connection.dialect.name == "sqlite":
        listed = table("sqlite_master", column("name")).c.name
        return bool(connection.scalar(select(listed).where(func.lower(listed) == name)))
    return bool(connection.scalar(select(func.to_regclass(func.quote_ident(name)))))
