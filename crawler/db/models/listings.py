"""The tables of listed URLs."""

from datetime import datetime
from decimal import Decimal
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from crawler.db.models.base import NEVER_REUSE_IDS, Base, index_where_set
from crawler.db.sql.columns import ExactDecimal


class ListingRow(Base):
    """A listed URL of one product, and what its latest visit found."""

    __tablename__ = "listings"
    __table_args__ = (
        sa.UniqueConstraint("product", "url_key", name="unique_listing"),
        # These two let the schedule and the coverage be worked out without reading rows.
        sa.Index("ix_listings_due", "is_watched", "domain", "claimed_at", "visited_at"),
        sa.Index("ix_listings_coverage", "is_watched", "domain", "cause", "stale_at", "url_key"),
        # And these two, the order of products, and which stored ones are listed.
        sa.Index("ix_listings_product", "product", "is_watched", "line"),
        sa.Index("ix_listings_page_key", "page_key", "position", "is_watched", "is_replaced"),
        index_where_set("judged_terms", by="id"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    product: Mapped[str]
    url_key: Mapped[str] = mapped_column(index=True)
    url: Mapped[str]
    domain: Mapped[str]
    is_watched: Mapped[bool]
    line: Mapped[int | None]
    """Its row in the watchlist. Null if it was added by the dashboard or the API."""
    our_price: Mapped[Decimal | None] = mapped_column(ExactDecimal)
    our_currency: Mapped[str | None]
    """Its code, or a sign such as `$` if the watchlist says no more."""
    our_gtin: Mapped[str | None]
    target_price: Mapped[Decimal | None] = mapped_column(ExactDecimal)

    claimed_at: Mapped[datetime | None]
    """When its visit was queued, while it has not ended."""
    visited_at: Mapped[datetime | None]
    cause: Mapped[str | None]
    """Why the latest visit gave no price, if it gave none."""
    problem: Mapped[str | None]
    """The same in words."""
    visited_key: Mapped[str | None]
    """The page at which the latest visit ended, if it ended at one."""
    is_replaced: Mapped[bool] = mapped_column(server_default=sa.false())
    """Another product has been seen at its URL, and its own not since."""

    page_key: Mapped[str | None]
    """This and the rest are of the last visit that found the product, however long ago."""
    position: Mapped[int | None]
    has_variants: Mapped[bool] = mapped_column(server_default=sa.false())
    rules_hash: Mapped[str | None]
    name: Mapped[str | None]
    sku: Mapped[str | None]
    gtin: Mapped[str | None]
    price: Mapped[Decimal | None] = mapped_column(ExactDecimal)
    currency: Mapped[str | None]
    availability: Mapped[str | None]
    checked_at: Mapped[datetime | None]
    stale_at: Mapped[datetime | None]

    columns: Mapped[dict[str, str]] = mapped_column(sa.JSON)
    """The watchlist's other cells, by heading."""
    judged_terms: Mapped[dict[str, Any] | None] = mapped_column(sa.JSON(none_as_null=True))
    """Our prices when `alerts.rules` last judged it, if it has to be judged again."""


class ListingPriceRow(Base):
    """A listing's price and stock from one moment on. It outlasts renames and redirects."""

    __tablename__ = "listing_prices"

    listing_id: Mapped[int] = mapped_column(
        sa.ForeignKey("listings.id", ondelete="CASCADE"), primary_key=True
    )
    at: Mapped[datetime] = mapped_column(primary_key=True)
    price: Mapped[Decimal | None] = mapped_column(ExactDecimal)
    currency: Mapped[str | None]
    availability: Mapped[str | None]
    page_key: Mapped[str]
    """With `at`, it finds the rows of `changes` that have the evidence."""
    is_change: Mapped[bool]
    """The shop's doing: not a first sight, another variant or a correction of our reading."""
