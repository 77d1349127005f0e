"""The tables of other spiders' items, and of what could not be stored."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from crawler.db.models.base import Base
from crawler.db.sql.columns import BIG_ID


class ItemRow(Base):
    """An item from any spider other than `site`."""

    __tablename__ = "items"
    __table_args__ = (
        sa.UniqueConstraint(
            "crawl", "domain", "pass_number", "request_key", "position", name="unique_item"
        ),
    )

    id: Mapped[int] = mapped_column(BIG_ID, primary_key=True)
    crawl: Mapped[str]
    domain: Mapped[str]
    pass_number: Mapped[int] = mapped_column(sa.BigInteger)
    request_key: Mapped[str]
    position: Mapped[int]
    """Its place among the items of one request."""
    url: Mapped[str | None]
    at: Mapped[datetime]
    item_type: Mapped[str]
    fields: Mapped[dict[str, Any]] = mapped_column(sa.JSON)


class ItemTableRow(Base):
    """A table that was made for an entry of `tables:`."""

    __tablename__ = "item_tables"

    name: Mapped[str] = mapped_column(primary_key=True)
    key: Mapped[list[str]] = mapped_column(sa.JSON)
    columns: Mapped[dict[str, Any]] = mapped_column(sa.JSON)
    """Each one's type, and when it was added."""


class RejectRow(Base):
    """Something that could not be stored or read, with the reason."""

    __tablename__ = "rejects"

    id: Mapped[int] = mapped_column(BIG_ID, primary_key=True)
    kind: Mapped[str]
    url: Mapped[str | None]
    host: Mapped[str | None]
    at: Mapped[datetime]
    reason: Mapped[str]
    content: Mapped[str]
