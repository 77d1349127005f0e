"""How each kind of record becomes rows. A new kind is a module here and a line in `STORES`."""

from collections.abc import Callable, Sequence
from typing import Any

from sqlalchemy import Connection

from crawler.db.sql.failures import Fault, fault_of
from crawler.db.write import assignments, items, listings, logs, pages, rows, spider_products
from crawler.db.write import records as kinds
from crawler.db.write.records import Problem, Record

Store = Callable[[Connection, list[Any]], Sequence[Problem] | None]
"""Writes records of its kinds, given in order, and returns anything that must be reported."""

# Every worker takes tables in this order, and rows in key order, so that none deadlock.
# Assignments are the rows that workers share most, so they are locked last.
STORES: dict[type, Store] = {
    kinds.AttemptRecord: logs.store_attempts,
    kinds.ItemsRecord: items.store,
    kinds.RowRecord: rows.store,
    kinds.ProductsRecord: spider_products.store,
    kinds.PageRecord: pages.store,
    kinds.GoneRecord: pages.store,
    kinds.UnreadRecord: pages.store,
    kinds.ListedRecord: listings.store,
    kinds.RejectRecord: logs.store_rejects,
    kinds.ProxyUseRecord: assignments.store_uses,
    kinds.ProxyBenchRecord: assignments.store_benches,
}


def store_batch(connection: Connection, records: Sequence[Record]) -> list[Problem]:
    """Store what can be stored, and the rest in `rejects`."""
    by_store: dict[Store, list[Record]] = {store: [] for store in STORES.values()}
    for record in records:
        if type(record) not in STORES:
            raise TypeError(f"no store for {type(record).__name__}")
        by_store[STORES[type(record)]].append(record)
    problems: list[Problem] = []
    for store, its_records in by_store.items():
        if its_records:
            problems += store(connection, its_records) or []
    return _kept(connection, problems)


def sift_batch(connection: Connection, records: Sequence[Record]) -> list[Problem]:
    """`store_batch` for a batch that failed: halves it until the bad records stand alone."""
    # Not a `with`: on a full disk SQLite has rolled back already, and the failure of a second
    # rollback would hide the reason.
    savepoint = connection.begin_nested()
    try:
        problems = store_batch(connection, records)
    except Exception as error:
        if fault_of(error) is not Fault.DATA:
            raise
        savepoint.rollback()
        if len(records) == 1:
            [record] = records
            url = getattr(record, "url", None)
            return _kept(connection, [logs.reject(type(record).__name__, url, record, error)])
    else:
        savepoint.commit()
        return problems
    half = len(records) // 2
    return sift_batch(connection, records[:half]) + sift_batch(connection, records[half:])


def _kept(connection: Connection, problems: list[Problem]) -> list[Problem]:
    if set_aside := [problem for problem in problems if isinstance(problem, kinds.RejectRecord)]:
        logs.store_rejects(connection, set_aside)
    return problems
