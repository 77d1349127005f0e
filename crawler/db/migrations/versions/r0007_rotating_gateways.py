"""Mark the proxies that take a new exit for each connection."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    column = sa.Column("is_rotating", sa.Boolean, nullable=False, server_default=sa.false())
    op.add_column("proxies", column)
