"""What the keys beside a price in JSON say of sales, which a rule for that price alone misses."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, auto
from typing import Any

from crawler.extraction.products.in_json import PRICE_KEY, Keys, snake_case
from crawler.extraction.products.rules.data_values import number_of, price_of


class _Role(Enum):
    """What a key says of its amount."""

    SALE = auto()
    REGULAR = auto()
    FORMER = auto()
    CURRENT = auto()
    BARE = auto()
    """As `price`, which may or may not follow a sale."""


_ROLES = {
    **dict.fromkeys(("sale", "special", "discounted", "promo", "promotional"), _Role.SALE),
    **dict.fromkeys(("list", "regular", "base", "original", "normal", "standard"), _Role.REGULAR),
    **dict.fromkeys(("compare", "compare_at", "was", "old", "rrp", "msrp"), _Role.FORMER),
    **dict.fromkeys(("current", "final", "now", "actual", "selling"), _Role.CURRENT),
    "": _Role.BARE,
}
_UNITS = frozenset({"amount", "value", "in", "cents", "gross", "net"})
_REDUCTION = re.compile(r"sale|special|discount|promo|offer|deal|reduced|member")
_DATE = re.compile(r"_(?:from|to|until|starts?|ends?|date)(?:_|$)")
_NO_PRICE = re.compile(
    r"(?:^|_)(?:id|sku|currency|tax|vat|decimals|precision|digits|unit|count|quantity|formatted)"
    r"(?:_|$)"
)


@dataclass(frozen=True, slots=True)
class SalePair:
    """The keys of a sale price and a regular one, in one object."""

    depth: int
    """Their place among the keys that lead to the price."""
    sale: str
    regular: str
    may_be_zero: bool
    """Unless the reply shows that "no sale" is null or empty, it may be 0."""


class Siblings:
    """The keys beside a price's own, or beside that of its object, as in `sale.amount`."""

    def __init__(self, holders: Sequence[Any], keys: Keys) -> None:
        """`holders` has the object or array in which each key is looked up."""
        self._holders = holders
        self._keys = keys
        self._depth = len(keys) - 1
        is_wrapped = len(keys) > 1 and _role(keys[-2]) and _role(keys[-1]) is _Role.BARE
        if is_wrapped and not any(map(_meaning, self._prices())):
            self._depth -= 1

    def pair(self) -> SalePair | None:
        """None unless the price is plainly one of the two, and their amounts bear that out."""
        values = self._values()
        if not values:
            return None
        own = str(self._keys[self._depth])
        alike = [key for key in values if _unit(key) == _unit(own)]
        sales = [key for key in alike if _is_sale(key)]
        regulars = [key for key in alike if _role(key) is _Role.BARE]
        regulars = regulars or [key for key in alike if _role(key) is _Role.REGULAR]
        if _role(own) in (_Role.BARE, _Role.REGULAR):
            regulars = [own]
        if len(sales) != 1 or len(regulars) != 1 or own not in (*sales, *regulars):
            return None
        sale, regular = _amount(values[sales[0]]), _amount(values[regulars[0]])
        if sale and (sale != _amount(values[own]) or sale > (regular or 0)):
            return None
        return SalePair(self._depth, sales[0], regulars[0], values[sales[0]] not in (None, ""))

    def unclear(self, pair: SalePair | None) -> list[str]:
        """The names that may decide the price on another day, and that the rule does not read."""
        own = self._keys[self._depth]
        if _role(own) is _Role.CURRENT:
            return []
        read = {_meaning(key) for key in ((pair.sale, pair.regular) if pair else (own,))}
        harmless = {_Role.FORMER}
        if _role(pair.regular if pair else own) is _Role.BARE:
            harmless.add(_Role.REGULAR)
        prices = (key for key in self._prices() if _role(key) not in harmless)
        holder = self._holders[self._depth] if isinstance(own, str) else {}
        dates = (key for key in holder if _REDUCTION.search(key) and _DATE.search(snake_case(key)))
        others = (key for key in prices if _meaning(key) not in read)
        return list(dict.fromkeys((*others, *dates, *self._other_kinds())))

    def _values(self) -> dict[str, Any]:
        """Each key's amount, or its lack of one."""
        holder, inner = self._holders[self._depth], self._keys[self._depth + 1 :]
        values = {}
        for key, value in holder.items() if isinstance(holder, dict) else ():
            value = value.get(inner[0], value) if inner and isinstance(value, dict) else value
            is_in_place = not inner or isinstance(holder[key], dict)
            if value in (None, "") or (is_in_place and _amount(value) is not None):
                values[key] = value
        return values

    def _prices(self) -> Iterator[str]:
        is_among_prices = self._depth and PRICE_KEY.search(snake_case(self._keys[self._depth - 1]))
        for key in self._values():
            words = snake_case(key)
            is_named = _role(key) or PRICE_KEY.search(words) or _REDUCTION.search(words)
            if (is_among_prices or is_named) and not _NO_PRICE.search(words):
                yield key

    def _other_kinds(self) -> Iterator[str]:
        """As in `[{"type": "regular", "value": 9}, {"type": "sale", "value": 8}]`."""
        holder = self._holders[-1]
        if not (isinstance(holder, dict) and self._keys[1:] and isinstance(self._keys[-2], int)):
            return
        for key, kind in holder.items():
            if isinstance(kind, str) and _role(kind) in (_Role.SALE, _Role.REGULAR):
                kinds = (each.get(key) for each in self._holders[-2] if isinstance(each, dict))
                yield from (each for each in kinds if isinstance(each, str) and each != kind)


def _meaning(key: str | int) -> str:
    return "_".join(w for w in snake_case(key).split("_") if w != "price" and w not in _UNITS)


def _unit(key: str | int) -> frozenset[str]:
    """`price` and `sale_price_cents` cannot share a rule."""
    return _UNITS.intersection(snake_case(key).split("_"))


def _role(key: str | int) -> _Role | None:
    return _ROLES.get(_meaning(key))


def _is_sale(key: str) -> bool:
    return _role(key) is _Role.SALE


def _amount(value: Any) -> Decimal | None:
    number = number_of(value)
    return price_of(value, None) if number is None else number
