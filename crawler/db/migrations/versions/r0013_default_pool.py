"""Mark the assignments that are lent by the default pool, and the domains that do without it."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    for table, name in (("domain_proxies", "is_borrowed"), ("domains", "skips_default_pool")):
        op.add_column(table, sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false()))
