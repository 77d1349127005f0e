"""Keep how much an alert was about, so that it can tell when that has grown."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.add_column("alerts", sa.Column("extent", sa.Integer))
