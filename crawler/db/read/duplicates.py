"""Which links need not be followed, since a stored page stands for them."""

from collections.abc import Collection

from sqlalchemy import Engine, select

from crawler.db.models import DuplicateRow
from crawler.db.sql.columns import utc
from crawler.db.sql.transactions import read_rows

TRUSTED_FOR = 86_400
"""Seconds. After that a duplicate is fetched again, in case it has come to differ."""


def folded_urls(engine: Engine, domains: Collection[str], now: float) -> dict[str, str]:
    """From a duplicate's `url_key` to the URL of the page that it was lately folded into."""
    query = select(DuplicateRow.domain, DuplicateRow.url_key, DuplicateRow.folded_into).where(
        DuplicateRow.at > utc(now - TRUSTED_FOR), DuplicateRow.folded_into.is_not(None)
    )
    return {key: url for name, key, url in read_rows(engine, query) if url and name in domains}
