"""One row per page, holding its latest observation, which the next is compared with."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from operator import attrgetter

from sqlalchemy import Connection, Executable, bindparam, select

from crawler.db.models import PageRow, table_of
from crawler.db.sql.bulk_update import changes_in, update_rows
from crawler.db.sql.columns import storable
from crawler.db.sql.statements import chunks
from crawler.db.sql.transactions import insert_into
from crawler.db.write import products
from crawler.db.write.history.page import StoredPage
from crawler.db.write.records import BrokenPage, GoneRecord, PageRecord
from crawler.urls import url_key, without_credentials

Observation = PageRecord | GoneRecord

_PAGES = table_of(PageRow)
_LOCK = (
    select(*(column for column in _PAGES.c if column.name != "text"))
    .where(_PAGES.c.url_key.in_(bindparam("keys", expanding=True)))
    .order_by(_PAGES.c.url_key)
    .with_for_update()
)


def store(connection: Connection, records: list[Observation]) -> list[BrokenPage]:
    observations = _by_page(records)
    stored = _lock(connection, observations)
    unknown = {key: seen for key, seen in observations.items() if key not in stored}
    new = _first_sightings(unknown)
    added = _add(connection, new)
    # Another worker has stored these since the first look.
    stored |= _lock(connection, new.keys() - added.keys())
    revisions = [(page, _after(page, observations[key])) for key, page in stored.items()]
    changes = ((now.row["url_key"], changes_in(now.row, was.row)) for was, now in revisions)
    update_rows(connection, _PAGES, "url_key", changes)
    products.save(connection, revisions)
    pages = [*added.values(), *(now for _, now in revisions)]
    products.add_changes(connection, pages)
    rows = (page.row for page in pages)
    return [BrokenPage(row["url"], row["domain"], row["broken"]) for row in rows if row["broken"]]


def _by_page(records: list[Observation]) -> dict[str, list[Observation]]:
    observations = defaultdict(list)
    for record in sorted(records, key=attrgetter("at")):
        observations[url_key(storable(without_credentials(record.url)))].append(record)
    return observations


def _lock(connection: Connection, keys: Iterable[str]) -> dict[str, StoredPage]:
    pages = {}
    for some in chunks(sorted(keys)):
        rows = connection.execute(_LOCK, {"keys": some})
        if found := {row["url_key"]: StoredPage(dict(row)) for row in rows.mappings()}:
            products.load(connection, found)
            pages.update(found)
    return pages


def _first_sightings(observations: Mapping[str, list[Observation]]) -> dict[str, StoredPage]:
    pages: dict[str, StoredPage] = {}
    for key in sorted(observations):
        for record in observations[key]:
            if key in pages:
                pages[key].observe(record)
            elif isinstance(record, PageRecord):
                pages[key] = StoredPage.first_seen(key, record)
    return pages


def _after(stored: StoredPage, records: Sequence[Observation]) -> StoredPage:
    page = replace(stored, row=dict(stored.row), changes=[])
    for record in records:
        page.observe(record)
    return page


def _add(connection: Connection, pages: Mapping[str, StoredPage]) -> dict[str, StoredPage]:
    """Returns those that were still missing."""
    if not pages:
        return {}
    rows = [page.row for page in pages.values()]
    added = {key: pages[key] for key in connection.scalars(_insert(connection.dialect.name), rows)}
    products.add(connection, list(added.values()))
    return added


@cache
def _insert(dialect: str) -> Executable:
    return insert_into(_PAGES, dialect).on_conflict_do_nothing().returning(_PAGES.c.url_key)
