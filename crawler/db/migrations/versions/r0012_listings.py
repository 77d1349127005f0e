"""Keep the watchlist's URLs, their prices, and which pages are still watched."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

_DECIMAL = sa.Numeric().with_variant(sa.Text(), "sqlite")
_TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.add_column(
        "installation",
        sa.Column("listings_revision", sa.BigInteger, nullable=False, server_default="0"),
    )
    for name, default in (("is_watched", sa.true()), ("is_only_listed", sa.false())):
        op.add_column("pages", sa.Column(name, sa.Boolean, nullable=False, server_default=default))
    _create_listings()
    _create_listing_prices()


def _create_listings() -> None:
    op.create_table(
        "listings",
        sa.Column("id", sa.Integer),
        sa.Column("product", sa.Text, nullable=False),
        sa.Column("url_key", sa.Text, nullable=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("domain", sa.Text, nullable=False),
        sa.Column("is_watched", sa.Boolean, nullable=False),
        sa.Column("line", sa.Integer),
        sa.Column("our_price", _DECIMAL),
        sa.Column("our_currency", sa.Text),
        sa.Column("our_gtin", sa.Text),
        sa.Column("target_price", _DECIMAL),
        sa.Column("claimed_at", _TIME),
        sa.Column("visited_at", _TIME),
        sa.Column("cause", sa.Text),
        sa.Column("problem", sa.Text),
        sa.Column("visited_key", sa.Text),
        sa.Column("is_replaced", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("page_key", sa.Text),
        sa.Column("position", sa.Integer),
        sa.Column("has_variants", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("rules_hash", sa.Text),
        sa.Column("name", sa.Text),
        sa.Column("sku", sa.Text),
        sa.Column("gtin", sa.Text),
        sa.Column("price", _DECIMAL),
        sa.Column("currency", sa.Text),
        sa.Column("availability", sa.Text),
        sa.Column("checked_at", _TIME),
        sa.Column("stale_at", _TIME),
        sa.Column("columns", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_listings"),
        sa.UniqueConstraint("product", "url_key", name="unique_listing"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_listings_url_key", "listings", ["url_key"])
    op.create_index(
        "ix_listings_page_key", "listings", ["page_key", "position", "is_watched", "is_replaced"]
    )
    op.create_index("ix_listings_product", "listings", ["product", "is_watched", "line"])
    by_domain = ["is_watched", "domain"]
    op.create_index("ix_listings_due", "listings", [*by_domain, "claimed_at", "visited_at"])
    op.create_index(
        "ix_listings_coverage", "listings", [*by_domain, "cause", "stale_at", "url_key"]
    )


def _create_listing_prices() -> None:
    op.create_table(
        "listing_prices",
        sa.Column("listing_id", sa.Integer),
        sa.Column("at", _TIME),
        sa.Column("price", _DECIMAL),
        sa.Column("currency", sa.Text),
        sa.Column("availability", sa.Text),
        sa.Column("page_key", sa.Text, nullable=False),
        sa.Column("is_change", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("listing_id", "at", name="pk_listing_prices"),
        sa.ForeignKeyConstraint(
            ["listing_id"],
            ["listings.id"],
            name="fk_listing_prices_listing_id",
            ondelete="CASCADE",
        ),
    )
