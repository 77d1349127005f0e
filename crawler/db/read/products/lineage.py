"""Tells which of a page's changes are about one product, whatever it was called at the time."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple, Self

from crawler.db.sql.statements import AnyRow
from crawler.product import FROM_CATALOGUE

_OF_THE_PAGE = frozenset({"status", "title", "text"})


class Label(NamedTuple):
    """What a row of `changes` or `products` says of its product."""

    name: str | None
    sku: str | None
    gtin: str | None
    currency: str | None

    @classmethod
    def of(cls, row: AnyRow) -> Self:
        return cls(row.name, row.sku, row.gtin, row.currency)


@dataclass(eq=False, slots=True)
class Lineage:
    """One product's changes, oldest first, and its latest label."""

    label: Label
    changes: list[AnyRow] = field(default_factory=list)


def is_about_the_page(change: AnyRow) -> bool:
    return change.field in _OF_THE_PAGE and not any(Label.of(change))


def lineages(changes: Sequence[AnyRow], products: Sequence[AnyRow]) -> list[Lineage]:
    """Takes one page's changes, oldest first, and its products of today.

    Each of those has a lineage with just that label. One that has none has left the page.
    """
    of_products = [each for each in changes if not is_about_the_page(each)]
    left = {Label.of(each) for each in of_products if each.field == "product" and each.new is None}
    present = [Label.of(each) for each in products]
    rows = (*of_products, *products)
    catalogued = {Label.of(each) for each in rows if each.price_source == FROM_CATALOGUE}
    tracer = _Tracer({*present, *left}, catalogued)
    for _, of_visit in groupby(of_products, attrgetter("at")):
        by_label: defaultdict[Label, list[AnyRow]] = defaultdict(list)
        for change in of_visit:
            by_label[Label.of(change)].append(change)
        tracer.visit(by_label)
    tracer.visit({label: [] for label in present})
    return tracer.lineages


class _Tracer:
    """Follows labels from visit to visit. In doubt it begins a lineage rather than mix two."""

    def __init__(self, distinct: set[Label], catalogued: set[Label]) -> None:
        self.lineages: list[Lineage] = []
        self._latest: dict[Label, Lineage] = {}
        self._distinct = distinct
        self._catalogued = catalogued

    def visit(self, changes: dict[Label, list[AnyRow]]) -> None:
        before = {label: _label_before(label, rows) for label, rows in changes.items()}
        earlier = set(before.values())
        found = {
            label: self._latest.pop(was, None)
            or (None if any(map(_is_arrival, changes[label])) else self._alike(was, earlier))
            for label, was in before.items()
        }
        for label, lineage in found.items():
            if lineage is None:
                self.lineages.append(lineage := Lineage(label))
            lineage.label = label
            lineage.changes += changes[label]
            self._latest[label] = lineage

    def _alike(self, label: Label, of_visit: set[Label]) -> Lineage | None:
        """No change is recorded when a name or code first appears, or new rules read another."""
        for fits in (_agree, _share_a_code, self._is_namesake_across_move, self._is_across_move):
            known = [each for each in self._latest if each not in of_visit and fits(each, label)]
            if len(known) == 1 and self._has_one_heir(known[0], of_visit, fits):
                return self._latest.pop(known[0])
        return None

    def _is_across_move(self, one: Label, other: Label) -> bool:
        """A catalogue and a page may give one product different names and codes."""
        is_move = (one in self._catalogued) != (other in self._catalogued)
        return is_move and one.currency == other.currency

    def _is_namesake_across_move(self, one: Label, other: Label) -> bool:
        return one.name == other.name and self._is_across_move(one, other)

    def _has_one_heir(
        self, old: Label, of_visit: set[Label], fits: Callable[[Label, Label], bool]
    ) -> bool:
        groups = (of_visit, self._distinct)
        return all(sum(fits(old, each) for each in labels) <= 1 for labels in groups)


def _label_before(label: Label, changes: list[AnyRow]) -> Label:
    return label._replace(**{c.field: c.old for c in changes if c.field in Label._fields})


def _is_arrival(change: AnyRow) -> bool:
    return change.field == "product" and change.old is None


def _agree(one: Label, other: Label) -> bool:
    return all(a is None or b is None or a == b for a, b in zip(one, other, strict=True))


def _share_a_code(one: Label, other: Label) -> bool:
    is_shared = (one.sku and one.sku == other.sku) or (one.gtin and one.gtin == other.gtin)
    return bool(is_shared) and _agree(one._replace(name=None), other)
