"""List the tables of users' items, record their changes, and keep other spiders' products."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_table(
        "item_tables",
        sa.Column("name", sa.Text),
        sa.Column("key", sa.JSON, nullable=False),
        sa.Column("columns", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_item_tables"),
    )
    op.add_column("changes", sa.Column("table_name", sa.Text))
    op.add_column("changes", sa.Column("row_key", sa.JSON(none_as_null=True)))
    for name in ("request_hash", "identity_hash", "pass_name"):
        op.add_column("products", sa.Column(name, sa.Text))
    for name in ("request_hash", "identity_hash"):
        is_set = sa.column(name).is_not(None)
        op.create_index(
            f"ix_products_{name}", "products", [name], sqlite_where=is_set, postgresql_where=is_set
        )
    _replace_price_changes()


def _replace_price_changes() -> None:
    """An item's `price` may be text, which Postgres would fail to cast."""
    query = """SELECT url, domain, name, sku, currency, CAST("old" AS NUMERIC) AS old_price,
            CAST("new" AS NUMERIC) AS new_price, at, id
        FROM changes
        WHERE field = 'price' AND (table_name IS NULL OR price_source IS NOT NULL) AND NOT EXISTS (
            SELECT 1 FROM changes AS other
            WHERE other.url_key = changes.url_key AND other.at = changes.at
                AND other.field = 'currency' AND other."new" = changes.currency
        )"""
    if op.get_bind().dialect.name == "sqlite":
        op.execute("DROP VIEW IF EXISTS price_changes")
        op.execute(f"CREATE VIEW price_changes AS {query}")
    else:  # Keeps its grants, and users' views that are built on it.
        op.execute(f"CREATE OR REPLACE VIEW price_changes AS {query}")
