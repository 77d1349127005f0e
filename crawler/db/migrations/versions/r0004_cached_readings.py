"""Keep what was read in a cached body beside it."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("cache_entries", sa.Column("reading", sa.LargeBinary()))
