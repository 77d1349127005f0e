"""Copies everything into an empty database, from one snapshot and in one transaction."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection, Engine, Table, delete, func, inspect, select, table

from crawler.db.control.workers import is_live
from crawler.db.copying.rows import copy_rows, count_rows
from crawler.db.copying.sequences import go_on_after, last_id
from crawler.db.migrations import VERSION_TABLE, bring_up_to_date
from crawler.db.models import Base, InstallationRow, WorkerRow
from crawler.db.sql.columns import utc_now
from crawler.db.sql.failures import location_of
from crawler.db.sql.transactions import reading, snapshot, writing
from crawler.db.tables.schema import layouts_in
from crawler.errors import BadInput, TreadlightError

_LOCK_PATIENCE = "30s"


class RowCounts(NamedTuple):
    """A table's rows in the snapshot, and in the target."""

    source: int
    target: int


@dataclass(frozen=True, slots=True)
class Copied:
    """What a copy did."""

    counts: dict[str, RowCounts]
    nul_replaced: dict[str, int]
    """How many texts, by table."""
    left_out: list[str]
    """Tables and columns of the source that treadlight did not make."""
    changed_since: list[str]
    """Tables of the source that have gained or lost rows since the snapshot."""


def copy_database(source: Engine, target: Engine, *, while_running: bool = False) -> Copied:
    """Neither needs to be up to date. After a failure the target has no rows."""
    if not while_running:
        _refuse_workers(source)
    with reading(target) as connection:  # Before a migration alters what must be left alone.
        _refuse_data(connection)
    bring_up_to_date(source)
    bring_up_to_date(target)
    with snapshot(source) as old:
        item_tables = [layout.table for layout in layouts_in(old).values()]
        tables = [*Base.metadata.sorted_tables, *item_tables]
        expected = {each: count_rows(each, old) for each in tables}
        last_ids = {each: last_id(each, old) for each in tables}
        left_out = _left_out(old, tables)
        with writing(target) as new:
            _prepare(new, item_tables)
            replaced = {each.name: copy_rows(each, old, new) for each in tables}
            counts = {
                each.name: RowCounts(n, count_rows(each, new)) for each, n in expected.items()
            }
            _compare(counts)
            if not while_running:
                _refuse_workers(source)
            for each in tables:
                go_on_after(each, new, last_ids[each])
            if new.dialect.name != "sqlite":  # Or the first queries are planned for empty tables.
                new.exec_driver_sql(f"ANALYZE {_listed(new, tables)}")
    with reading(source) as now:
        changed = [each.name for each, n in expected.items() if count_rows(each, now) != n]
    return Copied(
        counts=counts,
        nul_replaced={name: count for name, count in replaced.items() if count},
        left_out=left_out,
        changed_since=changed,
    )


def _refuse_workers(source: Engine) -> None:
    """The source may be of any release, so only the first columns of `workers` are read."""
    first_live = select(func.min(WorkerRow.name)).where(is_live(utc_now()))
    with reading(source) as connection:
        has_table = inspect(connection).has_table(WorkerRow.__tablename__)
        live = connection.scalar(first_live) if has_table else None
    if live:
        raise BadInput(
            f"a crawl is writing to {location_of(source.url)} (worker {live}), and what it "
            "stores from now on would be left behind: stop it, or give --while-running for a "
            "trial copy. One that was killed counts for 30 s. Nothing was copied"
        )


def _refuse_data(target: Connection) -> None:
    present = set(inspect(target).get_table_names()) - {InstallationRow.__tablename__}
    ours = sorted(present.intersection(Base.metadata.tables))
    if used := [n for n in ours if target.scalar(select(1).select_from(table(n)).limit(1))]:
        raise BadInput(
            f"{location_of(target.engine.url)} already holds data, in {', '.join(used)}: "
            "copy to a new, empty database. Nothing was copied"
        )


def _prepare(target: Connection, item_tables: Iterable[Table]) -> None:
    """Keeps other writers out, as SQLite has done already, and makes room."""
    if target.dialect.name != "sqlite":
        target.exec_driver_sql(f"SET LOCAL lock_timeout = '{_LOCK_PATIENCE}'")
        own = _listed(target, Base.metadata.sorted_tables)
        target.exec_driver_sql(f"LOCK TABLE {own} IN EXCLUSIVE MODE")
    _refuse_data(target)
    # The source's takes its place: Redis knows its id, and passwords are encrypted with it.
    target.execute(delete(InstallationRow))
    for each in item_tables:
        if inspect(target).has_table(each.name):
            raise BadInput(
                f"{location_of(target.engine.url)} already has a table {each.name}: "
                "copy to a new, empty database. Nothing was copied"
            )
        each.create(target)


def _compare(counts: dict[str, RowCounts]) -> None:
    for name, (source, target) in counts.items():
        if source != target:
            raise TreadlightError(
                f"{name} has {source:,} rows, but {target:,} arrived, so the copy was undone"
            )


def _left_out(source: Connection, tables: Iterable[Table]) -> list[str]:
    inspector, copied = inspect(source), {each.name: each for each in tables}
    others = set(inspector.get_table_names()) - {VERSION_TABLE, *copied}
    for name, each in copied.items():
        columns = (column["name"] for column in inspector.get_columns(name))
        others.update(f"{name}.{column}" for column in columns if column not in each.c)
    return sorted(others)


def _listed(connection: Connection, tables: Iterable[Table]) -> str:
    return ", ".join(map(connection.dialect.identifier_preparer.format_table, tables))
