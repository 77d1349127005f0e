"""The tables. A change to one needs a file in `migrations/versions`; a test checks that."""

from crawler.db.models.base import Base, table_of
from crawler.db.models.bookkeeping import InstallationRow, ReceiptRow
from crawler.db.models.fetching import (
    AttemptRow,
    CacheRow,
    CatalogueRow,
    RenderPatternRow,
    RenderProblemRow,
)
from crawler.db.models.items import ItemRow, ItemTableRow, RejectRow
from crawler.db.models.listings import ListingPriceRow, ListingRow
from crawler.db.models.operating import (
    AddedUrlRow,
    AlertRow,
    DomainStateRow,
    NoticeRow,
    WorkerConfigRow,
    WorkerRow,
)
from crawler.db.models.pages import (
    BodyRow,
    ChangeRow,
    DuplicateRow,
    PageRow,
    ProductRow,
    ValidatorRow,
)
from crawler.db.models.pools import IS_A_DOMAIN, AssignmentRow, DomainRow, ProxyRow

__all__ = [
    "IS_A_DOMAIN",
    "AddedUrlRow",
    "AlertRow",
    "AssignmentRow",
    "AttemptRow",
    "Base",
    "BodyRow",
    "CacheRow",
    "CatalogueRow",
    "ChangeRow",
    "DomainRow",
    "DomainStateRow",
    "DuplicateRow",
    "InstallationRow",
    "ItemRow",
    "ItemTableRow",
    "ListingPriceRow",
    "ListingRow",
    "NoticeRow",
    "PageRow",
    "ProductRow",
    "ProxyRow",
    "ReceiptRow",
    "RejectRow",
    "RenderPatternRow",
    "RenderProblemRow",
    "ValidatorRow",
    "WorkerConfigRow",
    "WorkerRow",
    "table_of",
]
