"""Alembic migrations, applied on start.

To change the schema, edit the models and add `versions/rNNNN_what_changes.py` with the next
number as its `revision`.
"""

import re
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, Engine, column, func, inspect, select, table

from crawler.db.sql.failures import location_of
from crawler.db.sql.locks import lock_patience
from crawler.db.sql.sqlite import set_pragma
from crawler.db.sql.transactions import begin_writing, reading
from crawler.errors import BadInput

VERSION_TABLE = "treadlight_version"
"""Not Alembic's default, which another application in the same database may own."""

_ADVISORY_LOCK = int.from_bytes(b"treadlig")
_VERSION_FILE = re.compile(r"r(\d{4})_\w+\.py")


def known_revisions() -> list[str]:
    """Oldest first. Read from the file names, because importing Alembic slows every start."""
    files = (resources.files(__name__) / "versions").iterdir()
    return sorted(match[1] for file in files if (match := _VERSION_FILE.fullmatch(file.name)))


def bring_up_to_date(engine: Engine) -> None:
    with reading(engine) as connection:
        if _is_up_to_date(connection):
            return
    # Another process may be migrating, which takes as long as the tables are large.
    with lock_patience(None), reading(engine) as connection:
        on_sqlite = engine.dialect.name == "sqlite"
        if on_sqlite:
            # SQLite alters a table by copying and dropping it, which would cascade.
            set_pragma(connection, "foreign_keys = OFF")
        with begin_writing(connection):  # on SQLite, this is the lock
            if not on_sqlite:
                connection.execute(select(func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
            if not _is_up_to_date(connection):
                _upgrade(connection)
        if on_sqlite:
            set_pragma(connection, "foreign_keys = ON")


def _is_up_to_date(connection: Connection) -> bool:
    if VERSION_TABLE not in inspect(connection).get_table_names():
        return False
    stored: str | None = connection.scalar(select(table(VERSION_TABLE, column("version_num"))))
    known = known_revisions()
    if stored is not None and stored not in known:
        raise BadInput(
            f"The database at {location_of(connection.engine.url)} is from a newer release "
            f"(schema {stored}, this one knows {known[-1]}): upgrade treadlight"
        )
    return stored == known[-1]


def _upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    # Alembic reads real files, and under scrapyd this package is inside a zip.
    with TemporaryDirectory(prefix="treadlight-migrations-") as folder:
        _copy_scripts(resources.files(__name__), Path(folder))
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", folder.replace("%", "%%"))
        command.upgrade(config, "head")


def _copy_scripts(source: Traversable, target: Path) -> None:
    target.mkdir(exist_ok=True)
    for entry in source.iterdir():
        if entry.name == "versions":
            _copy_scripts(entry, target / entry.name)
        elif entry.name.endswith(".py"):
            (target / entry.name).write_bytes(entry.read_bytes())
