"""The tables of domains and their proxies."""

from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from crawler.db.models.base import NEVER_REUSE_IDS, Base
from crawler.db.sql.columns import utc_now
from proxies.standing import DEFAULT_POOL, DEFAULT_PRIORITY


class DomainRow(Base):
    """A domain that a config names or that has a pool."""

    __tablename__ = "domains"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    domain_name: Mapped[str] = mapped_column(unique=True)
    is_active: Mapped[bool] = mapped_column(server_default=sa.true())
    is_pooled: Mapped[bool] = mapped_column(server_default=sa.false())
    """True from the first assignment on, so that an emptied pool does not mean going direct."""
    paused_at: Mapped[datetime | None]
    resumed_at: Mapped[datetime | None]
    """When an operator last resumed it; `is_active` is false while one has it paused."""
    skips_default_pool: Mapped[bool] = mapped_column(server_default=sa.false())
    """An operator has let it go direct, although there is a default pool."""
    pool_revision: Mapped[int] = mapped_column(sa.BigInteger, server_default="0")
    """Counts an operator's changes to its assignments, and to their proxies."""


IS_A_DOMAIN = DomainRow.domain_name != DEFAULT_POOL
"""One row of `domains` is none, but holds the default pool."""


class ProxyRow(Base):
    """A proxy. Two that differ only in user or password are different rows."""

    __tablename__ = "proxies"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    proxy_url: Mapped[str]
    """The host alone."""
    proxy_port: Mapped[int]
    proxy_protocol: Mapped[str] = mapped_column(server_default="http")
    proxy_username: Mapped[str | None]
    proxy_password: Mapped[str | None]
    encrypted_password: Mapped[str | None]
    """Takes the place of `proxy_password` once a secret key is set."""
    provider: Mapped[str | None]
    country_code: Mapped[str | None]
    price_per_gb: Mapped[float | None]
    is_rotating: Mapped[bool] = mapped_column(server_default=sa.false())
    is_active: Mapped[bool] = mapped_column(server_default=sa.true())


class AssignmentRow(Base):
    """A proxy in a domain's pool.

    Inactive with a `trial_at`, the crawl benched it; inactive without one, an operator disabled it.
    """

    __tablename__ = "domain_proxies"
    __table_args__ = (
        sa.UniqueConstraint("domain_id", "proxy_id", name="unique_domain_proxy"),
        sa.Index(None, "domain_id", "last_used_at"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    domain_id: Mapped[int] = mapped_column(
        sa.ForeignKey("domains.id", ondelete="CASCADE"), index=True
    )
    proxy_id: Mapped[int] = mapped_column(
        sa.ForeignKey("proxies.id", ondelete="CASCADE"), index=True
    )
    is_active: Mapped[bool] = mapped_column(server_default=sa.true(), index=True)
    priority: Mapped[int] = mapped_column(server_default=str(DEFAULT_PRIORITY))
    last_used_at: Mapped[datetime | None]
    request_count: Mapped[int] = mapped_column(sa.BigInteger, server_default="0")
    """Also those that are neither a success nor the proxy's failure, such as a site's 429."""
    success_count: Mapped[int] = mapped_column(sa.BigInteger, server_default="0")
    failure_count: Mapped[int] = mapped_column(sa.BigInteger, server_default="0")
    consecutive_failures: Mapped[int] = mapped_column(server_default="0")
    avg_response_time_ms: Mapped[float | None]
    bytes_transferred: Mapped[int] = mapped_column(sa.BigInteger, server_default="0")
    disabled_reason: Mapped[str | None]
    trial_at: Mapped[datetime | None]
    failed_trials: Mapped[int] = mapped_column(server_default="0")
    revision: Mapped[int] = mapped_column(server_default="0")
    """Counts an operator's changes."""
    created_at: Mapped[datetime] = mapped_column(server_default=sa.func.now())
    updated_at: Mapped[datetime] = mapped_column(server_default=sa.func.now(), onupdate=utc_now)
    is_borrowed: Mapped[bool] = mapped_column(server_default=sa.false())
    """It is the domain's record with a proxy of the default pool."""
