"""Compares a page's products with those seen before, and tells a change from a failure to read."""

import json
import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from crawler.product import Product

Pair = tuple[Product | None, Product | None]

# Strongest first. The first keeps apart offers that differ in nothing but their terms.
_IDENTITIES: tuple[Callable[[Product], Hashable], ...] = (
    lambda p: (p.sku, p.gtin, p.name, p.currency, p.price, p.availability),
    lambda p: (p.sku, p.gtin, p.name, p.currency, p.price),
    lambda p: (p.sku, p.gtin, p.name, p.currency),
    lambda p: p.sku,
    lambda p: p.gtin,
    lambda p: p.name,
)


def pair_up(before: Sequence[Product], after: Sequence[Product]) -> list[Pair]:
    """Each product in `after` with its earlier self or None, and then those that left.

    Position counts for nothing, since shops reorder variants freely.
    """
    if len(before) == len(after) == 1 and not _is_replaced(before[0], after[0]):
        return [(before[0], after[0])]
    unmatched = dict(enumerate(before))
    matches: dict[int, Product] = {}
    for identity in _IDENTITIES:
        waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for index, old in unmatched.items():
            waiting[identity(old)].append(index)
        waiting.pop(None, None)
        for place, new in enumerate(after):
            queue = waiting.get(identity(new))
            if place not in matches and queue and not _is_sibling(before[queue[0]], new):
                matches[place] = unmatched.pop(queue.popleft())
    pairs: list[Pair] = [(matches.get(place), new) for place, new in enumerate(after)]
    return pairs + [(old, None) for old in unmatched.values()]


def _is_sibling(old: Product, new: Product) -> bool:
    """Variants often share a name, and sometimes a SKU, but never a GTIN."""
    if old.gtin and new.gtin:
        return old.gtin != new.gtin
    return bool(old.sku and new.sku) and old.sku != new.sku


def _is_replaced(old: Product, new: Product) -> bool:
    return _is_sibling(old, new) and old.name != new.name


# A product does not lose these, so one that is missing was only left out.
_LASTING = ("name", "sku", "gtin", "brand", "currency")
_UNAVAILABLE = re.compile(r"out.?of.?stock|sold.?out|discontinued|unavailable", re.IGNORECASE)
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")


@dataclass(frozen=True, slots=True)
class Difference:
    """One value that changed, of a product or else of the page."""

    field: str
    old: str | None
    new: str | None
    product: Product | None = None


def what_vanished(pairs: Sequence[Pair]) -> str | None:
    """Why these products cannot be believed, if they cannot."""
    before = [old for old, _ in pairs if old]
    after = [new for _, new in pairs if new]
    if before and not after:
        return "the product is no longer found"
    lost_one = any(
        old and new and old.price is not None and _lacks_price(new) for old, new in pairs
    )
    lost_all = any(old.price is not None for old in before) and all(map(_lacks_price, after))
    return "the price is no longer found" if lost_one or lost_all else None


def completed(old: Product | None, new: Product) -> Product:
    if old is None:
        return new
    kept = {name: getattr(old, name) for name in _LASTING if getattr(new, name) is None}
    return replace(new, **kept)


def differences(pairs: Sequence[Pair]) -> Iterator[Difference]:
    for old, new in pairs:
        if old and new:
            yield from _between(old, completed(old, new))
        else:
            yield Difference("product", _label(old), _label(new), old or new)


def _between(old: Product, new: Product) -> Iterator[Difference]:
    known = [name for name in _LASTING if getattr(old, name) is not None]
    for name in ("price", "availability", *known):
        was, now = getattr(old, name), getattr(new, name)
        if was != now:
            yield Difference(name, _text(was), _text(now), new)
    for name in {**old.fields, **new.fields}:
        was, now = old.fields.get(name), new.fields.get(name)
        if _comparable(was) != _comparable(now):
            yield Difference(name, _text(was), _text(now), new)


def _lacks_price(product: Product) -> bool:
    return product.price is None and not _UNAVAILABLE.search(product.availability or "")


def _label(product: Product | None) -> str | None:
    return None if product is None else product.sku or product.gtin or product.name or ""


def _comparable(value: object) -> object:
    """JSON holds decimals as strings, and 10.0 is 10.00."""
    if isinstance(value, list):
        return [_comparable(member) for member in value]
    return Decimal(value) if isinstance(value, str) and _DECIMAL.fullmatch(value) else value


def _text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return f"{value:f}" if isinstance(value, Decimal) else json.dumps(value, ensure_ascii=False)
