"""Keep what makes a page's revisit conditional once its body has left the cache."""

import sqlalchemy as sa
from alembic import op

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    op.create_table(
        "validators",
        sa.Column("url_key", sa.Text),
        sa.Column("cache_key", sa.Text, nullable=False),
        sa.Column("content_hash", sa.Text, nullable=False),
        sa.Column("terms", sa.Text, nullable=False),
        sa.Column("is_new_visitors", sa.Boolean),
        sa.Column("headers", sa.JSON, nullable=False),
        sa.Column("reading", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("url_key", name="pk_validators"),
        sa.ForeignKeyConstraint(
            ["url_key"], ["pages.url_key"], name="fk_validators_url_key", ondelete="CASCADE"
        ),
    )
    op.create_index("ix_validators_cache_key", "validators", ["cache_key"])
