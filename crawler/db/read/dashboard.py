"""What the dashboard lists and charts. None of it holds a password."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import BigInteger, ColumnElement, Engine, cast, extract, func, or_, select

from crawler.db import models
from crawler.db.sql.columns import utc
from crawler.db.sql.statements import AnyRow
from crawler.db.sql.transactions import read_rows, read_value
from crawler.politeness.verdict import ANSWERS, REFUSALS


def open_alerts(
    engine: Engine, limit: int, domain: str | None = None
) -> tuple[Sequence[AnyRow], int]:
    """The latest, and how many there are."""
    query = select(models.AlertRow, func.count().over().label("total")).filter_by(resolved_at=None)
    if domain:
        query = query.where(models.AlertRow.domain == domain)
    rows = read_rows(engine, query.order_by(models.AlertRow.id.desc()).limit(limit))
    return rows, rows[0].total if rows else 0


def latest_changes(
    engine: Engine,
    limit: int,
    domain: str = "",
    *,
    before: int | None = None,
    words: Sequence[str] = (),
) -> Sequence[AnyRow]:
    """Each of `words` must be part of a change's name, SKU, GTIN or URL."""
    query = select(models.ChangeRow).order_by(models.ChangeRow.id.desc()).limit(limit)
    if domain:
        query = query.where(models.ChangeRow.domain == domain)
    query = query.where(*map(_mentions, words))
    return read_rows(engine, query.where(models.ChangeRow.id < before) if before else query)


def _mentions(word: str) -> ColumnElement[bool]:
    # SQLite ignores case only in ASCII.
    spellings = {word} if word.isascii() else {word, word.lower(), word.upper(), word.title()}
    columns = models.table_of(models.ChangeRow).c["name", "sku", "gtin", "url", "domain"]
    return or_(*(each.icontains(text, autoescape=True) for each in columns for text in spellings))


def has_changes(engine: Engine, domain: str) -> bool:
    query = select(models.ChangeRow.id).filter_by(domain=domain).limit(1)
    return read_value(engine, query) is not None


def broken_pages(engine: Engine, domain: str, limit: int) -> Sequence[AnyRow]:
    page = models.PageRow
    query = select(page.url, page.title, page.broken).where(page.broken.is_not(None))
    return read_rows(engine, query.filter_by(domain=domain).order_by(page.url).limit(limit))


class Bucket(NamedTuple):
    """The requests of one step of a timeline."""

    start: int
    answered: int = 0
    refused: int = 0
    errors: int = 0
    delay: float | None = None
    """The mean of what the gate asked for, in seconds."""


def first_request_at(engine: Engine, domain: str) -> datetime | None:
    return read_value(engine, select(func.min(models.AttemptRow.at)).filter_by(domain=domain))


def timeline(engine: Engine, domain: str, now: datetime, step: int, count: int) -> list[Bucket]:
    """`count` buckets of `step` seconds each. The last one holds `now`."""
    last = int(now.timestamp()) // step
    numbers = range(last - count + 1, last + 1)
    seconds = extract("epoch", models.AttemptRow.at)
    # Postgres gives a fraction, which the cast would round.
    whole = seconds if engine.dialect.name == "sqlite" else cast(func.floor(seconds), BigInteger)
    query = (
        select(
            (whole // step).label("number"),
            func.count().filter(models.AttemptRow.verdict.in_(ANSWERS)),
            func.count().filter(models.AttemptRow.verdict.in_(REFUSALS)),
            func.count().filter(models.AttemptRow.verdict.not_in(ANSWERS | REFUSALS)),
            func.avg(models.AttemptRow.delay_ms),
        )
        .where(models.AttemptRow.domain == domain, models.AttemptRow.at >= utc(numbers[0] * step))
        .group_by("number")
    )
    found = {
        n: Bucket(n * step, answered, refused, errors, None if ms is None else float(ms) / 1000)
        for n, answered, refused, errors, ms in read_rows(engine, query)
    }
    return [found.get(n, Bucket(n * step)) for n in numbers]
