"""What rendering has given for each URL pattern, and what it has lacked for each page."""

from functools import cache
from operator import attrgetter

from sqlalchemy import Connection, Engine, case, delete, select

from crawler.db.models import RenderPatternRow, RenderProblemRow, table_of
from crawler.db.sql.columns import storable, utc
from crawler.db.sql.transactions import Insert, insert_into, read_rows, upsert_into, writing
from crawler.db.write.records import PayoffRecord, RenderProblemRecord
from crawler.urls import url_key

_PATTERNS = table_of(RenderPatternRow)
_PROBLEMS = table_of(RenderProblemRow)
_PRUNED_AT_ONCE = 2000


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


def store_problems(connection: Connection, records: list[RenderProblemRecord]) -> None:
    latest = {url_key(storable(each.url)): each for each in sorted(records, key=attrgetter("at"))}
    for key, record in sorted(latest.items()):
        if record.failure or record.misses:
            row = {
                "url_key": key,
                "domain": record.domain,
                "at": utc(record.at),
                "failure": record.failure and storable(record.failure),
                "misses": list(map(storable, record.misses)),
            }
            connection.execute(upsert_into(_PROBLEMS, connection.dialect.name), row)
        else:
            connection.execute(delete(_PROBLEMS).filter_by(url_key=key))


def prune_problems(engine: Engine, before: float) -> bool:
    """Delete one batch. Returns whether there was anything to delete."""
    is_old = RenderProblemRow.at < utc(before)
    old = read_rows(engine, select(RenderProblemRow.url_key).where(is_old).limit(_PRUNED_AT_ONCE))
    if keys := [key for (key,) in old]:
        with writing(engine) as connection:
            connection.execute(delete(_PROBLEMS).where(RenderProblemRow.url_key.in_(keys), is_old))
    return bool(keys)
