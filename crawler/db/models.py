"""The tables. A change here needs a file in `migrations/versions`; a test checks that."""

from datetime import datetime
from decimal import Decimal
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from crawler.db.sql.columns import BIG_ID, ExactDecimal, UtcDateTime, utc_now
from proxies.standing import DEFAULT_POOL, DEFAULT_PRIORITY

# Running crawls and old attempts hold ids, so a deleted row's id must not pass to a new one.
NEVER_REUSE_IDS = {"sqlite_autoincrement": True}
_IS_BROKEN = sa.column("broken").is_not(None)


def _index_where_set(column: str, *, by: str | None = None) -> sa.Index:
    is_set = sa.column(column).is_not(None)
    return sa.Index(None, by or column, sqlite_where=is_set, postgresql_where=is_set)


class Base(DeclarativeBase):
    """The base of every table: how constraints are named, and which column types are used."""

    metadata = sa.MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map = {str: sa.Text, float: sa.Double, datetime: UtcDateTime}  # noqa: RUF012


class InstallationRow(Base):
    """The one row that describes this database."""

    __tablename__ = "installation"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    database_id: Mapped[str]
    pools_revision: Mapped[int] = mapped_column(sa.BigInteger)
    listings_revision: Mapped[int] = mapped_column(sa.BigInteger, server_default="0")
    """Counts edits to `listings`, and removals from `added_urls`."""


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
    __table_args__ = (_index_where_set("request_hash"), _index_where_set("identity_hash"))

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
        _index_where_set("judged_terms", by="id"),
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


class ReceiptRow(Base):
    """A writer's last batch. It tells whether a COMMIT that got no answer took effect."""

    __tablename__ = "write_receipts"

    writer_id: Mapped[str] = mapped_column(primary_key=True)
    batch_number: Mapped[int] = mapped_column(sa.BigInteger)
    at: Mapped[datetime]


def table_of(model: type[Base]) -> sa.Table:
    return Base.metadata.tables[model.__tablename__]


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
