"""Importing this lets an empty SQLite database skip the migrations, by copying their result.

A database that has tables, one on Postgres, and a new interpreter are migrated as ever.
"""

from functools import cache
from tempfile import TemporaryDirectory
from unittest.mock import patch
from uuid import uuid4

from alembic import command
from alembic.command import upgrade as real_upgrade
from sqlalchemy import inspect

from crawler.db.connection import open_database


def with_new_id():
    """The statement that makes a copy a database of its own."""
    return f"UPDATE installation SET database_id = '{uuid4().hex}'"


@cache
def migrated_statements():
    with TemporaryDirectory() as folder, patch.object(command, "upgrade", real_upgrade):
        engine = open_database(f"sqlite:///{folder}/migrated.db")
        with engine.connect() as connection:
            _begin, *statements, _commit = connection.connection.driver_connection.iterdump()
        engine.dispose()
    return statements


def _upgrade(config, revision):
    connection = config.attributes["connection"]
    is_sqlite = connection.dialect.name == "sqlite"
    if revision != "head" or not is_sqlite or inspect(connection).get_table_names():
        real_upgrade(config, revision)
        return
    cursor = connection.connection.cursor()
    for statement in (*migrated_statements(), with_new_id()):
        cursor.execute(statement)


command.upgrade = _upgrade
