"""The products that a user's spider yields. Each has a row in `products`, and none in `pages`.

A product is first sought among those that the same request yielded before. Failing that it may
have moved, as from one page of a listing to the next, and takes the row that it left behind.
Two crawls share rows only where they make the same request, with the same headers and cookies.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any, NamedTuple, Self
from uuid import uuid4

from sqlalchemy import Connection, insert, select

from crawler.clocks import is_misdated
from crawler.db.models import ChangeRow, ProductRow, table_of
from crawler.db.sql.columns import storable, utc
from crawler.db.sql.statements import chunks, hash_of_key, lock_name
from crawler.db.sql.transactions import upsert_into
from crawler.db.tables import types
from crawler.db.write import evidence
from crawler.db.write.history import comparing
from crawler.db.write.history.comparing import ProductChanges
from crawler.db.write.items import set_aside_once
from crawler.db.write.records import BrokenPage, Problem, ProductsRecord
from crawler.product import PRICES, Product, exact_price

Row = dict[str, Any]
_PRODUCTS = table_of(ProductRow)
_VALUES = [field.name for field in fields(Product)]
_INSERT_CHANGE = insert(table_of(ChangeRow))


def store(connection: Connection, records: list[ProductsRecord]) -> list[Problem | ProductChanges]:
    for name in sorted({f"products {each.spider} {each.request.domain}" for each in records}):
        lock_name(connection, name)
    in_order = sorted(records, key=lambda record: record.request.at)
    return [each for record in in_order for each in _Visit(connection, record).store()]


def request_hash(spider: str, url: str | None, request_key: str) -> str:
    return hash_of_key(spider, url, request_key)


class _Seer(NamedTuple):
    """Who saw a product last, as `pass_name` holds it."""

    crawl: str
    pass_number: str
    visitor: str

    @classmethod
    def of(cls, row: Row) -> Self:
        crawl, _, rest = row["pass_name"].rpartition(" ")
        number, _, visitor = rest.partition("/")
        return cls(crawl, number, visitor)

    def __str__(self) -> str:
        return f"{self.crawl} {self.pass_number}/{self.visitor}"


class _Visit:
    """Compares one request's products with the stored ones, and stores what follows."""

    def __init__(self, connection: Connection, record: ProductsRecord) -> None:
        self._connection = connection
        self._record = record
        request = record.request
        self._at = utc(request.at)
        crawl = storable(record.crawl_identity or request.crawl)
        self._seer = _Seer(crawl, str(request.pass_number), record.visitor)
        self._shared = {
            "url": storable(request.url or ""),
            "domain": request.domain,
            "request_hash": request_hash(record.spider, request.url, request.request_key),
            "pass_name": str(self._seer),
        }
        self._new_rows_key = uuid4().hex
        self._revised: list[Row] = []
        self._changes: list[Row] = []
        self._problems: list[Problem] = []
        self._found: list[ProductChanges] = []

    def store(self) -> Sequence[Problem | ProductChanges]:
        products = list(self._products())
        is_whole = self._record.is_whole and len(products) == len(self._record.products)
        of_request = self._rows("request_hash", [self._shared["request_hash"]])
        own = [row for row in of_request if self._is_in_reach(row)]
        if any(map(self._is_newer, own)):
            return self._problems
        live = [row for row in own if not row["is_gone"]]
        matches = _matched(live, products)
        matches |= self._moved([each for each in products if id(each) not in matches], live)
        for place, product in enumerate(products):
            self._observe(matches.get(id(product)), product, place)
        if is_whole:
            found = {row["url_key"] for row in matches.values()}
            self._revised += [r | {"is_gone": True} for r in live if r["url_key"] not in found]
        self._save()
        return [*self._problems, *self._found]

    def _is_newer(self, row: Row) -> bool:
        return row["checked_at"] > self._at and not is_misdated(row["checked_at"], self._at)

    def _products(self) -> Iterator[Product]:
        for given in self._record.products:
            try:
                yield _checked(given)
            except Exception as error:  # the values are the spider's, and may raise anything
                self._problems += set_aside_once("Product", self._record.request, given, error)

    def _rows(self, column: str, values: Iterable[object]) -> list[Row]:
        query = select(_PRODUCTS).order_by(_PRODUCTS.c.url_key)
        return [
            dict(row)
            for some in chunks(list(values))
            for row in self._connection.execute(
                query.where(_PRODUCTS.c[column].in_(some))
            ).mappings()
        ]

    def _identity(self, product: Product) -> str:
        """A name alone may be another product's on another page."""
        label = product.sku or product.gtin or (self._shared["url"], product.name)
        return hash_of_key(self._record.spider, self._shared["domain"], label, product.currency)

    def _moved(self, strangers: list[Product], live: list[Row]) -> dict[int, Row]:
        groups: defaultdict[str, list[Product]] = defaultdict(list)
        for product in strangers:
            groups[self._identity(product)].append(product)
        taken = {row["url_key"] for row in live}
        candidates: defaultdict[str, list[Row]] = defaultdict(list)
        rows = self._rows("identity_hash", groups)
        for row in sorted(rows, key=lambda row: row["url"] != self._shared["url"]):
            if row["url_key"] not in taken and self._may_take(row):
                candidates[row["identity_hash"]].append(row)
        matches: dict[int, Row] = {}
        for identity, its_rows in candidates.items():
            matches |= _matched(its_rows, groups[identity])
        return matches

    def _may_take(self, row: Row) -> bool:
        """One SKU on two pages in one pass is two offers, as for two countries or branches."""
        seer = _Seer.of(row)
        if (seer.crawl, seer.pass_number) == (self._seer.crawl, self._seer.pass_number):
            return bool(row["is_gone"])
        return self._is_in_reach(row)

    def _is_in_reach(self, row: Row) -> bool:
        """Within one crawl the headers do not count: a token or a session is new at each run."""
        seer, is_same_request = _Seer.of(row), row["request_hash"] == self._shared["request_hash"]
        is_asked_alike = is_same_request and seer.visitor == self._seer.visitor
        return seer.crawl == self._seer.crawl or is_asked_alike

    def _observe(self, row: Row | None, new: Product, place: int) -> None:
        old = _last_known(row) if row else None
        if row and self._is_newer(row):
            return
        if row and old and (reason := comparing.what_vanished([(old, new)])):
            self._problems.append(BrokenPage(self._shared["url"], self._shared["domain"], reason))
            self._revised.append(row | self._shared | {"is_gone": False})
            return
        product, known = comparing.completed(old, new), comparing.last_known(old, new)
        # Exports are in order of key, so a page's products stay together and in order.
        key = row["url_key"] if row else f"{self._new_rows_key}-{place:06}"
        self._revised.append(
            {name: getattr(product, name) for name in _VALUES}
            | self._shared
            | {"url_key": key, "position": 0, "checked_at": self._at, "is_gone": False}
            | {"last_known": None if known == product else known.exported()}
            | {"identity_hash": self._identity(product)}
        )
        is_later = row and row["checked_at"] != self._at
        if is_later and (found := list(comparing.differences([(old, new)]))):
            self._changes += [self._change(key, each) for each in found]
            url, domain = self._shared["url"], self._shared["domain"]
            self._found.append(ProductChanges(key, url, domain, self._at, found))

    def _change(self, key: str, found: comparing.Difference) -> Row:
        of_product = ("name", "sku", "gtin", "currency", "price_source")
        return (
            {name: getattr(found.product, name) for name in of_product}
            | {name: self._shared[name] for name in ("url", "domain")}
            | {"url_key": key, "at": self._at}
            | {"proxy": self._record.proxy, "proxy_id": self._record.proxy_id}
            | {"field": found.field, "old": found.old, "new": found.new}
        )

    def _save(self) -> None:
        connection, body = self._connection, self._record.body
        if self._revised:
            connection.execute(upsert_into(_PRODUCTS, connection.dialect.name), self._revised)
        if self._changes:
            content_hash = hashlib.sha256(body).hexdigest()
            rows = [change | {"content_hash": content_hash} for change in self._changes]
            connection.execute(_INSERT_CHANGE, rows)
            if body and any(change["field"] in evidence.PROVEN_FIELDS for change in rows):
                evidence.keep_body(connection, content_hash, self._at, body)


def _matched(rows: list[Row], products: list[Product]) -> dict[int, Row]:
    """The row of each product that has one, by the product's `id`."""
    known = [_last_known(row) for row in rows]
    row_of = {id(old): row for old, row in zip(known, rows, strict=True)}
    pairs = comparing.pair_up(known, products)
    return {id(new): row_of[id(old)] for old, new in pairs if old and new and _is_same(old, new)}


def _is_same(old: Product, new: Product) -> bool:
    """A page's only product may be the last of a listing, so a new name is no proof of renaming."""
    shares_code = (old.sku and old.sku == new.sku) or (old.gtin and old.gtin == new.gtin)
    may_share_name = not (old.name and new.name) or old.name == new.name
    return bool(shares_code) or (may_share_name and not comparing.is_sibling(old, new))


def _last_known(row: Row) -> Product:
    known = row["last_known"]
    return Product.from_exported(known) if known else Product(*(row[name] for name in _VALUES))


def _checked(given: Mapping[str, Any]) -> Product:
    """As it will be read back. Raises ValueError, naming the field."""
    values: dict[str, Any] = {}
    for name in _VALUES:
        value = given.get(name)
        if name == "fields":
            values[name] = types.JSON_OBJECT.stored(name, value) or {}
        elif name in PRICES:
            values[name] = types.DECIMAL.stored(name, exact_price(name, value))
        else:
            is_number = name in ("sku", "gtin") and type(value) is int
            values[name] = types.TEXT.stored(name, str(value) if is_number else value)
    return Product(**values)
