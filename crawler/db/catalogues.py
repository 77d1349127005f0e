"""What is remembered of each domain's catalogue, and the stored pages that a round looks at."""

from dataclasses import dataclass, field, fields
from decimal import Decimal

from sqlalchemy import Engine, select

from crawler.db.models import CatalogueRow, PageRow, ProductRow, table_of
from crawler.db.sql.transactions import read_rows
from crawler.db.write.history.page import FIRST_GONE_STATUS
from crawler.db.write.records import KnownCatalogue, ReadingRules

_NAMES = [each.name for each in fields(KnownCatalogue)]
_OF_A_PAGE = ("url_key", "url", "entry_url", "depth", "is_watched", "is_only_listed")


@dataclass(slots=True, kw_only=True)
class StoredProductPage:
    """A stored page that has products."""

    url_key: str
    url: str
    entry_url: str | None
    depth: int
    is_watched: bool
    is_only_listed: bool
    is_gone: bool
    is_from_catalogue: bool
    prices: dict[str | None, set[Decimal]] = field(default_factory=dict)
    """By SKU."""


def known(engine: Engine, domain: str) -> KnownCatalogue:
    """A blank one if the domain has had no round."""
    query = select(*table_of(CatalogueRow).c[*_NAMES]).filter_by(domain=domain)
    rows = read_rows(engine, query)
    return KnownCatalogue(**rows[0]._asdict()) if rows else KnownCatalogue(domain=domain)


def product_pages(engine: Engine, domain: str) -> list[StoredProductPage]:
    columns = table_of(PageRow).c[*_OF_A_PAGE, "status", "rules_hash"]
    query = select(*columns, ProductRow.sku, ProductRow.price).where(PageRow.domain == domain)
    pages: dict[str, StoredProductPage] = {}
    for row in read_rows(engine, query.join(ProductRow, ProductRow.url_key == PageRow.url_key)):
        if row.url_key not in pages:
            pages[row.url_key] = StoredProductPage(
                **{name: getattr(row, name) for name in _OF_A_PAGE},
                is_gone=row.status >= FIRST_GONE_STATUS,
                is_from_catalogue=ReadingRules.of(row.rules_hash).is_of_catalogue,
            )
        if row.price is not None:
            pages[row.url_key].prices.setdefault(row.sku, set()).add(row.price)
    return list(pages.values())
