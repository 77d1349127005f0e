"""Which offers can be compared with our price: one rule for `report` and for price events."""

from collections.abc import Set
from typing import NamedTuple, Self

from crawler.currencies import meanings

SOLD_OUT = ("OutOfStock", "SoldOut", "Discontinued", "Reserved")
ON_ORDER = ("PreOrder", "PreSale", "BackOrder", "MadeToOrder")
IN_STORE_ONLY = ("InStoreOnly",)
NOT_IN_STOCK = frozenset({*SOLD_OUT, *ON_ORDER, *IN_STORE_ONLY})


def is_in_stock(availability: str | None) -> bool:
    """Any other stock counts, and so does none: many pages with a price state none."""
    return availability not in NOT_IN_STOCK


class OurCurrency(NamedTuple):
    """The currency of our prices for one product, as far as the watchlist and its shops tell."""

    candidates: Set[str]
    is_stated: bool
    is_named_anywhere: bool

    @classmethod
    def of(cls, written: str | None, of_shops: Set[str]) -> Self:
        """`of_shops` has last known currencies too: ours must not change as one shop fails."""
        possible = set(meanings(written) if written else ())
        is_stated = len(possible) == 1
        candidates = possible if is_stated else of_shops & (possible or of_shops)
        return cls(candidates, is_stated, bool(possible or of_shops))

    @property
    def code(self) -> str | None:
        return next(iter(self.candidates)) if len(self.candidates) == 1 else None

    def is_that_of(self, theirs: str | None) -> bool:
        return theirs == self.code if theirs else not self.is_named_anywhere
