"""Keep the proof of a change, values that a visit could not read, and duplicate pages."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("products", sa.Column("last_known", sa.JSON(none_as_null=True)))
    op.add_column("changes", sa.Column("proxy_id", sa.Integer))
    for name in ("proxy", "price_source", "content_hash"):
        op.add_column("changes", sa.Column(name, sa.Text))
    _create_bodies()
    _create_duplicates()
    _replace_price_views()


def _create_bodies() -> None:
    op.create_table(
        "bodies",
        sa.Column("content_hash", sa.Text),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("body", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("content_hash", name="pk_bodies"),
    )
    op.create_index("ix_bodies_at_size", "bodies", ["at", "size"])


def _create_duplicates() -> None:
    op.create_table(
        "duplicates",
        sa.Column("url_key", sa.Text),
        sa.Column("family", sa.Text, nullable=False),
        sa.Column("domain", sa.Text, nullable=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("folded_into", sa.Text),
        sa.Column("is_listed", sa.Boolean, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("url_key", name="pk_duplicates"),
    )
    op.create_index("ix_duplicates_family", "duplicates", ["family"])


def _replace_price_views() -> None:
    _replace_view(
        "latest_prices",
        """SELECT url, domain, position, name, sku, gtin, brand, CAST(price AS NUMERIC) AS price,
            currency, availability, checked_at, CAST(regular_price AS NUMERIC) AS regular_price,
            price_source
        FROM products WHERE NOT is_gone""",
    )
    # Earlier versions recorded a new currency as a change of price too.
    _replace_view(
        "price_changes",
        """SELECT url, domain, name, sku, currency, CAST("old" AS NUMERIC) AS old_price,
            CAST("new" AS NUMERIC) AS new_price, at, id
        FROM changes WHERE field = 'price' AND NOT EXISTS (
            SELECT 1 FROM changes AS other
            WHERE other.url_key = changes.url_key AND other.at = changes.at
                AND other.field = 'currency' AND other."new" = changes.currency
        )""",
    )


def _replace_view(name: str, query: str) -> None:
    if op.get_bind().dialect.name == "sqlite":
        op.execute(f"DROP VIEW IF EXISTS {name}")
        op.execute(f"CREATE VIEW {name} AS {query}")
    else:  # Keeps its grants, and users' views that are built on it.
        op.execute(f"CREATE OR REPLACE VIEW {name} AS {query}")
