"""What is stored about one URL."""

from collections.abc import Collection, Sequence

from sqlalchemy import Engine, select

from crawler.db.models import AttemptRow, ChangeRow, PageRow, table_of
from crawler.db.operating_models import AddedUrlRow
from crawler.db.sql.statements import AnyRow
from crawler.db.sql.transactions import read_rows, read_value, reading
from crawler.urls import url_key

_LATEST = 10


def page_at(engine: Engine, domain: str, url: str) -> AnyRow | None:
    """The page stored under this URL, or else the one that it redirects to."""
    pages = select(*(column for column in table_of(PageRow).c if column.name != "text")).limit(1)
    with reading(engine) as connection:
        own = connection.execute(pages.where(PageRow.url_key == url_key(url))).first()
        redirected = pages.where(PageRow.domain == domain, PageRow.entry_url == url)
        return own or connection.execute(redirected).first()


def latest_attempts(engine: Engine, domain: str, urls: Collection[str]) -> Sequence[AnyRow]:
    query = select(AttemptRow).where(AttemptRow.domain == domain, AttemptRow.url.in_(urls))
    return read_rows(engine, query.order_by(AttemptRow.at.desc()).limit(_LATEST))


def latest_changes(engine: Engine, url: str) -> Sequence[AnyRow]:
    query = select(ChangeRow).where(ChangeRow.url_key == url_key(url))
    return read_rows(engine, query.order_by(ChangeRow.id.desc()).limit(_LATEST))


def was_added(engine: Engine, url: str) -> bool:
    return bool(read_value(engine, select(AddedUrlRow.id).filter_by(url_key=url_key(url))))
