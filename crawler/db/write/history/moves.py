"""Compares a page's reading with its catalogue entry's, either way round.

The two word names, codes and stock differently, and one may know more variants. Only a price
means the same in both.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from crawler.db.write.history.comparing import Difference, Pair, as_text, completed
from crawler.db.write.records import ReadingRules
from crawler.product import Product

_WORD = re.compile(r"\w+")


def is_move(before: str | None, after: str | None) -> bool:
    """Takes two `rules_hash`es. Another visitor or other `fields` may see other prices."""
    old, new = ReadingRules.of(before), ReadingRules.of(after)
    is_alike = before is not None and (old.fields, old.visitor) == (new.fields, new.visitor)
    return is_alike and old.reader != new.reader and (old.is_of_catalogue or new.is_of_catalogue)


def pair_up(before: Sequence[Product], after: Sequence[Product]) -> list[Pair]:
    """Each product in `after` with its earlier self or None, and then those that are not shown."""
    old_places = places_before(before, after)
    pairs: list[Pair] = [
        (before[old_places[place]] if place in old_places else None, new)
        for place, new in enumerate(after)
    ]
    return pairs + [(old, None) for n, old in enumerate(before) if n not in old_places.values()]


def places_before(before: Sequence[Product], after: Sequence[Product]) -> dict[int, int]:
    """From a place in `after` to that of the same product in `before`."""
    found: dict[int, int] = {}
    for keys_of in (_skus, _gtins, _names, _own_words, _prices):
        old = _unique(keys_of(before), set(found.values()))
        new = _unique(keys_of(after), set(found))
        found |= {place: old[key] for key, place in new.items() if key in old}
    if not found and before and after and 1 in (len(before), len(after)):
        # A page that shows one variant shows the one that the catalogue puts first.
        same = (
            (place, n)
            for place, new in enumerate(after)
            for n, old in enumerate(before)
            if old.price == new.price
        )
        found = dict([next(same, (0, 0))])
    return found


def place_of_variant(old: Product, after: Sequence[Product], *, was_first: bool) -> int | None:
    """For one variant alone, whose siblings are not known. In doubt there is none."""
    if len(after) == 1:
        new = after[0]
        is_sibling = old.sku and new.sku and not old.sku.startswith(new.sku)
        return 0 if was_first and (old.price == new.price or not is_sibling) else None
    [name] = _names([old])
    by_name = [n for n, words in enumerate(_own_words(after)) if words and words <= name]
    by_price = [n for n, new in enumerate(after) if new.price == old.price]
    return next((places[0] for places in (by_name, by_price) if len(places) == 1), None)


def price_changes(pairs: Sequence[Pair]) -> Iterator[Difference]:
    for old, new in pairs:
        if old and new and old.currency == new.currency:
            was, now = old.price, new.price
            if None not in (was, now) and was != now:
                yield Difference("price", as_text(was), as_text(now), completed(old, new))


def _unique(keys: Sequence[Hashable], taken: set[int]) -> dict[Hashable, int]:
    places = defaultdict(list)
    for place, key in enumerate(keys):
        if key and place not in taken:
            places[key].append(place)
    return {key: place for key, (place, *others) in places.items() if not others}


def _skus(products: Sequence[Product]) -> Sequence[Hashable]:
    return [each.sku and each.sku.casefold() for each in products]


def _gtins(products: Sequence[Product]) -> Sequence[Hashable]:
    return [each.gtin for each in products]


def _names(products: Sequence[Product]) -> Sequence[frozenset[str]]:
    return [frozenset(_WORD.findall((each.name or "").casefold())) for each in products]


def _own_words(products: Sequence[Product]) -> Sequence[frozenset[str]]:
    """What tells variants apart: `Blue` is `Kettle - Blue` beside `Kettle - Red`."""
    names = _names(products)
    shared = frozenset.intersection(*names) if names else frozenset()
    return [name - shared for name in names]


def _prices(products: Sequence[Product]) -> Sequence[Hashable]:
    return [each.price for each in products]
