"""Opening the database that `database_url` names."""

import json
import os
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from crawler.config.values import with_home
from crawler.db.migrations import bring_up_to_date
from crawler.db.pools.passwords import encrypt_plain_passwords
from crawler.db.sql import sqlite
from crawler.db.sql.failures import NAMED
from crawler.db.sql.locks import apply_lock_patience
from crawler.db.sql.statements import DATABASE_ID
from crawler.db.sql.transactions import reading
from crawler.errors import BadInput

_POSTGRES_SCHEMES = ("postgres", "postgresql", "postgresql+psycopg2")
_SQLITE_SCHEMES = ("sqlite", "sqlite+pysqlite")
_URL_FORMS = "write it like postgresql://user:password@host/name or sqlite:///path/to/file.db"

# Without these, a server that vanishes leaves a call hanging for a quarter of an hour.
_POSTGRES_DEFAULTS = {
    "application_name": "treadlight",
    "client_encoding": "utf8",
    "connect_timeout": "10",
    "keepalives": "1",
    "keepalives_idle": "15",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}
_COMMON_OPTIONS: dict[str, Any] = {
    "hide_parameters": True,
    "json_serializer": partial(json.dumps, ensure_ascii=False, separators=(",", ":")),
}


def open_database(url: str) -> Engine:
    """Connect, and create or upgrade the tables. Raises BadInput or ServiceUnavailable."""
    engine = connect(url)
    try:
        bring_up_to_date(engine)
        encrypt_plain_passwords(engine)
    except BaseException:
        engine.dispose()
        raise
    return engine


def database_id(engine: Engine) -> str:
    """A random id given to this database when it was created."""
    with reading(engine) as connection:
        return connection.execute(DATABASE_ID).scalar_one()


def connect(text: str, named: str = "database_url") -> Engine:
    """With its tables as they are. `named` is what errors call the URL."""
    url = _parsed(text, named)
    is_sqlite = url.drivername in _SQLITE_SCHEMES
    try:
        engine = _sqlite_engine(url, named) if is_sqlite else _postgres_engine(url)
    except (ArgumentError, ValueError):
        raise BadInput(f"{named} is not a database URL: {_URL_FORMS}") from None
    engine.update_execution_options(**{NAMED: named})
    return engine


def sqlite_file(text: str, named: str = "database_url") -> Path | None:
    """None for Postgres."""
    url = _parsed(text, named)
    return _path_in(url, named) if url.drivername in _SQLITE_SCHEMES else None


def require_file(text: str, named: str = "database_url") -> Path | None:
    """`sqlite_file`, for a caller that has no use for a new database."""
    if (file := sqlite_file(text, named)) and not os.path.isfile(file):  # noqa: PTH113 (may raise)
        raise BadInput(f"there is no database at {file}: check {named}")
    return file


def _parsed(text: str, named: str) -> URL:
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        # The parser's own message may quote the password.
        raise BadInput(f"{named} is not a database URL: {_URL_FORMS}") from None
    if url.drivername in _SQLITE_SCHEMES:
        return url
    if url.drivername not in _POSTGRES_SCHEMES:
        raise BadInput(f"{named} starts with {url.drivername}://, which is unknown: {_URL_FORMS}")
    # The rest of such a password would be taken for the host, and be shown in errors.
    if any("@" in part for part in (url.host or "", url.database or "", *url.query)):
        raise BadInput(f"{named} has more than one @: write an @ in the password as %40")
    return url


def _path_in(url: URL, named: str) -> Path:
    if url.host or not url.database or url.database == ":memory:":
        raise BadInput(f"{named} must name a file, like sqlite:///path/to/file.db")
    try:
        return with_home(url.database).absolute()
    except ValueError as error:
        raise BadInput(f"{named}: {error}") from None


def _sqlite_engine(url: URL, named: str) -> Engine:
    path = _path_in(url, named)
    sqlite.require_version(sqlite.WITH_RETURNING, f"{named} to Postgres")
    sqlite.create_private_file(path, named)
    engine = create_engine(
        url.set(database=str(path)),
        # A cached statement keeps its last values, and so the text of a whole batch of pages.
        connect_args={"timeout": sqlite.BUSY_TIMEOUT, "cached_statements": 0},
        **_COMMON_OPTIONS,
    )
    sqlite.configure(engine)
    return engine


def _postgres_engine(url: URL) -> Engine:
    engine = create_engine(
        url.set(drivername="postgresql+psycopg2", query={**_POSTGRES_DEFAULTS, **url.query}),
        pool_pre_ping=True,
        # UPDATE and DELETE, like INSERT, then take one round trip for many rows.
        executemany_mode="values_plus_batch",
        executemany_batch_page_size=1000,
        **_COMMON_OPTIONS,
    )
    event.listen(engine, "begin", apply_lock_patience)
    return engine
