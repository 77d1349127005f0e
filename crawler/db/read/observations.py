"""Stored pages as the observations that made them, to be read again by new rules."""

from collections.abc import Iterator

from sqlalchemy import Engine, select

from crawler.db.models import PageRow, table_of
from crawler.db.sql.transactions import read_rows
from crawler.db.write.history.page import FIRST_GONE_STATUS
from crawler.db.write.records import PageRecord

_PAGES_PER_BATCH = 100
_PAGE = table_of(PageRow).c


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
            )
            for row in rows
        ]
