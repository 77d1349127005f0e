"""Keeps the validators of the visit that each page's stored reading came from."""

from collections.abc import Iterable
from functools import cache

from sqlalchemy import Connection, Executable, bindparam, select

from crawler.db.models import ValidatorRow, table_of
from crawler.db.sql.statements import chunks
from crawler.db.sql.transactions import upsert_into
from crawler.db.write.history.page import StoredPage
from crawler.db.write.records import Validators

_TABLE = table_of(ValidatorRow)
# The reading follows from these, and is too large to fetch at every visit.
_COMPARED = [name for name in Validators._fields if name != "reading"]
_STORED = select(_TABLE.c.url_key, *(_TABLE.c[name] for name in _COMPARED)).where(
    _TABLE.c.url_key.in_(bindparam("keys", expanding=True))
)


def save(
    connection: Connection, *, added: Iterable[StoredPage], revised: Iterable[StoredPage]
) -> None:
    """Writes only those that are new, so a 304 writes none."""
    news = _of(revised)
    for keys in chunks(sorted(news)):
        for key, *stored in connection.execute(_STORED, {"keys": keys}):
            if stored == [getattr(news[key], name) for name in _COMPARED]:
                del news[key]
    if news := news | _of(added):
        rows = [{"url_key": key, **news[key]._asdict()} for key in sorted(news)]
        connection.execute(_upsert(connection.dialect.name), rows)


def _of(pages: Iterable[StoredPage]) -> dict[str, Validators]:
    return {page.row["url_key"]: page.validators for page in pages if page.validators}


@cache
def _upsert(dialect: str) -> Executable:
    return upsert_into(_TABLE, dialect)
