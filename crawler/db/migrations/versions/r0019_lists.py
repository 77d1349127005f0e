"""Remember which pages hold a list of products."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    column = sa.Column("is_list", sa.Boolean, nullable=False, server_default=sa.false())
    op.add_column("pages", column)
