"""A page's products: what it states itself, with the domain's `fields` on top."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field

from crawler.config.fields import FieldRule
from crawler.extraction.document import Document
from crawler.extraction.products.finding import find_products
from crawler.extraction.products.rules import apply_fields, read_fields
from crawler.extraction.products.values import text_of
from crawler.product import Product

logger = logging.getLogger(__name__)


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
