"""Tell a domain that is up to date from one whose last run got nothing."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("domain_states", sa.Column("content_at", sa.DateTime(timezone=True)))
    op.add_column("domain_states", sa.Column("fruitless_since", sa.DateTime(timezone=True)))
