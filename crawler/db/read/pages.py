"""What is stored about pages, for `why`, `extract` and `reextract`."""

from collections.abc import Collection, Iterator, Sequence

from sqlalchemy import Engine, select

from crawler.db.models import (
    AddedUrlRow,
    AttemptRow,
    ChangeRow,
    ListingRow,
    PageRow,
    ProductRow,
    table_of,
)
from crawler.db.sql.statements import AnyRow
from crawler.db.sql.transactions import read_rows, read_value, reading
from crawler.db.write.history.page import FIRST_GONE_STATUS
from crawler.db.write.records import PageRecord
from crawler.urls import url_key

_LATEST = 10
_SAMPLES = 3
_PAGES_PER_BATCH = 100
_PAGE = table_of(PageRow).c


def page_at(engine: Engine, domain: str, url: str, key: str | None = None) -> AnyRow | None:
    """The page stored under `key` or this URL, or else the one that the URL redirects to."""
    pages = select(*(column for column in table_of(PageRow).c if column.name != "text")).limit(1)
    with reading(engine) as connection:
        own = connection.execute(pages.where(PageRow.url_key == (key or url_key(url)))).first()
        redirected = pages.where(PageRow.domain == domain, PageRow.entry_url == url)
        return own or connection.execute(redirected).first()


def products_of(engine: Engine, key: str) -> Sequence[AnyRow]:
    query = select(table_of(ProductRow)).filter_by(url_key=key)
    return read_rows(engine, query.order_by(ProductRow.position))


def urls_reached_from(engine: Engine, domain: str, url: str) -> list[str]:
    """Those of the stored pages that a request for this URL has ended at, the latest first."""
    key = url_key(url)
    visited = select(ListingRow.visited_key).filter_by(url_key=key)
    ways = (
        PageRow.url_key == key,
        PageRow.url_key.in_(visited),
        (PageRow.domain == domain) & (PageRow.entry_url == url),
    )
    pages = select(PageRow.checked_at, PageRow.url).limit(_LATEST)
    found = {
        (row.checked_at, row.url) for way in ways for row in read_rows(engine, pages.where(way))
    }
    return [reached for _, reached in sorted(found, reverse=True)]


def sample_urls(engine: Engine, domain: str) -> list[str]:
    """Those of a few of the domain's pages: product pages, if it has any."""
    pages = select(PageRow.url).filter_by(domain=domain, status=200).limit(_SAMPLES)
    has_product = select(ProductRow.url_key).where(ProductRow.url_key == PageRow.url_key).exists()
    rows = read_rows(engine, pages.where(has_product)) or read_rows(engine, pages)
    return [row.url for row in rows]


def latest_attempts(engine: Engine, domain: str, urls: Collection[str]) -> Sequence[AnyRow]:
    query = select(AttemptRow).where(AttemptRow.domain == domain, AttemptRow.url.in_(urls))
    return read_rows(engine, query.order_by(AttemptRow.at.desc()).limit(_LATEST))


def latest_changes(engine: Engine, url: str) -> Sequence[AnyRow]:
    query = select(ChangeRow).where(ChangeRow.url_key == url_key(url))
    return read_rows(engine, query.order_by(ChangeRow.id.desc()).limit(_LATEST))


def was_added(engine: Engine, url: str) -> bool:
    return bool(read_value(engine, select(AddedUrlRow.id).filter_by(url_key=url_key(url))))


def stored_observations(engine: Engine, domain: str | None) -> Iterator[list[PageRecord]]:
    """Batches of pages, without their content. No transaction stays open between batches."""
    query = (
        select(*_PAGE["url_key", "url", "domain", "status", "content_hash"])
        .add_columns(_PAGE.fetched_at, _PAGE.checked_at)
        .where(_PAGE.status < FIRST_GONE_STATUS)
        .order_by(_PAGE.url_key)
        .limit(_PAGES_PER_BATCH)
    )
    if domain is not None:
        query = query.where(_PAGE.domain == domain)
    last = ""
    while rows := read_rows(engine, query.where(_PAGE.url_key > last)):
        last = rows[-1].url_key
        yield [
            PageRecord(
                url=row.url,
                domain=row.domain,
                status=row.status,
                title=None,
                text="",
                content_hash=row.content_hash,
                fetched_at=row.fetched_at.timestamp(),
                checked_at=row.checked_at.timestamp(),
                is_crawled=False,
            )
            for row in rows
        ]
