"""Remember each domain's catalogue, and what its latest round found."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    op.create_table(
        "catalogues",
        sa.Column("domain", sa.Text),
        sa.Column("platform", sa.Text),
        sa.Column("root", sa.Text),
        sa.Column("found_by", sa.Text, nullable=False),
        sa.Column("found_at", sa.Double, nullable=False),
        sa.Column("least_pages", sa.Integer, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("products", sa.Integer, nullable=False),
        sa.Column("problem", sa.Text),
        sa.Column("rounds", sa.Integer, nullable=False),
        sa.Column("checked_at", sa.Double, nullable=False),
        sa.Column("rules_hash", sa.Text, nullable=False),
        sa.Column("disagreement", sa.Text),
        sa.Column("currency", sa.Text),
        sa.Column("agreed", sa.JSON, nullable=False),
        sa.Column("suspects", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("domain", name="pk_catalogues"),
    )
