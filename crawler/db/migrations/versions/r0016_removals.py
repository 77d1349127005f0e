"""Keep what it takes to tell that a page or a shop has been removed, or an edit refused."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.add_column("pages", sa.Column("crawl", sa.Text))
    op.add_column("pages", sa.Column("start_key", sa.BigInteger))
    is_left_out = sa.Column("is_left_out", sa.Boolean, nullable=False, server_default=sa.false())
    op.add_column("domain_states", is_left_out)
    op.add_column("domain_states", sa.Column("fed_at", sa.DateTime(timezone=True)))
    op.add_column("workers", sa.Column("config_problem", sa.Text))
