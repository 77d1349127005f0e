"""Keep when a watched spider's next pass is due, so that it can be overdue."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("domain_states", sa.Column("pass_due_at", sa.DateTime(timezone=True)))
