"""A page's products: what it states itself, with the domain's `fields` on top."""

import logging
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property

from parsel import Selector
from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.config.fields import FieldRule
from crawler.currencies import currency_code, currency_in
from crawler.extraction.document import Document, collapsed
from crawler.extraction.products import money
from crawler.extraction.products.availability import availability_of
from crawler.extraction.products.candidates import Source
from crawler.extraction.products.finding import find_products
from crawler.extraction.products.values import text_of
from crawler.extraction.products.visible.amounts import first_amount
from crawler.product import BUILT_IN_FIELDS, Product

logger = logging.getLogger(__name__)
_NO = frozenset({"false", "no", "0", "off"})
_NEGATIVE = re.compile(r"(?:^|\s)[-−]\d")
_Match = tuple[str, LexborNode | None]
"""A rule's text, and the element if the text is all that it holds."""


@dataclass(slots=True)
class Extraction:
    """The products read from a page, and the fields that failed."""

    products: list[Product] = field(default_factory=list)
    """The page's main product, then its other variants."""
    broken: list[str] = field(default_factory=list)
    """The required fields that did not match. Whether the page should have them is not known
    here when `products` is empty."""


def extract(document: Document, url: str, fields: Mapping[str, FieldRule]) -> Extraction:
    try:
        return _extract(document, url, fields)
    except Exception:
        # One odd page must not cost the crawl, nor the page's own row.
        logger.warning("Could not read the products of %s", url, exc_info=True)
        return Extraction(broken=[name for name, rule in fields.items() if rule.required])


def _extract(document: Document, url: str, fields: Mapping[str, FieldRule]) -> Extraction:
    products = find_products(document, url) if document.is_html else []
    if not fields:
        return Extraction(products)
    values = read_fields(document, fields)
    if not products and (values.keys() & {"price", "sku", "gtin"} or _all_required(values, fields)):
        heading = document.tree.css_first("h1")
        products = [Product(name=(heading and text_of(heading.text())) or document.title)]
    if products:
        apply_fields(products[0], values, fields)
    broken = [name for name, rule in fields.items() if rule.required and name not in values]
    return Extraction(products, broken)


def _all_required(values: Mapping[str, object], fields: Mapping[str, FieldRule]) -> bool:
    required = {name for name, rule in fields.items() if rule.required} - {"name"}
    return bool(required) and required <= values.keys()


def read_fields(document: Document, rules: Mapping[str, FieldRule]) -> dict[str, object]:
    """Each rule's first match that reads as its type. A rule with none is left out."""
    matcher = _Matcher(document)
    values: dict[str, object] = {}
    for name, rule in rules.items():
        for text, node in matcher.matches(rule):
            value = _typed(name, rule, collapsed(text))
            if node is not None and (name == "price" or rule.type == "price"):
                value = _price_in(node, rule) or value
            if value is not None:
                values[name] = value
                if name == "price" and (currency := currency_in(text)):
                    values.setdefault("currency", currency)
                break
    return values


def texts_matching(document: Document, rule: FieldRule) -> list[str]:
    """Every match, whether or not it reads as the rule's type."""
    return [collapsed(text) for text, _ in _Matcher(document).matches(rule)]


def _price_in(node: LexborNode, rule: FieldRule) -> Decimal | None:
    """An element's text alone would run raised cents and footnote marks into the figure."""
    if rule.type == "decimal" or not any(node.iter()):
        return None
    shown = first_amount(node)
    return shown[0] if shown else None


def apply_fields(
    product: Product, values: Mapping[str, object], rules: Mapping[str, FieldRule]
) -> None:
    found_currency = product.currency
    for name, rule in rules.items():
        if name in BUILT_IN_FIELDS:
            # No falling back on the value that the rule is there to replace: it would look changed.
            setattr(product, name, values.get(name, _unmatched(name, rule)))
        elif (value := values.get(name, _unmatched(name, rule))) is not None:
            product.fields[name] = value
    if "currency" in values:
        product.currency = str(values["currency"])
    if "price" in rules:
        product.price_source = None if product.price is None else Source.FIELD.value
        is_above = product.price and product.regular_price and product.regular_price > product.price
        if not is_above or found_currency not in (None, product.currency):
            product.regular_price = None


def _unmatched(name: str, rule: FieldRule) -> object:
    if rule.type != "bool" or rule.required:
        return None
    return "OutOfStock" if name == "availability" else False


def _typed(name: str, rule: FieldRule, text: str) -> object:
    if rule.type == "bool":
        answer = text.lower() not in _NO
        return availability_of(answer) if name == "availability" else answer
    if name == "price" or rule.type == "price":
        stated = rule.attribute or rule.type == "decimal"
        return (
            money.stated_amount(text) if stated else money.written_amount(text, currency_in(text))
        )
    if rule.type in ("decimal", "int"):
        return _number(text, whole=rule.type == "int")
    if name == "availability":
        return availability_of(text)
    return currency_code(text) if name == "currency" else text or None


def _number(text: str, *, whole: bool) -> object:
    amount = None if whole else money.stated_amount(text.lstrip("-−"))
    if (amount := amount or money.written_amount(text)) is None:
        return None
    signed = -amount if _NEGATIVE.search(text) else amount
    return int(signed) if whole else signed


class _Matcher:
    def __init__(self, document: Document) -> None:
        self._tree = document.tree

    @cached_property
    def _selector(self) -> Selector:
        # From the tree, so that a path copied from a browser, with its <tbody>, matches.
        return Selector(text=self._tree.html or "<p>", type="html")

    def matches(self, rule: FieldRule) -> Iterator[_Match]:
        if rule.path:
            yield from self._at_path(rule.path, rule.attr and rule.attribute)
            return
        for node in self._tree.css(rule.elements):
            if not rule.attribute:
                yield (node.text(deep=False), None) if rule.own_text_only else (node.text(), node)
            elif rule.attribute in node.attrs:
                yield node.attrs[rule.attribute] or "", None

    def _at_path(self, path: str, attribute: str | None) -> Iterator[_Match]:
        try:
            matches = self._selector.xpath(path)
        except ValueError:  # an unknown function in a predicate shows only once it is reached
            return
        for match in matches:
            if not hasattr(match.root, "tag"):
                yield match.get(), None
            elif not attribute:
                yield (
                    match.xpath("string()").get(""),
                    LexborHTMLParser(match.get()).body if len(match.root) else None,
                )
            elif attribute in match.attrib:
                yield match.attrib[attribute], None
