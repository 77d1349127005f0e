"""The tables of stored pages, their products and their changes."""

from datetime import datetime
from decimal import Decimal
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from crawler.db.models.base import Base, index_where_set
from crawler.db.sql.columns import BIG_ID, ExactDecimal

_IS_BROKEN = sa.column("broken").is_not(None)


class PageRow(Base):
    """A page's latest observation, and when it is next due."""

    __tablename__ = "pages"
    __table_args__ = (
        # The last three columns let the overview count pages without reading them.
        sa.Index(
            "ix_pages_domain_next_visit_at",
            "domain",
            "next_visit_at",
            "is_claimed",
            "checked_at",
            "visit_interval",
        ),
        sa.Index("ix_pages_broken", "domain", sqlite_where=_IS_BROKEN, postgresql_where=_IS_BROKEN),
    )

    url_key: Mapped[str] = mapped_column(primary_key=True)
    url: Mapped[str]
    entry_url: Mapped[str | None]
    """The first URL of the redirect chain, if there was one."""
    domain: Mapped[str]
    status: Mapped[int]
    content_hash: Mapped[str]
    fetched_at: Mapped[datetime]
    checked_at: Mapped[datetime]
    depth: Mapped[int]
    proxy_id: Mapped[int | None]
    visit_interval: Mapped[float | None]
    next_visit_at: Mapped[datetime | None]
    is_claimed: Mapped[bool] = mapped_column(server_default=sa.false())
    changed_at: Mapped[datetime | None]
    broken: Mapped[str | None]
    """Why the latest visit could not be read."""
    rules_hash: Mapped[str | None]
    """This and the next three are of the last good reading. None until there is one."""
    text_hash: Mapped[str | None]
    title: Mapped[str | None]
    is_list: Mapped[bool] = mapped_column(server_default=sa.false())
    """Its products are those of a list, and not variants of one."""
    is_watched: Mapped[bool] = mapped_column(server_default=sa.true())
    """False once the config no longer leads to it. A listing may still do so."""
    is_only_listed: Mapped[bool] = mapped_column(server_default=sa.false())
    """Nothing but listed URLs has led to it, so it has no schedule of its own."""
    crawl: Mapped[str | None]
    """Whose config says whether it is watched: the main crawl's once that has visited it."""
    start_key: Mapped[int | None] = mapped_column(sa.BigInteger)
    """The queue's key of the start URL that led to it, unless a link has done so too."""
    # Last, because SQLite reads through a long value to reach the columns after it.
    text: Mapped[str]


class ValidatorRow(Base):
    """What a page's revisit needs to be conditional. `Validators` describes the columns."""

    __tablename__ = "validators"

    url_key: Mapped[str] = mapped_column(
        sa.ForeignKey("pages.url_key", ondelete="CASCADE"), primary_key=True
    )
    cache_key: Mapped[str] = mapped_column(index=True)
    content_hash: Mapped[str]
    terms: Mapped[str]
    is_new_visitors: Mapped[bool | None]
    headers: Mapped[list[list[str]]] = mapped_column(sa.JSON)
    reading: Mapped[bytes]


class ProductRow(Base):
    """The last good reading of a product on a page."""

    __tablename__ = "products"
    __table_args__ = (index_where_set("request_hash"), index_where_set("identity_hash"))

    url_key: Mapped[str] = mapped_column(primary_key=True)
    """Its page's. A product of a user's spider has a key of its own."""
    position: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    """0 for the page's main product."""
    url: Mapped[str]
    domain: Mapped[str]
    name: Mapped[str | None]
    sku: Mapped[str | None]
    gtin: Mapped[str | None]
    brand: Mapped[str | None]
    price: Mapped[Decimal | None] = mapped_column(ExactDecimal)
    currency: Mapped[str | None]
    availability: Mapped[str | None]
    checked_at: Mapped[datetime]
    is_gone: Mapped[bool]
    """Its page is gone. It is kept to be compared with, should the page return."""
    fields: Mapped[dict[str, Any]] = mapped_column(sa.JSON)
    regular_price: Mapped[Decimal | None] = mapped_column(ExactDecimal)
    price_source: Mapped[str | None]
    last_known: Mapped[dict[str, Any] | None] = mapped_column(sa.JSON(none_as_null=True))
    """The product with earlier values in place of those that could not be read, if any."""
    request_hash: Mapped[str | None]
    """Of the request that last yielded it. This and the next two are null for the `site` spider."""
    identity_hash: Mapped[str | None]
    """Of what it is known by on any page."""
    pass_name: Mapped[str | None]
    """The crawl and the number of the pass that last saw it."""


class ChangeRow(Base):
    """A value that differed from the previous visit's.

    `name`, `sku`, `gtin` and `currency` are the product's, and null for a change to the page.
    For a row of an item table, `name` says the table and the key in words.
    """

    __tablename__ = "changes"
    __table_args__ = (sa.Index(None, "domain", "at"),)

    id: Mapped[int] = mapped_column(BIG_ID, primary_key=True)
    url_key: Mapped[str] = mapped_column(index=True)
    url: Mapped[str]
    domain: Mapped[str]
    at: Mapped[datetime]
    name: Mapped[str | None]
    sku: Mapped[str | None]
    gtin: Mapped[str | None]
    currency: Mapped[str | None]
    field: Mapped[str]
    old: Mapped[str | None]
    new: Mapped[str | None]
    proxy_id: Mapped[int | None]
    proxy: Mapped[str | None]
    price_source: Mapped[str | None]
    content_hash: Mapped[str | None]
    """Of the body that showed the change, which `bodies` may have."""
    table_name: Mapped[str | None]
    row_key: Mapped[dict[str, Any] | None] = mapped_column(sa.JSON(none_as_null=True))


class BodyRow(Base):
    """A page as it was when it showed a change of price or stock."""

    __tablename__ = "bodies"
    # With the size, so that the table is measured without reading it.
    __table_args__ = (sa.Index(None, "at", "size"),)

    content_hash: Mapped[str] = mapped_column(primary_key=True)
    at: Mapped[datetime]
    """Of the latest change that it showed."""
    size: Mapped[int] = mapped_column(sa.BigInteger)
    """As stored."""
    body: Mapped[bytes]
    """Compressed with Zstandard."""


class DuplicateRow(Base):
    """A page that named another as canonical at its first visit, or was folded into one."""

    __tablename__ = "duplicates"

    url_key: Mapped[str] = mapped_column(primary_key=True)
    family: Mapped[str] = mapped_column(index=True)
    """A hash of its canonical URL and of which products, or else what text, it has."""
    domain: Mapped[str]
    url: Mapped[str]
    folded_into: Mapped[str | None]
    """The URL of the stored page that stands for it. Null if it is stored itself."""
    is_listed: Mapped[bool]
    at: Mapped[datetime]
