"""Count the changes to each pool, so that a crawl reads again only those that have changed."""

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    column = sa.Column("pool_revision", sa.BigInteger, nullable=False, server_default="0")
    op.add_column("domains", column)
