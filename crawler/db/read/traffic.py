"""The requests and bytes of a period, summed from the attempts that are still kept."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Engine, func, or_, select, true

from crawler.db.models import AttemptRow
from crawler.db.sql.transactions import read_rows, read_value
from crawler.politeness.verdict import ANSWERS


class Sent(NamedTuple):
    """What went to one domain by one proxy, or with none."""

    proxy_id: int | None
    proxy: str | None
    domain: str
    requests: int
    answers: int
    bytes: int


def sent_since(engine: Engine, since: datetime, domains: Sequence[str]) -> list[Sent]:
    # With the domain first, SQLite would read every row by way of its index, at half the speed.
    route = (AttemptRow.proxy_id, AttemptRow.proxy, AttemptRow.domain)
    answers = func.count().filter(AttemptRow.verdict.in_(ANSWERS))
    query = select(*route, func.count(), answers, func.sum(AttemptRow.bytes))
    rows = read_rows(engine, query.where(AttemptRow.at >= since, _under(domains)).group_by(*route))
    return [Sent(*row)._replace(bytes=int(row[-1])) for row in rows]


def first_kept_at(engine: Engine, domains: Sequence[str]) -> datetime | None:
    return read_value(engine, select(func.min(AttemptRow.at)).where(_under(domains)))


def _under(domains: Sequence[str]) -> ColumnElement[bool]:
    """With those below them, which may use their pools. No domains stands for all."""
    if not domains:
        return true()
    below = (AttemptRow.domain.endswith(f".{name}", autoescape=True) for name in domains)
    return or_(AttemptRow.domain.in_(domains), *below)
