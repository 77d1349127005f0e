"""Which of a page's products are the ones seen before. Shops reorder variants freely."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence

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
    """Each product in `after` with its earlier self or None, and then those that left."""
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
