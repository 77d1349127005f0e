"""A list of products: one that a rule names, or that the price's JMESPath runs through."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import takewhile
from operator import eq
from typing import Any, Self

from crawler.config.fields import FieldRule, names_list
from crawler.extraction.products.rules.reading import read_fields
from crawler.extraction.products.rules.scopes import (
    LONGEST_LIST,
    DataScope,
    Match,
    PageScope,
    Scope,
    Unreadable,
    flattened,
)

IDENTITIES = frozenset({"sku", "gtin", "name"})
_TELLING = IDENTITIES | {"price"}


@dataclass(frozen=True, slots=True)
class ProductList:
    """A domain's rules, sorted into those for each product and those for the page."""

    name: str
    """Of the rule that gives the list."""
    rule: FieldRule
    for_each: dict[str, FieldRule]
    for_page: dict[str, FieldRule]

    @classmethod
    def among(cls, rules: Mapping[str, FieldRule]) -> Self | None:
        if name := next((name for name in rules if names_list(name, rules[name])), None):
            others = {other: rule for other, rule in rules.items() if other != name}
            each = {other: rule for other, rule in others.items() if rule.scope == "product"}
        elif (price := rules.get("price")) and len(price.steps) > 1:
            name, others = "price", dict(rules)
            each = {other: rule for other, rule in rules.items() if _shared_lists(rule, price)}
            if IDENTITIES.isdisjoint(each):
                return None
        else:
            return None
        page = {other: rule for other, rule in others.items() if other not in each}
        return cls(name=name, rule=rules[name], for_each=each, for_page=page)

    def scopes(self, page: PageScope) -> list[Scope]:
        found = self._in_json(page) if self.rule.query else page.elements(self.rule)
        if len(found) > LONGEST_LIST:
            raise Unreadable(f"its list has more than {LONGEST_LIST:,} products")
        return found

    def read(self, page: PageScope, currency: str | None) -> list[dict[str, object]]:
        """Each product's values. An element with no price, code or name, as an advert, is none."""
        if not (scopes := self.scopes(page)):
            return []
        shared = read_fields(page, self._with_outer_currency(), currency)
        currency = str(shared.get("currency") or currency or "") or None
        read = (read_fields(scope, self.for_each, currency) for scope in scopes)
        # By value, since a list may show one product twice.
        own = {frozenset(each.items()): each for each in read if each.keys() & _TELLING}
        if len(own) > 1 and any(map(IDENTITIES.isdisjoint, own.values())):
            raise Unreadable("a product in its list has no sku, gtin or name to be known by")
        return [shared | each for each in own.values()]

    def _with_outer_currency(self) -> dict[str, FieldRule]:
        """JSON often states the currency once, beside the list."""
        rule = self.for_each.get("currency")
        if not (rule and rule.query and self.rule.query and self.name not in self.for_each):
            return self.for_page
        place = self.rule.model_dump(include={"css", "xpath", "attr"})
        return {"currency": FieldRule(json=rule.json_path, **place), **self.for_page}

    def _in_json(self, page: PageScope) -> list[Scope]:
        for documents, is_narrowed in page.documents(self.rule):
            lists = list(filter(None, map(self._elements, documents)))
            if any(other != lists[0] for other in lists[1:]):
                raise Unreadable(f"{self.name} matches several lists; start it with the variable")
            if lists and self.name in self.for_each:
                return [_Row(chain, page, self.rule, is_narrowed) for chain in lists[0]]
            if lists:
                return [DataScope(each, page.searcher) for each in lists[0]]
        return []

    def _elements(self, document: Any) -> list[Any]:
        assert self.rule.query
        if self.name not in self.for_each:
            return flattened(self.rule.query.search(document))
        chains: list[tuple[Any, ...]] = [(document,)]
        for depth, step in enumerate(self.rule.steps[:-1]):
            # A product whose inner list is empty has lost its price, and has not gone.
            missing = [None] if depth else []
            chains = [
                (*chain, each)
                for chain in chains
                for each in _members(step.search(chain[-1])) or missing
            ]
        return chains


class _Row(Scope):
    """One element of the price's innermost list, after the document and the elements around it."""

    def __init__(
        self, chain: tuple[Any, ...], page: Scope, price: FieldRule, is_narrowed: bool
    ) -> None:
        super().__init__(page.searcher)
        self._chain = chain
        self._price = price
        self._spent_regex = price.regex if is_narrowed else None

    def matches(self, rule: FieldRule) -> Iterator[list[Match]]:
        depth = _shared_lists(rule, self._price)
        holders = [self._chain[depth]]
        for step in rule.steps[depth:-1]:
            holders = [each for holder in holders for each in _members(step.search(holder))]
        found = list(map(rule.steps[-1].search, holders))
        yield self.json_matches(found, None if rule.regex == self._spent_regex else rule.pattern)


def _members(found: Any) -> list[Any]:
    return flattened(found) if isinstance(found, list) else []


def _shared_lists(rule: FieldRule, price: FieldRule) -> int:
    """How many of the price's lists, from the outermost, the rule runs through as well."""
    if (rule.selector, rule.attr) != (price.selector, price.attr):
        return 0
    return sum(takewhile(bool, map(eq, rule.steps[:-1], price.steps[:-1])))
