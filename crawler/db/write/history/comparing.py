"""Compares a page's products with those seen before, and tells a change from a failure to read."""

import json
import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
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


def pair_up(
    before: Sequence[Product], after: Sequence[Product], *, is_list: bool = False
) -> list[Pair]:
    """Each product in `after` with its earlier self or None, and then those that left.

    Position counts for nothing, since shops reorder variants freely.
    """
    if len(before) == len(after) == 1 and not _is_replaced(before[0], after[0], is_list=is_list):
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
            if place not in matches and queue and not is_sibling(before[queue[0]], new):
                matches[place] = unmatched.pop(queue.popleft())
    pairs: list[Pair] = [(matches.get(place), new) for place, new in enumerate(after)]
    return pairs + [(old, None) for old in unmatched.values()]


def is_sibling(old: Product, new: Product) -> bool:
    """Variants often share a name, and sometimes a SKU, but never a GTIN."""
    if old.gtin and new.gtin:
        return old.gtin != new.gtin
    return bool(old.sku and new.sku) and old.sku != new.sku


def _is_replaced(old: Product, new: Product, *, is_list: bool) -> bool:
    """A page's URL vouches for its one product, as a list's does not."""
    if is_list:
        return _label(old) != _label(new)
    has_only_codes = new.name is None and new.price_source == "field"
    return is_sibling(old, new) and (old.name != new.name or has_only_codes)


# A product does not lose these, so one that is missing was only left out.
_LASTING = ("name", "sku", "gtin", "brand", "currency")
_PAGE_SOURCES = ("json-ld", "microdata", "rdfa", "open-graph", "visible", "script")
_UNAVAILABLE = re.compile(r"out.?of.?stock|sold.?out|discontinued|unavailable", re.IGNORECASE)
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")


@dataclass(frozen=True, slots=True)
class Difference:
    """One value that changed, of a product or else of the page."""

    field: str
    old: str | None
    new: str | None
    product: Product | None = None


@dataclass(frozen=True, slots=True)
class ProductChanges:
    """What one visit found changed, under the `url_key` of its rows in `changes`."""

    url_key: str
    url: str
    domain: str
    at: datetime
    differences: Sequence[Difference]
    is_list: bool = False


def what_vanished(pairs: Sequence[Pair], *, is_list: bool = False) -> str | None:
    """Why these products cannot be believed, if they cannot.

    In a list, the other products' prices show that the rule still works.
    """
    before = [old for old, _ in pairs if old]
    after = [new for _, new in pairs if new]
    if before and not after:
        return "the product is no longer found"
    lost_one = any(old and new and old.price is not None and lacks_price(new) for old, new in pairs)
    lost_all = any(old.price is not None for old in before) and all(map(lacks_price, after))
    still_works = is_list and any(new.price is not None for new in after)
    if (lost_one and not still_works) or lost_all or _is_page_for_data(before, after):
        return "the price is no longer found"
    if any(old and new and _may_be_other_currency(old, new) for old, new in pairs):
        return "the price is new, and its currency is no longer found"
    return None


def _is_page_for_data(before: Sequence[Product], after: Sequence[Product]) -> bool:
    """Whether a page with a price of its own stands where rules have read JSON."""
    was_by_rule = any(old.price_source == "field" for old in before)
    return was_by_rule and after[0].price_source in _PAGE_SOURCES


def completed(old: Product | None, new: Product) -> Product:
    """With what identifies it, where the page has left that out."""
    return _filled(old, new, _LASTING)


def last_known(old: Product | None, new: Product) -> Product:
    """With the earlier value of all that could not be read, for the next visit to compare with."""
    if old is None or _is_new_currency(old, new):
        return completed(old, new)
    known = _filled(old, new, (*_LASTING, "price", "availability"))
    return replace(known, fields=old.fields | _read_fields(new))


def _filled(old: Product | None, new: Product, names: Sequence[str]) -> Product:
    if old is None:
        return new
    return replace(new, **{n: getattr(old, n) for n in names if getattr(new, n) is None})


def differences(pairs: Sequence[Pair]) -> Iterator[Difference]:
    for old, new in pairs:
        if not (old and new):
            yield Difference("product", _label(old), _label(new), old or new)
        elif _is_new_currency(old, new):
            yield Difference("currency", old.currency, new.currency, completed(old, new))
        else:
            yield from _between(old, last_known(old, new))


def _between(old: Product, new: Product) -> Iterator[Difference]:
    known = [name for name in _LASTING if getattr(old, name) is not None]
    for name in ("price", "availability", *known):
        was, now = getattr(old, name), getattr(new, name)
        if was != now:
            yield Difference(name, as_text(was), as_text(now), new)
    for name, now in new.fields.items():
        if _comparable(was := old.fields.get(name)) != _comparable(now):
            yield Difference(name, as_text(was), as_text(now), new)


def _is_new_currency(old: Product, new: Product) -> bool:
    """Also when one is stated for the first time, with another amount."""
    if new.currency in (None, old.currency):
        return False
    return old.currency is not None or _is_new_amount(old, new)


def _may_be_other_currency(old: Product, new: Product) -> bool:
    return bool(old.currency) and not new.currency and _is_new_amount(old, new)


def _is_new_amount(old: Product, new: Product) -> bool:
    return None not in (old.price, new.price) and old.price != new.price


def _read_fields(product: Product) -> dict[str, object]:
    return {name: value for name, value in product.fields.items() if value is not None}


def lacks_price(product: Product) -> bool:
    return product.price is None and not says_unavailable(product.availability)


def says_unavailable(availability: str | None) -> bool:
    """Also in a spider's own words."""
    return bool(_UNAVAILABLE.search(availability or ""))


def _label(product: Product | None) -> str | None:
    return None if product is None else product.sku or product.gtin or product.name or ""


def _comparable(value: object) -> object:
    """JSON holds decimals as strings, and 10.0 is 10.00."""
    if isinstance(value, list):
        return [_comparable(member) for member in value]
    return Decimal(value) if isinstance(value, str) and _DECIMAL.fullmatch(value) else value


def as_text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return f"{value:f}" if isinstance(value, Decimal) else json.dumps(value, ensure_ascii=False)
