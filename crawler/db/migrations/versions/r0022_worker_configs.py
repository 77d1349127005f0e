"""Remember what each worker's config takes in, and which config has fired an alert."""

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    op.create_table(
        "worker_configs",
        sa.Column("worker", sa.Text),
        sa.Column("crawl", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("watchlist_digest", sa.Text),
        sa.Column("taken_up_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("domains", sa.JSON, nullable=False),
        sa.Column("listed_domains", sa.JSON, nullable=False),
        sa.Column("listed_keys", sa.JSON, nullable=False),
        sa.Column("state_folder", sa.Text),
        sa.PrimaryKeyConstraint("worker", name="pk_worker_configs"),
    )
    op.add_column("alerts", sa.Column("config_digest", sa.Text))
