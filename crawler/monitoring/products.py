"""The watchlist's products, compared, for the dashboard and the API: a page of them, or one."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum, auto
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from sqlalchemy import Engine

from crawler.db.listings.coverage import has_no_price
from crawler.db.listings.offers import is_in_stock
from crawler.db.listings.read import Listing
from crawler.db.read.products import listed
from crawler.db.read.products.listed_history import ListedPrice, prices_of
from crawler.db.sql.columns import storable
from crawler.monitoring.comparison import Comparison, compare

MOST_COMPARED = 500
"""To count the dearer products. With more candidates than this, only a page is compared."""


class Only(StrEnum):
    """A filter on products."""

    DEARER = auto()
    UNPRICED = auto()
    ADDED = auto()


class Found(NamedTuple):
    """One page of products."""

    products: list[Comparison]
    total: int
    is_exact: bool = True
    """If not, `total` is an upper bound, and a page may be short."""


class Products:
    """The products that have watched listings, at one moment."""

    def __init__(self, engine: Engine, now: datetime) -> None:
        self._engine, self._now = engine, now

    @cached_property
    def counts(self) -> listed.ProductCounts:
        return listed.count_products(self._engine, self._now)

    def count_dearer(self) -> Found:
        if self.counts.maybe_dearer > MOST_COMPARED:
            return Found([], self.counts.maybe_dearer, is_exact=False)
        return self.find(only=Only.DEARER, limit=0, offset=0)

    def find(self, search: str = "", only: Only | None = None, *, limit: int, offset: int) -> Found:
        if not (search or only):
            codes = listed.page_of_codes(self._engine, limit=limit, offset=offset)
            return Found(self._compared(codes), self.counts.listed)
        codes = self._codes(search, only)
        if only is not Only.DEARER:
            return Found(self._compared(codes[offset : offset + limit]), len(codes))
        if len(codes) > MOST_COMPARED:
            return Found(self._dearer(codes[offset : offset + limit]), len(codes), is_exact=False)
        dearer = self._dearer(codes)
        return Found(dearer[offset : offset + limit], len(dearer))

    @cached_property
    def _may_be_dearer(self) -> list[str]:
        return listed.codes_where(self._engine, listed.may_undercut(self._now))

    def _codes(self, search: str, only: Only | None) -> list[str]:
        engine = self._engine
        matching = listed.codes_where(engine, listed.matches(engine, search)) if search else None
        if only is Only.DEARER:
            wanted = self._may_be_dearer
        elif only is Only.UNPRICED:
            wanted = listed.codes_where(engine, has_no_price(self._now))
        elif only is Only.ADDED:
            wanted = listed.codes_where(engine, listed.IS_ADDED)
        else:
            return matching or []
        return wanted if matching is None else [*filter(set(matching).__contains__, wanted)]

    def _dearer(self, codes: Sequence[str]) -> list[Comparison]:
        return [each for each in self._compared(codes) if each.is_dearer]

    def _compared(self, codes: Sequence[str]) -> list[Comparison]:
        groups = map(_watched, listed.listings_of(self._engine, codes).values())
        return [compare(group, self._now) for group in groups if group]


@dataclass(frozen=True, slots=True)
class ProductDetail:
    """One product with its history."""

    code: str
    comparison: Comparison | None
    """None once none of its listings is watched."""
    removed: list[Listing]
    prices: dict[int, list[ListedPrice]]
    """By listing id. Of removed listings only if no other is left: one may have been a mistake."""

    @property
    def listings(self) -> list[Listing]:
        """Those that have `prices`."""
        return (
            [each.listing for each in self.comparison.offers] if self.comparison else self.removed
        )

    @property
    def history(self) -> list[ListedPrice]:
        """Newest first."""
        every = (each for of_listing in self.prices.values() for each in of_listing)
        return sorted(every, key=attrgetter("at"), reverse=True)

    @property
    def record_lows(self) -> dict[str | None, ListedPrice]:
        """In each currency, the lowest price that a shop has had in stock, when it first had it."""
        lows: dict[str | None, ListedPrice] = {}
        for each in self.history:
            if each.price and not each.is_superseded and is_in_stock(each.availability):
                low = lows.get(each.currency, each).price
                if low and each.price <= low:
                    lows[each.currency] = each
        return lows


def product_detail(engine: Engine, code: str, now: datetime) -> ProductDetail | None:
    code = storable(code)
    if not (listings := listed.listings_of(engine, [code])[code]):
        return None
    watched = _watched(listings)
    return ProductDetail(
        code=code,
        comparison=compare(watched, now) if watched else None,
        removed=[each for each in listings if not each.is_watched],
        prices=prices_of(engine, watched or listings),
    )


def _watched(listings: list[Listing]) -> list[Listing]:
    return [each for each in listings if each.is_watched]
