"""Folds a new page into a stored one that has the same canonical URL and the same content.

The first to arrive is stored under its own URL, since a canonical link may be wrong. It gives way
to the canonical page if that turns out the same within the run.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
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

_Note = dict[str, Any]
"""A row of `duplicates`."""
_DUPLICATES = table_of(DuplicateRow)
_STORED_MEMBERS = select(_DUPLICATES).where(
    _DUPLICATES.c.family.in_(bindparam("families", expanding=True)),
    _DUPLICATES.c.folded_into.is_(None),
)


@dataclass(slots=True)
class Arrival:
    """A page that is new or has changed, and the visit that found it so."""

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
        is_of_family = not other.is_gone and _family(self.canonical_key, other) == self.family
        return is_of_family and _offers(self.page) == _offers(other)

    def note(self, folded_into: StoredPage | None = None) -> _Note:
        row = self.page.row
        return {
            **{name: row[name] for name in ("url_key", "domain", "url")},
            "family": self.family,
            "folded_into": folded_into and folded_into.row["url"],
            "is_listed": self.visit.is_listed,
            "at": row["checked_at"],
        }


class Folding:
    """One batch's folding. `visited` are its stored pages, as they are now."""

    def __init__(
        self,
        connection: Connection,
        visited: Mapping[str, StoredPage],
        lock: Callable[[Collection[str]], dict[str, StoredPage]],
    ) -> None:
        self._connection = connection
        self._visited = visited
        self._lock = lock
        self._pages = dict(visited)
        self._kept: dict[str, StoredPage] = {}
        self._members: defaultdict[str, dict[str, _Note]] = defaultdict(dict)
        self._changed: dict[str, _Note] = {}
        self._successors: dict[tuple[str, str], str] = {}

    def new_pages_to_store(self, newcomers: list[Arrival]) -> dict[str, StoredPage]:
        # A duplicate that came before its page's new price has passed for a different page.
        repriced = [
            Arrival(page, visit)
            for page in self._visited.values()
            if page.changes and (visit := page.changes[-1].visit)
        ]
        self._load([*repriced, *newcomers])
        for arrival in repriced:
            self._take_over_from_duplicates(arrival)
        for arrival in sorted(newcomers, key=lambda each: each.visit.at):
            self._place(arrival)
        self._save()
        return self._kept

    def _load(self, arrivals: list[Arrival]) -> None:
        keys = {each.canonical_key for each in arrivals if each.canonical_key != each.key}
        for some in chunks(sorted({each.family for each in arrivals})):
            for row in self._connection.execute(_STORED_MEMBERS, {"families": some}).mappings():
                self._members[row["family"]][row["url_key"]] = dict(row)
                keys.add(row["url_key"])
        self._pages |= self._lock(keys - self._visited.keys())

    def _place(self, new: Arrival) -> None:
        if new.key == new.canonical_key:
            self._take_over_from_duplicates(new)
        twin = next(self._twins(new, [new.canonical_key, *self._members[new.family]]), None)
        if twin and not new.visit.is_listed:
            if new.page.products:
                self._changed[new.key] = new.note(folded_into=self._pages[twin])
            return
        self._pages[new.key] = self._kept[new.key] = new.page
        if new.key != new.canonical_key:
            self._members[new.family][new.key] = self._changed[new.key] = new.note()

    def _take_over_from_duplicates(self, arrival: Arrival) -> None:
        """Only rows from this run's one visit to a link: nobody can have come to rely on them."""
        members, started_at = self._members[arrival.family], utc(arrival.visit.run_started_at)
        for key in list(self._twins(arrival, members.keys() - self._visited.keys())):
            note = members[key]
            if (
                note["at"] == self._pages[key].row["checked_at"] >= started_at
                and not note["is_listed"]
            ):
                self._changed[key] = note | {"folded_into": note["url"]}
                self._successors[arrival.family, note["url"]] = arrival.page.row["url"]
                del self._pages[key]
                if not self._kept.pop(key, None):
                    _delete(self._connection, key)

    def _twins(self, arrival: Arrival, keys: Iterable[str]) -> Iterator[str]:
        return (key for key in keys if key in self._pages and arrival.is_twin_of(self._pages[key]))

    def _save(self) -> None:
        connection = self._connection
        if self._changed:
            upsert = upsert_into(_DUPLICATES, connection.dialect.name)
            connection.execute(upsert, [self._changed[key] for key in sorted(self._changed)])
        for (family, old_url), url in sorted(self._successors.items()):
            folded = update(DuplicateRow).filter_by(family=family, folded_into=old_url)
            connection.execute(folded.values(folded_into=url))


def _delete(connection: Connection, key: str) -> None:
    connection.execute(delete(PageRow).where(PageRow.url_key == key))
    connection.execute(delete(ProductRow).where(ProductRow.url_key == key))


def _family(canonical_key: str, page: StoredPage) -> str:
    """The same for pages that name one canonical URL and have the same products, or else text."""
    products = sorted(repr((each.sku, each.gtin, each.name)) for each in page.products)
    content = products or (page.row["title"], page.row["text_hash"])
    return hashlib.blake2b(ascii((canonical_key, content)).encode(), digest_size=16).hexdigest()


def _offers(page: StoredPage) -> set[tuple[object, ...]]:
    return {
        (p.sku, p.name, p.price, p.currency, p.availability, repr(p.fields)) for p in page.products
    }
