"""The tables through which operators see and steer a crawl, whichever frontier it has."""

from datetime import datetime

from sqlalchemy import BigInteger
from sqlalchemy.orm import Mapped, mapped_column

from crawler.db.models import NEVER_REUSE_IDS, Base


class DomainStateRow(Base):
    """A domain's queue and gate, as a worker of that crawl last saw them."""

    __tablename__ = "domain_states"

    domain: Mapped[str] = mapped_column(primary_key=True)
    crawl: Mapped[str] = mapped_column(primary_key=True)
    queued: Mapped[int] = mapped_column(BigInteger)
    """Those in flight included."""
    given_up: Mapped[int] = mapped_column(BigInteger)
    concurrency: Mapped[int]
    delay: Mapped[float]
    """The mean time between requests that the gate permits, in seconds."""
    is_halted: Mapped[bool]
    closed_until: Mapped[datetime | None]
    """The end of a pause or halt. A halt without one lasts until the next run."""
    cause: Mapped[str | None]
    reason: Mapped[str | None]
    last_request_at: Mapped[datetime | None]
    content_at: Mapped[datetime | None]
    """The latest report of a worker that has fetched a page of it."""
    fruitless_since: Mapped[datetime | None]
    """The start of the last worker that had only forbidden or failed pages from it."""
    updated_at: Mapped[datetime]


class WorkerRow(Base):
    """A worker, as it last reported itself."""

    __tablename__ = "workers"

    name: Mapped[str] = mapped_column(primary_key=True)
    crawl: Mapped[str]
    is_watching: Mapped[bool]
    started_at: Mapped[datetime]
    seen_at: Mapped[datetime]
    stopped_at: Mapped[datetime | None]


class AddedUrlRow(Base):
    """A start URL that an operator added to the `site` spider."""

    __tablename__ = "added_urls"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    url_key: Mapped[str] = mapped_column(unique=True)
    url: Mapped[str]
    at: Mapped[datetime]


class AlertRow(Base):
    """An alert, open or resolved."""

    __tablename__ = "alerts"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    open_key: Mapped[str | None] = mapped_column(unique=True)
    """Kind and subject while it is open, so that only one worker can fire it; then null."""
    kind: Mapped[str]
    subject: Mapped[str]
    message: Mapped[str]
    domain: Mapped[str | None]
    fired_at: Mapped[datetime]
    resolved_at: Mapped[datetime | None]


class NoticeRow(Base):
    """A message that has yet to reach one destination."""

    __tablename__ = "notices"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    destination: Mapped[str]
    """A hash of its URL, which is a secret."""
    level: Mapped[str]
    title: Mapped[str]
    body: Mapped[str]
    tries: Mapped[int]
    at: Mapped[datetime]
    next_try_at: Mapped[datetime]
