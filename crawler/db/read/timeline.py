"""A domain's requests over time."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import BigInteger, Engine, cast, extract, func, select

from crawler.db.models import AttemptRow
from crawler.db.sql.columns import utc
from crawler.db.sql.transactions import read_rows, read_value
from crawler.politeness.verdict import ANSWERS, REFUSALS


class Bucket(NamedTuple):
    """The requests of one step of a timeline."""

    start: int
    answered: int = 0
    refused: int = 0
    errors: int = 0
    delay: float | None = None
    """The mean of what the gate asked for, in seconds."""


def first_request_at(engine: Engine, domain: str) -> datetime | None:
    return read_value(engine, select(func.min(AttemptRow.at)).filter_by(domain=domain))


def timeline(engine: Engine, domain: str, now: datetime, step: int, count: int) -> list[Bucket]:
    """`count` buckets of `step` seconds each. The last one holds `now`."""
    last = int(now.timestamp()) // step
    numbers = range(last - count + 1, last + 1)
    seconds = extract("epoch", AttemptRow.at)
    # Postgres gives a fraction, which the cast would round.
    whole = seconds if engine.dialect.name == "sqlite" else cast(func.floor(seconds), BigInteger)
    query = (
        select(
            (whole // step).label("number"),
            func.count().filter(AttemptRow.verdict.in_(ANSWERS)),
            func.count().filter(AttemptRow.verdict.in_(REFUSALS)),
            func.count().filter(AttemptRow.verdict.not_in(ANSWERS | REFUSALS)),
            func.avg(AttemptRow.delay_ms),
        )
        .where(AttemptRow.domain == domain, AttemptRow.at >= utc(numbers[0] * step))
        .group_by("number")
    )
    found = {
        n: Bucket(n * step, answered, refused, errors, None if ms is None else float(ms) / 1000)
        for n, answered, refused, errors, ms in read_rows(engine, query)
    }
    return [found.get(n, Bucket(n * step)) for n in numbers]
