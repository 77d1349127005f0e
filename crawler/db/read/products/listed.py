"""Finds the products that have watched listings, in the watchlist's order."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Double, Engine, and_, cast, func, or_, select

from crawler import currencies
from crawler.db.control.orders import why_not_addable
from crawler.db.listings.added import key_of_listed
from crawler.db.listings.coverage import IS_WATCHED_ROW, has_no_price
from crawler.db.listings.offers import NOT_IN_STOCK
from crawler.db.listings.read import LISTINGS, SELECT_LISTINGS, Listing
from crawler.db.models import ListingRow
from crawler.db.read.products.searching import mentions
from crawler.db.sql.transactions import read_rows, reading

IS_ADDED = ListingRow.line.is_(None)
_SEARCHED = LISTINGS.c["product", "name", "sku", "gtin", "our_gtin", "domain", "url"]
_IN_ORDER = (ListingRow.line.nulls_last(), ListingRow.id)
_PRODUCTS = select(ListingRow.product).where(IS_WATCHED_ROW)


class ProductCounts(NamedTuple):
    """Numbers of products."""

    listed: int
    unpriced: int
    """With a listing that has no current price."""
    added: int
    """With a listing that is in no watchlist."""
    maybe_dearer: int


def count_products(engine: Engine, now: datetime) -> ProductCounts:
    """The first count needs only an index, and the others share one scan."""
    every = select(func.count()).select_from(_PRODUCTS.distinct().subquery()).scalar_subquery()
    products = func.count(ListingRow.product.distinct())
    of_kinds = map(products.filter, (has_no_price(now), IS_ADDED, may_undercut(now)))
    return ProductCounts._make(read_rows(engine, select(every, *of_kinds).where(IS_WATCHED_ROW))[0])


def page_of_codes(engine: Engine, *, limit: int, offset: int) -> list[str]:
    first = (func.min(ListingRow.line).nulls_last(), func.min(ListingRow.id))
    query = _PRODUCTS.group_by(ListingRow.product).order_by(*first)
    return [code for (code,) in read_rows(engine, query.limit(limit).offset(offset))]


def codes_where(engine: Engine, condition: ColumnElement[bool]) -> list[str]:
    """Of the products of which any watched listing meets it."""
    with reading(engine) as connection:
        codes = connection.scalars(_PRODUCTS.where(condition).order_by(*_IN_ORDER)).all()
    return [*dict.fromkeys(codes)]


def matches(engine: Engine, search: str) -> ColumnElement[bool]:
    """A whole URL is found however it is spelled."""
    found = mentions(_SEARCHED, search, engine.dialect.name)
    if why_not_addable(search):
        return found
    return found | (ListingRow.url_key == key_of_listed(search))


def may_undercut(now: datetime) -> ColumnElement[bool]:
    """True of every offer that makes us dearer, and of some in a currency that is not ours."""
    listing = ListingRow
    return and_(
        cast(listing.price, Double) < cast(listing.our_price, Double),
        listing.cause.is_(None),
        listing.stale_at > now,
        func.coalesce(listing.availability, "").not_in(NOT_IN_STOCK),
        or_(
            listing.our_currency.is_(None),
            listing.our_currency == listing.currency,
            listing.our_currency.not_in(currencies.codes()),
        ),
    )


def listings_of(engine: Engine, codes: Sequence[str]) -> dict[str, list[Listing]]:
    """Each product's listings, watched or not, in the order of `codes`."""
    found: dict[str, list[Listing]] = {code: [] for code in codes}
    query = SELECT_LISTINGS.where(ListingRow.product.in_(codes)).order_by(*_IN_ORDER)
    for row in read_rows(engine, query):
        found[row.product].append(Listing(*row))
    return found


def listed_as(engine: Engine, url: str) -> list[str]:
    """The products for which this URL is watched."""
    query = _PRODUCTS.filter_by(url_key=key_of_listed(url))
    return [code for (code,) in read_rows(engine, query)]


def tied_to(engine: Engine, page_key: str, sku: str | None) -> list[str]:
    """The products whose watched listings have led to this product of a page."""
    query = _PRODUCTS.filter_by(page_key=page_key, sku=sku)
    return sorted({code for (code,) in read_rows(engine, query)})
