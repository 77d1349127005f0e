"""The counters from which a table takes new ids."""

import sqlalchemy as sa

_OF_SQLITE = sa.table("sqlite_sequence", sa.column("name"), sa.column("seq"))


def last_id(table: sa.Table, connection: sa.Connection) -> int:
    """The highest that it has given out, even to a row that is deleted. 0 if it numbers none."""
    if (key := table.autoincrement_column) is None:
        return 0
    if connection.dialect.name == "sqlite":
        used = connection.scalar(sa.select(_OF_SQLITE.c.seq).filter_by(name=table.name))
    else:
        used = connection.scalar(sa.select(sa.func.pg_sequence_last_value(_sequence_of(key))))
    return int(max(used or 0, connection.scalar(sa.select(sa.func.max(key))) or 0))


def go_on_after(table: sa.Table, connection: sa.Connection, last: int) -> None:
    if (key := table.autoincrement_column) is None or not last:
        return
    if connection.dialect.name != "sqlite":
        connection.execute(sa.select(sa.func.setval(_sequence_of(key), last)))
    elif table.dialect_options["sqlite"]["autoincrement"]:
        connection.execute(sa.delete(_OF_SQLITE).filter_by(name=table.name))
        connection.execute(sa.insert(_OF_SQLITE).values(name=table.name, seq=last))


def _sequence_of(key: sa.Column[int]) -> sa.ColumnElement[str]:
    return sa.func.pg_get_serial_sequence(key.table.name, key.name)
