"""Ways into the database that report its failures in one clear line."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar, TypeVarTuple

from sqlalchemy import Connection, Engine, Row, Select, Table, func
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DBAPIError

from crawler.db.sql.failures import explained

WRITES = "treadlight_writes"
"""The execution option that makes SQLite take its write lock at BEGIN."""

Insert = postgresql.Insert | sqlite.Insert
_Columns = TypeVarTuple("_Columns")
_Value = TypeVar("_Value")


@contextmanager
def reading(engine: Engine) -> Iterator[Connection]:
    """A connection that neither waits for writers nor holds them up."""
    try:
        with engine.connect() as connection:
            yield connection
    except DBAPIError as error:
        raise explained(error, engine) from None


@contextmanager
def snapshot(engine: Engine) -> Iterator[Connection]:
    """Like `reading`, where all queries see one moment. On SQLite they do so anyway."""
    with reading(engine) as connection:
        if engine.dialect.name == "postgresql":
            connection.execution_options(isolation_level="REPEATABLE READ")
        yield connection


def read_rows(engine: Engine, query: Select[*_Columns]) -> Sequence[Row[*_Columns]]:
    with reading(engine) as connection:
        return connection.execute(query).all()


def read_value(engine: Engine, query: Select[_Value]) -> _Value | None:
    with reading(engine) as connection:
        return connection.scalar(query)


@contextmanager
def writing(engine: Engine) -> Iterator[Connection]:
    """One transaction, committed on leaving."""
    with reading(engine) as connection, begin_writing(connection):
        yield connection


@contextmanager
def begin_writing(connection: Connection) -> Iterator[None]:
    with connection.execution_options(**{WRITES: True}).begin():
        yield


def insert_into(table: Table, dialect: str) -> Insert:
    """An INSERT that can take ON CONFLICT."""
    return sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)


def upsert_into(table: Table, dialect: str, kept: Collection[str] = ()) -> Insert:
    """Where the primary key is taken, it sets the other columns, but no null in a `kept` one."""
    insert = insert_into(table, dialect)
    new = {each.name: insert.excluded[each.name] for each in table.c if not each.primary_key}
    changes = new | {name: func.coalesce(new[name], table.c[name]) for name in kept}
    return insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes)
