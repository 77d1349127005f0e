"""The tables of how pages were fetched: attempts, the cache, rendering and catalogues."""

from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from crawler.db.models.base import Base
from crawler.db.sql.columns import BIG_ID


class AttemptRow(Base):
    """One request that went out. `proxy_id` is no foreign key: history outlives a proxy."""

    __tablename__ = "attempts"
    # The last two columns let the overview count attempts without reading them.
    __table_args__ = (sa.Index("ix_attempts_domain_at", "domain", "at", "verdict", "ms"),)

    id: Mapped[int] = mapped_column(BIG_ID, primary_key=True)
    url: Mapped[str]
    domain: Mapped[str]
    at: Mapped[datetime]
    worker: Mapped[str]
    proxy: Mapped[str | None]
    proxy_id: Mapped[int | None]
    try_number: Mapped[int]
    status: Mapped[int | None]
    verdict: Mapped[str]
    error: Mapped[str | None]
    ms: Mapped[int]
    bytes: Mapped[int] = mapped_column(sa.BigInteger)
    delay_ms: Mapped[int | None] = mapped_column(sa.BigInteger)
    """The least time between requests that the gate asked for then."""


class CacheRow(Base):
    """A cached response."""

    __tablename__ = "cache_entries"
    # With the size, so that the cache is measured without reading it.
    __table_args__ = (sa.Index(None, "checked_at", "size"),)

    key: Mapped[str] = mapped_column(primary_key=True)
    checked_at: Mapped[datetime]
    content_hash: Mapped[str]
    size: Mapped[int] = mapped_column(sa.BigInteger)
    """Of `details`, `body` and `reading`, as stored."""
    details: Mapped[bytes]
    """The JSON that a cache folder keeps beside a body."""
    body: Mapped[bytes]
    """Compressed with Zstandard."""
    reading: Mapped[bytes | None]
    """Apart from `details`, so that a 304 does not write it again."""


class RenderPatternRow(Base):
    """What `render: auto` has got from pages of one URL pattern that looked alike."""

    __tablename__ = "render_patterns"

    domain: Mapped[str] = mapped_column(primary_key=True)
    pattern: Mapped[str] = mapped_column(primary_key=True)
    appearance: Mapped[str] = mapped_column(primary_key=True)
    has_paid: Mapped[bool]
    in_vain: Mapped[int]
    """Renders since the last that paid off, or since `rules_hash` changed."""
    tried_at: Mapped[datetime]
    rules_hash: Mapped[str]


class RenderProblemRow(Base):
    """A URL whose latest rendered visit failed or lacked something. Its page may not be stored."""

    __tablename__ = "render_problems"

    url_key: Mapped[str] = mapped_column(primary_key=True)
    domain: Mapped[str]
    at: Mapped[datetime]
    failure: Mapped[str | None]
    """Why the visit failed, if it did."""
    misses: Mapped[list[str]] = mapped_column(sa.JSON)
    """What the page asked for in vain, in words."""


class CatalogueRow(Base):
    """A domain's catalogue, as of its latest round. `KnownCatalogue` describes the columns."""

    __tablename__ = "catalogues"

    domain: Mapped[str] = mapped_column(primary_key=True)
    platform: Mapped[str | None]
    root: Mapped[str | None]
    found_by: Mapped[str]
    found_at: Mapped[float]
    least_pages: Mapped[int]
    at: Mapped[float]
    products: Mapped[int]
    problem: Mapped[str | None]
    rounds: Mapped[int]
    checked_at: Mapped[float]
    rules_hash: Mapped[str]
    disagreement: Mapped[str | None]
    currency: Mapped[str | None]
    agreed: Mapped[list[str]] = mapped_column(sa.JSON)
    suspects: Mapped[list[str]] = mapped_column(sa.JSON)
