"""Keep the cause of a pause or halt beside its message."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("domain_states", sa.Column("cause", sa.Text))
    # The only one that readers act on. Workers fill in the others with their next report.
    op.execute("UPDATE domain_states SET cause = 'operator' WHERE reason = 'paused by an operator'")
