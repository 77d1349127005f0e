"""Let the outbox hold price events, and a listing the terms that it was last judged by."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.add_column("notices", sa.Column("payload", sa.JSON(none_as_null=True)))
    op.add_column(
        "notices", sa.Column("is_claimed", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.create_index("ix_notices_destination_id", "notices", ["destination", "id"])
    op.create_index("ix_notices_destination_next_try_at", "notices", ["destination", "next_try_at"])
    op.add_column("listings", sa.Column("judged_terms", sa.JSON(none_as_null=True)))
    is_set = sa.column("judged_terms").is_not(None)
    op.create_index(
        "ix_listings_id", "listings", ["id"], sqlite_where=is_set, postgresql_where=is_set
    )
