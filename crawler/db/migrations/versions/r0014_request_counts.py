"""Count every request of a pool's proxy, and keep the GTIN of a product that changed."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

# Attempts name a gate's domain, not a pool: those of a proxy that a subdomain has too are unclear.
KEPT_ATTEMPTS = """
SELECT pair.id, count(*) AS sent
FROM attempts
JOIN domains ON domains.domain_name = attempts.domain
JOIN domain_proxies pair ON pair.domain_id = domains.id AND pair.proxy_id = attempts.proxy_id
WHERE attempts.at >= pair.created_at
GROUP BY pair.id, pair.proxy_id, pair.success_count, pair.failure_count, domains.domain_name
HAVING count(*) > pair.success_count + pair.failure_count AND NOT EXISTS (
    SELECT 1 FROM domain_proxies other JOIN domains below ON below.id = other.domain_id
    WHERE other.proxy_id = pair.proxy_id AND below.domain_name LIKE '%.' || domains.domain_name
)
"""


def upgrade() -> None:
    op.add_column("changes", sa.Column("gtin", sa.Text))
    op.add_column(
        "domain_proxies",
        sa.Column("request_count", sa.BigInteger, nullable=False, server_default="0"),
    )
    op.execute("UPDATE domain_proxies SET request_count = success_count + failure_count")
    op.execute(
        "UPDATE domain_proxies SET request_count = kept.sent "
        f"FROM ({KEPT_ATTEMPTS}) AS kept WHERE kept.id = domain_proxies.id"
    )
