"""A page's products: what it states itself, with the domain's `fields` on top."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from crawler.config.fields import FieldRule
from crawler.extraction.document import Document
from crawler.extraction.json_text import starts_as_json
from crawler.extraction.products.availability import UNAVAILABLE
from crawler.extraction.products.candidates import Source
from crawler.extraction.products.finding import find_products
from crawler.extraction.products.rules.lists import ProductList
from crawler.extraction.products.rules.reading import read_fields
from crawler.extraction.products.rules.scopes import PageScope, Unreadable
from crawler.extraction.products.values import text_of
from crawler.product import BUILT_IN_FIELDS, Product

logger = logging.getLogger(__name__)


@dataclass(slots=True)
class Extraction:
    """The products read from a page, and the fields that failed."""

    products: list[Product] = field(default_factory=list)
    """The page's main product, then its other variants; or those of its list."""
    broken: list[str] = field(default_factory=list)
    """The required fields that did not match. Whether the page should have them is not known
    here when `products` is empty."""
    problem: str | None = None
    """Why the rules could not be applied, which is a fault on any page."""
    is_list: bool = False


def extract(document: Document, url: str, fields: Mapping[str, FieldRule]) -> Extraction:
    try:
        return _extract(as_rules_see_it(document, fields), url, fields)
    except Unreadable as problem:
        return Extraction(problem=str(problem))
    except OSError:
        raise  # Ours, as when a data file gets no descriptor: the page may well have products.
    except Exception:
        # One odd page must not cost the crawl, nor the page's own row.
        logger.warning("Could not read the products of %s", url, exc_info=True)
        return Extraction(broken=_missing({}, fields))


def is_read_as_json(document: Document, fields: Mapping[str, FieldRule]) -> bool:
    """Where rules read JSON replies, JSON is known by its start, whatever type it is sent as."""
    return any(rule.reads_json_reply for rule in fields.values()) and starts_as_json(document.html)


def as_rules_see_it(document: Document, fields: Mapping[str, FieldRule]) -> Document:
    if not is_read_as_json(document, fields):
        return document
    text = document.html
    with suppress(UnicodeDecodeError):  # Browsers take JSON for UTF-8, whatever its header says.
        text = document.body.decode("utf-8-sig") if b"\0" not in document.body[:4] else text
    relabelled = Document(document.body, "application/json")
    relabelled.html = text
    return relabelled


def _extract(document: Document, url: str, fields: Mapping[str, FieldRule]) -> Extraction:
    products = find_products(document, url) if document.is_html else []
    if not fields:
        return Extraction(products)
    page, currency = PageScope(document), products[0].currency if products else None
    if listed := ProductList.among(fields):
        if _suits(listed.rule, document):
            return _from_list(listed, page, document, currency) or Extraction(
                products, _missing({}, {listed.name: listed.rule})
            )
        fields = listed.for_page
    fields = _suited(fields, document)
    values = read_fields(page, fields, currency)
    if not products and _make_a_product(values, fields):
        heading = document.tree.css_first("h1")
        products = [Product(name=(heading and text_of(heading.text())) or document.title)]
    if products:
        _apply(products[0], values, fields)
    return Extraction(products, _missing(values, fields))


def _suits(rule: FieldRule, document: Document) -> bool:
    """A shop may have both pages and an API, and each has its own rules."""
    return not (rule.reads_json_reply if document.is_html else rule.selector)


def _suited(fields: Mapping[str, FieldRule], document: Document) -> dict[str, FieldRule]:
    return {name: rule for name, rule in fields.items() if _suits(rule, document)}


def _from_list(
    listed: ProductList, page: PageScope, document: Document, currency: str | None
) -> Extraction | None:
    rules = listed.for_each | _suited(listed.for_page, document)
    found = Extraction(is_list=True)
    for values in listed.read(page, currency):
        found.products.append(product := Product(currency=currency))
        _apply(product, values, rules)
        found.broken += [name for name in _missing(values, rules) if name not in found.broken]
    return found if found.products else None


def _missing(values: Mapping[str, object], fields: Mapping[str, FieldRule]) -> list[str]:
    return [name for name, rule in fields.items() if rule.required and name not in values]


def _make_a_product(values: Mapping[str, object], fields: Mapping[str, FieldRule]) -> bool:
    if values.keys() & {"price", "sku", "gtin"}:
        return True
    query = fields["availability"].query if values.get("availability") in UNAVAILABLE else None
    # Not by a comparison, such as `status == 'active'`, which is false of an error object too.
    if query and query.search({}) is None:
        return True
    required = {name for name, rule in fields.items() if rule.required} - {"name"}
    return bool(required) and required <= values.keys()


def _apply(product: Product, values: Mapping[str, object], rules: Mapping[str, FieldRule]) -> None:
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
        product.price = product.price or None
        product.price_source = None if product.price is None else Source.FIELD.value
        is_above = product.price and product.regular_price and product.regular_price > product.price
        if not is_above or found_currency not in (None, product.currency):
            product.regular_price = None


def _unmatched(name: str, rule: FieldRule) -> object:
    """JSON says `false` outright, so a missing key is no answer."""
    if rule.type != "bool" or rule.required or rule.json_path:
        return None
    return "OutOfStock" if name == "availability" else False
