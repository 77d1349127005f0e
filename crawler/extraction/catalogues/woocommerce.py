"""A product or a variation of WooCommerce's Store API, and how the two are joined."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from crawler.currencies import currency_code
from crawler.extraction.catalogues.entries import (
    CatalogueEntry,
    Gap,
    Variant,
    id_of,
    led_by,
    name_of,
    price_gap,
    priced,
    query_of,
)
from crawler.extraction.links import resolve
from crawler.extraction.products.values import sku_of, text_of, things_in
from crawler.product import Product

_MINOR_UNITS = re.compile(r"\d{1,18}", re.A)
_DECIMALS = re.compile(r"[0-8]")
_LABEL = re.compile(r"(?:^|(?<=, ))[^:,]{1,100}: ")
# WordPress prettifies a SKU here, and not on the page: 10x20 comes as 10&#215;20.
_AS_TYPED = {"&#215;": "x", "&#8211;": "-", "&#8216;": "'", "&#8217;": "'", "&#8242;": "'",
             "&#8220;": '"', "&#8221;": '"', "&#8243;": '"'}  # fmt: skip
_PRETTIFIED = re.compile("|".join(_AS_TYPED))


@dataclass(frozen=True, slots=True)
class Variation:
    """A variant that has yet to be joined to its product."""

    parent_id: str | None
    variant: Variant
    options: str
    """Such as `Blue, Large`."""


def woo_entry(record: dict[str, Any], root: str) -> CatalogueEntry | None:
    """None if it is no such product."""
    own_id, url = id_of(record.get("id")), _permalink(record, root)
    if not (own_id and url and "prices" in record):
        return None
    product = _product(record)
    product.sku = product.sku or own_id  # As WooCommerce's own markup has it.
    entry = CatalogueEntry(own_id, url, product.name)
    kind = record.get("type") or ("variable" if record.get("variations") else "simple")
    if kind == "variable":
        return replace(
            entry,
            gap=Gap.VARIATIONS_MISSING,
            parent=product,
            variation_ids=_variation_ids(record.get("variations")),
        )
    if kind not in ("simple", "external") or _is_range(_prices(record).get("price_range")):
        return replace(entry, gap=Gap.NO_SINGLE_PRICE)
    variants = (Variant(own_id, product),)
    return replace(entry, variants=variants, gap=price_gap(variants))


def woo_variation(record: dict[str, Any], root: str) -> Variation | None:
    """None if it is no such variation."""
    if not ((own_id := id_of(record.get("id"))) and "prices" in record):
        return None
    query = query_of(_permalink(record, root) or "")
    chosen = sorted(pair for pair in query if pair[0].startswith("attribute_"))
    options = _LABEL.sub("", text_of(record.get("variation")) or "")
    return Variation(
        parent_id=id_of(record.get("parent")),
        variant=Variant(own_id, _product(record), frozenset(chosen)),
        options=options or ", ".join(value for _, value in chosen),
    )


def with_variations(
    entries: Iterable[CatalogueEntry], variations: Iterable[Variation]
) -> list[CatalogueEntry]:
    """Each variable product gets its variants, if all that it names are among these."""
    entries = list(entries)
    named_by = {each: entry.id for entry in entries for each in entry.variation_ids}
    families: defaultdict[str | None, dict[str, Variation]] = defaultdict(dict)
    for each in variations:
        families[named_by.get(each.variant.id, each.parent_id)][each.variant.id] = each
    return [_joined(entry, families[entry.id]) for entry in entries]


def _joined(entry: CatalogueEntry, family: dict[str, Variation]) -> CatalogueEntry:
    if not (entry.parent and family and family.keys() >= set(entry.variation_ids)):
        return entry
    variants = [_as_variant_of(entry.parent, each) for each in family.values()]
    # The page selects none, and the page reader then puts this one first.
    first = min(variants, key=_cheapest_in_stock)
    return replace(entry, variants=led_by(first, variants), gap=price_gap(variants))


def _as_variant_of(parent: Product, variation: Variation) -> Variant:
    own = variation.variant.product
    name = own.name or parent.name
    if variation.options and name == parent.name:
        name = name_of(f"{name} - {variation.options}" if name else variation.options)
    return replace(variation.variant, product=replace(own, name=name, brand=parent.brand))


def _cheapest_in_stock(variant: Variant) -> tuple[object, ...]:
    product = variant.product
    return not product.price, product.availability == "OutOfStock", product.price or 0, variant.id


def _product(record: dict[str, Any]) -> Product:
    prices, sku = _prices(record), record.get("sku")
    if isinstance(sku, str):
        sku = _PRETTIFIED.sub(lambda entity: _AS_TYPED[entity[0]], sku)
    product = Product(
        name=name_of(record.get("name")),
        sku=sku_of(sku),
        brand=text_of(record.get("brands")),
        currency=currency_code(prices.get("currency_code")),
        availability=_availability(record),
    )
    return priced(product, _amount(prices, "price"), _amount(prices, "regular_price"))


def _prices(record: dict[str, Any]) -> dict[str, Any]:
    return prices if isinstance(prices := record.get("prices"), dict) else {}


def _amount(prices: dict[str, Any], key: str) -> Decimal | None:
    """The minor unit is a setting of the shop, so the currency cannot stand in for it."""
    units, decimals = str(prices.get(key)), str(prices.get("currency_minor_unit"))
    if not (_MINOR_UNITS.fullmatch(units) and _DECIMALS.fullmatch(decimals)):
        return None
    amount = Decimal(units).scaleb(-int(decimals))
    return amount if amount < 10**12 else None


def _is_range(stated: object) -> bool:
    return isinstance(stated, dict) and stated.get("min_amount") != stated.get("max_amount")


def _availability(record: dict[str, Any]) -> str | None:
    if not isinstance(is_in_stock := record.get("is_in_stock"), bool):
        return None
    if not is_in_stock:
        return "OutOfStock"
    return "BackOrder" if record.get("is_on_backorder") is True else "InStock"


def _permalink(record: dict[str, Any], root: str) -> str | None:
    link = record.get("permalink")
    return resolve(link, root) if isinstance(link, str) and link.strip() else None


def _variation_ids(listed: object) -> tuple[str, ...]:
    return tuple(filter(None, (id_of(each.get("id")) for each in things_in(listed))))
