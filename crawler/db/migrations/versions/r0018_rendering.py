"""Remember which URL patterns are worth rendering, and what a rendered page has lacked."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.create_table(
        "render_patterns",
        sa.Column("domain", sa.Text),
        sa.Column("pattern", sa.Text),
        sa.Column("appearance", sa.Text),
        sa.Column("has_paid", sa.Boolean, nullable=False),
        sa.Column("in_vain", sa.Integer, nullable=False),
        sa.Column("tried_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("rules_hash", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("domain", "pattern", "appearance", name="pk_render_patterns"),
    )
    op.create_table(
        "render_problems",
        sa.Column("url_key", sa.Text),
        sa.Column("domain", sa.Text, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("failure", sa.Text),
        sa.Column("misses", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("url_key", name="pk_render_problems"),
    )
