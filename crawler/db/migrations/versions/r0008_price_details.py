"""Keep each product's struck-out price, and where its price was read."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    decimal = sa.Numeric().with_variant(sa.Text(), "sqlite")
    op.add_column("products", sa.Column("regular_price", decimal))
    op.add_column("products", sa.Column("price_source", sa.Text))
