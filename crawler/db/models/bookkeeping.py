"""The tables that the database keeps about itself."""

from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from crawler.db.models.base import Base


class InstallationRow(Base):
    """The one row that describes this database."""

    __tablename__ = "installation"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    database_id: Mapped[str]
    pools_revision: Mapped[int] = mapped_column(sa.BigInteger)
    listings_revision: Mapped[int] = mapped_column(sa.BigInteger, server_default="0")
    """Counts edits to `listings`, and removals from `added_urls`."""


class ReceiptRow(Base):
    """A writer's last batch. It tells whether a COMMIT that got no answer took effect."""

    __tablename__ = "write_receipts"

    writer_id: Mapped[str] = mapped_column(primary_key=True)
    batch_number: Mapped[int] = mapped_column(sa.BigInteger)
    at: Mapped[datetime]
