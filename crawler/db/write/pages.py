"""One row per page, holding its latest observation, which the next is compared with."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import groupby
from operator import attrgetter

from sqlalchemy import Connection, Executable, bindparam, select

from crawler.db.models import PageRow, table_of
from crawler.db.sql.bulk_update import changes_in, update_rows
from crawler.db.sql.columns import storable
from crawler.db.sql.statements import chunks
from crawler.db.sql.transactions import insert_into
from crawler.db.write import evidence, products, validators
from crawler.db.write.duplicates import Arrival, Folding
from crawler.db.write.history.comparing import ProductChanges
from crawler.db.write.history.page import Observation, StoredPage
from crawler.db.write.records import BrokenPage, HeldPage, PageRecord, Problem, UnreadRecord
from crawler.urls import url_key, without_credentials

_PAGES = table_of(PageRow)
_LOCK = (
    select(*(column for column in _PAGES.c if column.name != "text"))
    .where(_PAGES.c.url_key.in_(bindparam("keys", expanding=True)))
    .order_by(_PAGES.c.url_key)
    .with_for_update()
)


def store(connection: Connection, records: list[Observation]) -> list[Problem | ProductChanges]:
    observations = _by_page(records)
    stored = lock(connection, observations)
    revised = {key: _after(page, observations[key]) for key, page in stored.items()}
    newcomers = _first_sightings({k: seen for k, seen in observations.items() if k not in stored})
    new = Folding(connection, revised, partial(lock, connection)).new_pages_to_store(newcomers)
    added = _add(connection, new)
    # Another worker has stored these since the first look.
    for key, page in lock(connection, new.keys() - added.keys()).items():
        stored[key], revised[key] = page, _after(page, observations[key])
    revisions = [(stored[key], page) for key, page in revised.items()]
    changes = ((now.row["url_key"], changes_in(now.row, was.row)) for was, now in revisions)
    update_rows(connection, _PAGES, "url_key", changes)
    products.save(connection, revisions)
    validators.save(connection, added=added.values(), revised=revised.values())
    pages = [*added.values(), *revised.values()]
    products.add_changes(connection, pages)
    evidence.keep_bodies(connection, pages)
    return [
        *(problem for page in pages for problem in _problems(page, observations)),
        *(visit for page in pages if page.changes for visit in _product_changes(page)),
    ]


def _product_changes(page: StoredPage) -> Iterator[ProductChanges]:
    """None for a page that is only listed: nobody has asked about its other variants."""
    row = page.row
    if not row["is_only_listed"]:
        for at, changes in groupby(page.changes, attrgetter("at")):
            found = [change.difference for change in changes]
            yield ProductChanges(
                url_key=row["url_key"],
                url=row["url"],
                domain=row["domain"],
                at=at,
                differences=found,
                is_list=row["is_list"],
            )


def _problems(page: StoredPage, observations: Mapping[str, list[Observation]]) -> Iterator[Problem]:
    row = page.row
    yield from (HeldPage(visit.url) for visit in page.held)
    # What stood in a page's way has been reported already.
    is_told = isinstance(observations[row["url_key"]][-1], UnreadRecord)
    is_undecided = page.held and not page.held[-1].if_held
    if row["broken"] and not (is_told or is_undecided):
        yield BrokenPage(row["url"], row["domain"], row["broken"])


def _by_page(records: list[Observation]) -> dict[str, list[Observation]]:
    observations = defaultdict(list)
    for record in sorted(records, key=attrgetter("at")):
        observations[url_key(storable(without_credentials(record.url)))].append(record)
    return observations


def lock(connection: Connection, keys: Iterable[str]) -> dict[str, StoredPage]:
    pages = {}
    for some in chunks(sorted(keys)):
        rows = connection.execute(_LOCK, {"keys": some})
        if found := {row["url_key"]: StoredPage(dict(row)) for row in rows.mappings()}:
            products.load(connection, found)
            pages.update(found)
    return pages


def _first_sightings(observations: Mapping[str, list[Observation]]) -> list[Arrival]:
    found: dict[str, Arrival] = {}
    for key, records in observations.items():
        for record in records:
            if key in found:
                found[key].page.observe(record)
            elif isinstance(record, PageRecord):
                found[key] = Arrival(StoredPage.first_seen(key, record), record)
    return list(found.values())


def _after(stored: StoredPage, records: Sequence[Observation]) -> StoredPage:
    page = replace(stored, row=dict(stored.row), changes=[], held=[])
    for record in records:
        page.observe(record)
    return page


def _add(connection: Connection, pages: Mapping[str, StoredPage]) -> dict[str, StoredPage]:
    """Returns those that were still missing."""
    if not pages:
        return {}
    rows = [pages[key].row for key in sorted(pages)]
    added = {key: pages[key] for key in connection.scalars(_insert(connection.dialect.name), rows)}
    products.add(connection, list(added.values()))
    return added


@cache
def _insert(dialect: str) -> Executable:
    return insert_into(_PAGES, dialect).on_conflict_do_nothing().returning(_PAGES.c.url_key)
