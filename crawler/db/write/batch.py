"""How each kind of record becomes rows. A new kind is a module here and a line in `STORES`."""

from collections.abc import Callable, Sequence
from typing import Any

from sqlalchemy import Connection

from crawler.config.schema import PriceRule
from crawler.db.events.crawled import events_of_products
from crawler.db.events.listed import events_of_listings
from crawler.db.events.queue import queue
from crawler.db.sql.failures import Fault, fault_of
from crawler.db.write import (
    assignments,
    catalogues,
    items,
    listings,
    logs,
    pages,
    rendering,
    rows,
    spider_products,
)
from crawler.db.write import records as kinds
from crawler.db.write.history.comparing import ProductChanges
from crawler.db.write.history.listing import Step
from crawler.db.write.records import Problem, Record

Store = Callable[[Connection, list[Any]], Sequence[Problem | Step | ProductChanges] | None]
"""Writes records of its kinds, given in order. Returns what to report, or to judge by rules."""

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
    kinds.CatalogueRecord: catalogues.store,
    kinds.ListedRecord: listings.store,
    kinds.PayoffRecord: rendering.store_payoffs,
    kinds.RenderProblemRecord: rendering.store_problems,
    kinds.RejectRecord: logs.store_rejects,
    kinds.ProxyUseRecord: assignments.store_uses,
    kinds.ProxyBenchRecord: assignments.store_benches,
}


def store_batch(
    connection: Connection, records: Sequence[Record], rules: Sequence[PriceRule] = ()
) -> list[Problem]:
    """Store what can be stored, and the rest in `rejects`. The events of `rules` go with it."""
    by_store: dict[Store, list[Record]] = {store: [] for store in STORES.values()}
    for record in records:
        if type(record) not in STORES:
            raise TypeError(f"no store for {type(record).__name__}")
        by_store[STORES[type(record)]].append(record)
    results: list[Problem | Step | ProductChanges] = []
    for store, its_records in by_store.items():
        if its_records:
            results += store(connection, its_records) or []
    if rules:
        steps = [each for each in results if isinstance(each, Step)]
        visits = [each for each in results if isinstance(each, ProductChanges)]
        queue(connection, rules, events_of_listings(connection, steps))
        queue(connection, rules, events_of_products(connection, visits))
    return _kept(connection, [each for each in results if isinstance(each, Problem)])


def sift_batch(
    connection: Connection, records: Sequence[Record], rules: Sequence[PriceRule] = ()
) -> list[Problem]:
    """`store_batch` for a batch that failed: halves it until the bad records stand alone."""
    # Not a `with`: on a full disk SQLite has rolled back already, and the failure of a second
    # rollback would hide the reason.
    savepoint = connection.begin_nested()
    try:
        problems = store_batch(connection, records, rules)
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
    halves = (records[:half], records[half:])
    return [problem for some in halves for problem in sift_batch(connection, some, rules)]


def _kept(connection: Connection, problems: list[Problem]) -> list[Problem]:
    if set_aside := [problem for problem in problems if isinstance(problem, kinds.RejectRecord)]:
        logs.store_rejects(connection, set_aside)
    return problems
