"""What workers say of themselves and their domains, for `status`, alerts and the dashboard."""

import os
import socket
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Engine, delete, select, update

from crawler.db.models import DomainStateRow, WorkerRow, table_of
from crawler.db.sql.columns import utc_now
from crawler.db.sql.statements import chunks
from crawler.db.sql.transactions import read_rows, upsert_into, writing

WORKER_SILENCE = timedelta(seconds=30)
"""A worker that has not reported for this long is no longer live."""
_WORKERS_KEPT_FOR = timedelta(days=7)
_RUNS_READ = 2000
_STATES_AT_ONCE = 500
"""So that a report on many domains does not keep the writer from SQLite's one lock."""
_KEPT_FROM_OTHER_WORKERS = ("content_at", "fruitless_since", "fed_at")
Row = Mapping[str, Any]


class WorkerRun(NamedTuple):
    """One worker's run, live or over."""

    crawl: str
    is_watching: bool
    started_at: float
    seen_at: float
    has_stopped: bool


def is_live(now: datetime) -> ColumnElement[bool]:
    """Of a row of `workers`."""
    return WorkerRow.stopped_at.is_(None) & (WorkerRow.seen_at > now - WORKER_SILENCE)


def report(engine: Engine, worker: Row, states: Sequence[Row]) -> None:
    dialect = engine.dialect.name
    save_states = upsert_into(table_of(DomainStateRow), dialect, _KEPT_FROM_OTHER_WORKERS)
    for some in chunks(sorted(states, key=lambda state: state["domain"]), _STATES_AT_ONCE):
        with writing(engine) as connection:
            connection.execute(save_states, some)
    with writing(engine) as connection:
        connection.execute(upsert_into(table_of(WorkerRow), dialect), [worker])
        if worker["stopped_at"]:
            connection.execute(
                delete(WorkerRow).where(WorkerRow.seen_at < utc_now() - _WORKERS_KEPT_FOR)
            )


def reported_domains(engine: Engine, crawl: str) -> dict[str, bool]:
    """Those that the crawl has ever had, and whether it has said that it leaves each out."""
    query = select(DomainStateRow.domain, DomainStateRow.is_left_out).filter_by(crawl=crawl)
    return dict(read_rows(engine, query))


def note_left_out(engine: Engine, crawl: str, is_left_out: Mapping[str, bool]) -> None:
    """A report says so too, but only of the domains that its frontier remembers."""
    for some in chunks(sorted(is_left_out), _STATES_AT_ONCE):
        with writing(engine) as connection:
            for domain in some:
                state = update(DomainStateRow).filter_by(crawl=crawl, domain=domain)
                connection.execute(state.values(is_left_out=is_left_out[domain]))


def worker_runs(connection: Connection) -> list[WorkerRun]:
    """The most recently seen first."""
    query = select(table_of(WorkerRow)).order_by(WorkerRow.seen_at.desc()).limit(_RUNS_READ)
    return [
        WorkerRun(
            crawl=row.crawl,
            is_watching=row.is_watching,
            started_at=row.started_at.timestamp(),
            seen_at=row.seen_at.timestamp(),
            has_stopped=bool(row.stopped_at),
        )
        for row in connection.execute(query)
    ]


def worker_name(suffix: str | None = None) -> str:
    """What this process is called in attempts, proxy budgets and `status`."""
    name = f"{socket.gethostname()}:{os.getpid()}"
    return f"{name}:{suffix}" if suffix else name
