"""Folds a new page into a stored one that has the same canonical URL and the same content.

The first to arrive is stored under its own URL, since a canonical link may be wrong. It gives way
to the canonical page if that turns out the same within the run.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, bindparam, delete, select, update

from crawler.db.models import DuplicateRow, PageRow, ProductRow, table_of
from crawler.db.sql.columns import utc
from crawler.db.sql.statements import chunks
from crawler.db.sql.transactions import upsert_into
from crawler.db.write.history.page import StoredPage
from crawler.db.write.records import PageRecord
from crawler.urls import url_key

_DUPLICATES = table_of(DuplicateRow)
_STORED_MEMBERS = select(_DUPLICATES).where(
    _DUPLICATES.c.family.in_(bindparam("families", expanding=True)),
    _DUPLICATES.c.folded_into.is_(None),
)


@dataclass(slots=True)
class Newcomer:
    """A page that is not stored yet, and the visit that found it."""

    page: StoredPage
    visit: PageRecord
    canonical_key: str = field(init=False)
    family: str = field(init=False)

    def __post_init__(self) -> None:
        canonical = self.visit.canonical
        self.canonical_key = url_key(canonical) if canonical else self.key
        self.family = _family(self.canonical_key, self.page)

    @property
    def key(self) -> str:
        return str(self.page.row["url_key"])

    def is_twin_of(self, other: StoredPage) -> bool:
        if other.is_gone or _family(self.canonical_key, other) != self.family:
            return False
        # An earlier run's price says nothing of whether two pages differ today.
        is_outdated = other.row["checked_at"] < utc(self.visit.run_started_at)
        is_fresh = self.visit.checked_at >= self.visit.run_started_at
        return (is_outdated and is_fresh) or _offers(self.page) == _offers(other)

    def note(self, folded_into: StoredPage | None = None) -> dict[str, Any]:
        row = self.page.row
        return {
            **{name: row[name] for name in ("url_key", "domain", "url")},
            "family": self.family,
            "folded_into": folded_into and folded_into.row["url"],
            "is_listed": self.visit.is_listed,
            "at": row["checked_at"],
        }


def fold(
    connection: Connection,
    newcomers: list[Newcomer],
    visited: Mapping[str, StoredPage],
    lock: Callable[[Collection[str]], dict[str, StoredPage]],
) -> dict[str, StoredPage]:
    """Returns the new pages to store. `visited` are the batch's others, as they are now."""
    notes = _notes_of_stored(connection, {each.family for each in newcomers})
    members = defaultdict(list)
    for key, note in notes.items():
        members[note["family"]].append(key)
    named = {each.canonical_key for each in newcomers if each.canonical_key != each.key}
    pages = {**lock((named | notes.keys()) - visited.keys()), **visited}
    kept: dict[str, StoredPage] = {}
    changed: dict[str, dict[str, Any]] = {}
    successors: dict[tuple[str, str], str] = {}
    for new in sorted(newcomers, key=lambda each: each.visit.at):
        family = (key for key in (new.canonical_key, *members[new.family]) if key in pages)
        twin = next((key for key in family if new.is_twin_of(pages[key])), None)
        if twin and twin not in visited and _gives_way(notes.get(twin), pages[twin], new):
            changed[twin] = notes[twin] | {"folded_into": notes[twin]["url"]}
            successors[new.family, notes[twin]["url"]] = new.page.row["url"]
            del pages[twin]
            if not kept.pop(twin, None):
                _delete(connection, twin)
        elif twin and not new.visit.is_listed:
            if new.page.products:
                changed[new.key] = new.note(folded_into=pages[twin])
            continue
        pages[new.key] = kept[new.key] = new.page
        if new.key != new.canonical_key:
            notes[new.key] = changed[new.key] = new.note()
            members[new.family].append(new.key)
    if changed:
        upsert = upsert_into(_DUPLICATES, connection.dialect.name)
        connection.execute(upsert, [changed[key] for key in sorted(changed)])
    for (family_name, old_url), url in sorted(successors.items()):
        folded = update(DuplicateRow).filter_by(family=family_name, folded_into=old_url)
        connection.execute(folded.values(folded_into=url))
    return kept


def _gives_way(note: Mapping[str, Any] | None, twin: StoredPage, new: Newcomer) -> bool:
    """Only a row from this run's one visit to a link: nobody can have come to rely on it."""
    if note is None or note["is_listed"] or new.key != new.canonical_key:
        return False
    return bool(note["at"] == twin.row["checked_at"] >= utc(new.visit.run_started_at))


def _notes_of_stored(connection: Connection, families: set[str]) -> dict[str, dict[str, Any]]:
    return {
        row["url_key"]: dict(row)
        for some in chunks(sorted(families))
        for row in connection.execute(_STORED_MEMBERS, {"families": some}).mappings()
    }


def _delete(connection: Connection, key: str) -> None:
    connection.execute(delete(PageRow).where(PageRow.url_key == key))
    connection.execute(delete(ProductRow).where(ProductRow.url_key == key))


def _family(canonical_key: str, page: StoredPage) -> str:
    """The same for pages that name one canonical URL and have the same products, or else text."""
    products = sorted(repr((each.sku, each.gtin, each.name)) for each in page.products)
    content = products or (page.row["title"], page.row["text_hash"])
    return hashlib.blake2b(ascii((canonical_key, content)).encode(), digest_size=16).hexdigest()


def _offers(page: StoredPage) -> set[tuple[object, ...]]:
    return {(p.sku, p.name, p.price, p.currency, p.availability) for p in page.products}
