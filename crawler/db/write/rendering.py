"""What rendering has given for each URL pattern, and what it has lacked for each page."""

from functools import cache
from operator import attrgetter

from sqlalchemy import Connection, case

from crawler.db.models import RenderPatternRow, table_of
from crawler.db.sql.columns import storable, utc
from crawler.db.sql.transactions import Insert, insert_into
from crawler.db.write.records import PayoffRecord

_PATTERNS = table_of(RenderPatternRow)


def store_payoffs(connection: Connection, records: list[PayoffRecord]) -> None:
    for record in sorted(records, key=attrgetter("domain", "pattern", "appearance", "at")):
        row = {
            "domain": record.domain,
            "pattern": storable(record.pattern),
            "appearance": record.appearance,
            "has_paid": record.paid_off,
            "in_vain": int(not record.paid_off),
            "tried_at": utc(record.at),
            "rules_hash": record.rules_hash,
        }
        connection.execute(_add_payoff(connection.dialect.name), row)


@cache
def _add_payoff(dialect: str) -> Insert:
    """It adds to the count, so that workers never overwrite each other."""
    insert = insert_into(_PATTERNS, dialect)
    old, new = _PATTERNS.c, insert.excluded
    starts_over = new.has_paid | (old.rules_hash != new.rules_hash)
    return insert.on_conflict_do_update(
        index_elements=list(_PATTERNS.primary_key),
        set_={
            "has_paid": old.has_paid | new.has_paid,
            "in_vain": case((starts_over, new.in_vain), else_=old.in_vain + 1),
            "tried_at": new.tried_at,
            "rules_hash": new.rules_hash,
        },
    )
