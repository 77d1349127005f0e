"""What all the tables share."""

from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import DeclarativeBase

from crawler.db.sql.columns import UtcDateTime

# Running crawls and old attempts hold ids, so a deleted row's id must not pass to a new one.
NEVER_REUSE_IDS = {"sqlite_autoincrement": True}


class Base(DeclarativeBase):
    """The base of every table: how constraints are named, and which column types are used."""

    metadata = sa.MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map = {str: sa.Text, float: sa.Double, datetime: UtcDateTime}  # noqa: RUF012


def table_of(model: type[Base]) -> sa.Table:
    return Base.metadata.tables[model.__tablename__]


def index_where_set(column: str, *, by: str | None = None) -> sa.Index:
    is_set = sa.column(column).is_not(None)
    return sa.Index(None, by or column, sqlite_where=is_set, postgresql_where=is_set)
