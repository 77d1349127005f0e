"""`confirm_changes`: when a new price is believed, and when a page is looked at again.

A new price needs the look before it to agree. If a second proxy sees the old price instead, the
first one looks again: a glitch is gone by then, and a price for some visitors is not.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from crawler.politeness.ticket import Look, Ticket
from crawler.product import Product

_MOST_LOOKS = 3


def hash_of_prices(products: Iterable[Product]) -> str:
    prices = (
        ascii((each.sku, each.price and each.price.normalize(), each.currency)) for each in products
    )
    return hashlib.sha256("".join(sorted(prices)).encode()).hexdigest()[:16]


@dataclass(frozen=True, slots=True)
class Confirmation:
    """One look at a page's prices, beside the earlier looks of the same visit."""

    earlier: list[Look]
    look: Look
    has_other_proxy: bool = False
    is_rotating: bool = False

    @property
    def is_confirmed(self) -> bool:
        if not self.earlier or self.earlier[-1].prices != self.look.prices:
            return False
        return self._is_last or not self.has_other_proxy or self._is_another_visitor

    @property
    def why_unconfirmed(self) -> str | None:
        """What to tell the user if the price is held back at the last look."""
        if not self._is_last:
            return None
        if self._is_another_visitor:
            return (
                "the shop's prices depend on the visitor, as proxies keep seeing different ones; "
                "set `country` for this domain, or give it `cookies` that choose one"
            )
        return "its price differs from one visit to the next"

    def next_ticket(self, *, is_held: bool) -> Ticket | None:
        """That of a further look, if one is needed."""
        is_contradicted = bool(self.earlier) and self.earlier[-1].prices != self.look.prices
        if self._is_last or not (is_held or (is_contradicted and self._is_another_visitor)):
            return None
        first_proxy = self.earlier[0].proxy_id if is_contradicted else None
        return Ticket(looks=[*self.earlier, self.look], keep_proxy=first_proxy)

    @property
    def _is_last(self) -> bool:
        return len(self.earlier) + 1 >= _MOST_LOOKS

    @property
    def _is_another_visitor(self) -> bool:
        return self.is_rotating or self.earlier[-1].proxy_id != self.look.proxy_id
