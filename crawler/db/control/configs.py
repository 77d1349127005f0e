"""What each worker's config takes in, so that workers with another leave it alone.

A config *stands* while its worker is live. To a worker whose own is older it stands after that
too: what an old config lacks has not been removed, but is yet to be added.
"""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Engine, Select, delete, func, select
from sqlalchemy.orm import aliased

from crawler.db.control.workers import is_live
from crawler.db.models import WorkerConfigRow, WorkerRow, table_of
from crawler.db.sql.columns import utc_now
from crawler.db.sql.statements import lock_name
from crawler.db.sql.transactions import upsert_into, writing

_CONFIGS = table_of(WorkerConfigRow)
_OF_TEAM = "\nteam "


class WorkerConfig(NamedTuple):
    """A row of `worker_configs`, but for its listed keys."""

    worker: str
    crawl: str
    digest: str
    watchlist_digest: str | None
    taken_up_at: datetime
    domains: Sequence[str]
    listed_domains: Sequence[str]
    state_folder: str | None = None
    """As `place_of` gives it."""


def place_of(state_folder: str, team: str | None) -> str:
    """A crawl has one run at a time in a state folder: a lone worker, or a team."""
    return f"{state_folder}{_OF_TEAM}{team}" if team else state_folder


def listed_key(url_key: str) -> str:
    return url_key[:16]


def announce(engine: Engine, config: WorkerConfig, listed_keys: Collection[str]) -> None:
    """Also deletes the configs that stand for nobody any more."""
    row = config._asdict() | {"listed_keys": sorted(listed_keys)}
    live, other = _live_workers(utc_now()), aliased(WorkerConfigRow)
    oldest = select(func.min(other.taken_up_at)).where(other.worker.in_(live)).scalar_subquery()
    at = WorkerConfigRow.taken_up_at  # A later one is from a clock that ran ahead.
    is_over = WorkerConfigRow.worker.not_in(live) & ((at < oldest) | (at > config.taken_up_at))
    if config.state_folder:  # Whoever had it for this crawl is dead, however lately it reported.
        is_over |= _is_of_earlier_run(config, config.state_folder)
    with writing(engine) as connection:
        lock_name(connection, _CONFIGS.name)
        connection.execute(upsert_into(_CONFIGS, engine.dialect.name), [row])
        connection.execute(delete(WorkerConfigRow).where(is_over))


def standing_since(connection: Connection, worker: str) -> dict[str, datetime]:
    """When each other worker took up its config. Cheap, to tell whether `standing` has changed."""
    query = select(WorkerConfigRow.worker, WorkerConfigRow.taken_up_at)
    return dict(connection.execute(query.where(_stands(worker, utc_now()))).all())


def standing(connection: Connection, worker: str | None, now: datetime) -> list[WorkerConfig]:
    """The others' configs, as this worker sees them, or a process that is no worker."""
    query = select(*_CONFIGS.c[WorkerConfig._fields]).where(_stands(worker, now))
    return [WorkerConfig(*row) for row in connection.execute(query)]


def listed_by_others(connection: Connection, worker: str | None) -> set[str]:
    """The `listed_key` of each URL in their watchlists."""
    one_of_each = (
        select(func.min(WorkerConfigRow.worker))
        .where(_stands(worker, utc_now()))
        .group_by(WorkerConfigRow.watchlist_digest)
    )
    query = select(WorkerConfigRow.listed_keys)
    lists = connection.scalars(query.where(WorkerConfigRow.worker.in_(one_of_each.correlate(None))))
    return {key for keys in lists for key in keys}


def _is_of_earlier_run(config: WorkerConfig, own_place: str) -> ColumnElement[bool]:
    place, (folder, _, team) = WorkerConfigRow.state_folder, own_place.partition(_OF_TEAM)
    is_here = (place == folder) | place.startswith(folder + _OF_TEAM, autoescape=True)
    is_other = place != own_place if team else WorkerConfigRow.worker != config.worker
    return is_here & is_other & (WorkerConfigRow.crawl == config.crawl)


def _live_workers(now: datetime) -> Select[str]:
    return select(WorkerRow.name).where(is_live(now))


def _stands(worker: str | None, now: datetime) -> ColumnElement[bool]:
    has_worker = WorkerConfigRow.worker.in_(_live_workers(now))
    if worker is None:
        return has_worker
    own = aliased(WorkerConfigRow)
    since = select(own.taken_up_at).where(own.worker == worker).scalar_subquery()
    return (WorkerConfigRow.worker != worker) & (has_worker | (WorkerConfigRow.taken_up_at > since))
