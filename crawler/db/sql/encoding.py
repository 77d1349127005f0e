"""Whether a database can hold any text that a site may send."""

from sqlalchemy import Engine

from crawler.db.sql.failures import location_of
from crawler.db.sql.transactions import reading


def encoding_problem(engine: Engine) -> str | None:
    """With what to do. None if it is UTF-8."""
    if engine.dialect.name == "sqlite":
        query, remedy = "PRAGMA encoding", "choose a new file"
    else:
        query = "SHOW server_encoding"
        remedy = "make another with `CREATE DATABASE name ENCODING 'UTF8' TEMPLATE template0`"
    with reading(engine) as connection:
        encoding = connection.exec_driver_sql(query).scalar_one()
    if encoding in ("UTF8", "UTF-8"):
        return None
    return (
        f"{location_of(engine.url)} has the encoding {encoding}, not UTF-8, so a site's text may "
        f"be refused or garbled: {remedy}, run `treadlight db copy --to URL`, and set database_url"
    )
