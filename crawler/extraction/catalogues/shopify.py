"""A product of Shopify's `products.json`. It states no currency and no barcode."""

import re
from decimal import Decimal
from typing import Any
from urllib.parse import quote

from crawler.extraction.catalogues.entries import (
    CatalogueEntry,
    Gap,
    Variant,
    id_of,
    led_by,
    name_of,
    price_gap,
    priced,
)
from crawler.extraction.products.availability import availability_of
from crawler.extraction.products.values import sku_of, text_of, things_in
from crawler.product import Product

_AMOUNT = re.compile(r"\d{1,12}(?:\.\d{1,4})?", re.A)
_NO_OPTIONS = "Default Title"


def shopify_entry(record: dict[str, Any], root: str) -> CatalogueEntry | None:
    """None if it is no such product."""
    handle = record.get("handle")
    if not isinstance(handle, str) or not handle.strip(". ") or "variants" not in record:
        return None
    url = f"{root}products/{quote(handle, safe='', errors='replace')}"
    own_id, name = id_of(record.get("id")) or url, name_of(record.get("title"))
    variants = [_variant(each, record) for each in things_in(record["variants"])]
    if not variants:
        return CatalogueEntry(own_id, url, name, gap=Gap.NO_PRICE)
    # As Liquid's `selected_or_first_available_variant`, which themes show.
    shown = next((each for each in variants if each.product.availability == "InStock"), variants[0])
    return CatalogueEntry(own_id, url, name, led_by(shown, variants), gap=price_gap(variants))


def _variant(record: dict[str, Any], parent: dict[str, Any]) -> Variant:
    # Not `text_of`, to which a size 0 or the option "None" is a placeholder.
    option = record.get("title")
    name = text_of(parent.get("title"))
    if isinstance(option, str) and option.strip() not in ("", _NO_OPTIONS):
        name = f"{name} - {option}" if name else option
    product = Product(
        name=name_of(name),
        sku=sku_of(record.get("sku")),
        brand=text_of(parent.get("vendor")),
        availability=availability_of(record.get("available")),
    )
    own_id = id_of(record.get("id")) or ""
    return Variant(
        own_id,
        priced(product, _amount(record.get("price")), _amount(record.get("compare_at_price"))),
        frozenset({("variant", own_id)}),
    )


def _amount(value: object) -> Decimal | None:
    """Not an integer, which is cents wherever else Shopify sends one."""
    is_amount = isinstance(value, str | float) and _AMOUNT.fullmatch(str(value))
    return Decimal(str(value)) if is_amount else None
