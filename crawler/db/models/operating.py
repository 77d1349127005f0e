"""The tables by which workers report, and operators steer and are alerted."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from crawler.db.models.base import NEVER_REUSE_IDS, Base


class DomainStateRow(Base):
    """A domain's queue and gate, as a worker of that crawl last saw them."""

    __tablename__ = "domain_states"

    domain: Mapped[str] = mapped_column(primary_key=True)
    crawl: Mapped[str] = mapped_column(primary_key=True)
    queued: Mapped[int] = mapped_column(sa.BigInteger)
    """Those in flight included."""
    given_up: Mapped[int] = mapped_column(sa.BigInteger)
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
    pass_due_at: Mapped[datetime | None]
    """When the next pass should begin, if the crawl is a user's spider under `watch`."""
    is_left_out: Mapped[bool] = mapped_column(server_default=sa.false())
    """The crawl's config and lists do not have the domain. Listings and the feed still may."""
    fed_at: Mapped[datetime | None]
    """The latest report of a worker that has had a URL of it from Redis's feed."""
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
    config_problem: Mapped[str | None]
    """Why it runs on an older config or watchlist than its files hold."""


class WorkerConfigRow(Base):
    """What a worker's config and watchlist take in."""

    __tablename__ = "worker_configs"

    worker: Mapped[str] = mapped_column(primary_key=True)
    crawl: Mapped[str]
    digest: Mapped[str]
    watchlist_digest: Mapped[str | None]
    """Null for a crawl that does not read the watchlist."""
    taken_up_at: Mapped[datetime]
    domains: Mapped[list[str]] = mapped_column(sa.JSON)
    listed_domains: Mapped[list[str]] = mapped_column(sa.JSON)
    listed_keys: Mapped[list[str]] = mapped_column(sa.JSON)
    state_folder: Mapped[str | None]
    """Its host and path, if the frontier is there."""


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
    extent: Mapped[int | None]
    """How many things its message is about, for a kind that tells when they become more."""
    config_digest: Mapped[str | None]
    """Of the config that fired it. While a worker has that one, no other resolves the alert."""


class NoticeRow(Base):
    """A message that has yet to reach one destination."""

    __tablename__ = "notices"
    __table_args__ = (
        sa.Index(None, "destination", "id"),
        sa.Index(None, "destination", "next_try_at"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    destination: Mapped[str]
    """A hash of its URL, which is a secret."""
    level: Mapped[str]
    title: Mapped[str]
    body: Mapped[str]
    tries: Mapped[int]
    at: Mapped[datetime]
    next_try_at: Mapped[datetime]
    is_claimed: Mapped[bool] = mapped_column(server_default=sa.false())
    """Until `next_try_at` it is on its way, and not waiting after a failure."""
    payload: Mapped[dict[str, Any] | None] = mapped_column(sa.JSON(none_as_null=True))
    """A price event, in place of `level`, `title` and `body`."""
