"""From a schema.org product, with its offers and variants, to our products."""

from dataclasses import replace
from decimal import Decimal
from urllib.parse import parse_qsl

from crawler.extraction.products.availability import availability_of
from crawler.extraction.products.money import currency_code, stated_amount
from crawler.extraction.products.values import (
    Thing,
    first,
    gtin_of,
    sku_of,
    text_of,
    things_in,
    types_of,
)
from crawler.product import Product

MAX_VARIANTS = 250
_PRODUCT_TYPES = frozenset({"product", "productgroup", "productmodel", "individualproduct",
                            "someproducts", "vehicle", "car", "motorcycle"})  # fmt: skip
_PRODUCT_IF_OFFERED = frozenset({"book", "videogame", "musicalbum", "movie", "drug"})
_GTIN_KEYS = ("gtin", "gtin13", "gtin12", "gtin14", "gtin8", "isbn", "ean")
_NOT_PAID = frozenset({"listprice", "strikethroughprice", "msrp", "srp", "regularprice",
                       "minimumadvertisedprice", "invoiceprice"})  # fmt: skip


def is_product(thing: Thing) -> bool:
    types = types_of(thing)
    return bool(types & _PRODUCT_TYPES or ("offers" in thing and types & _PRODUCT_IF_OFFERED))


def products_of(thing: Thing, url: str) -> list[Product]:
    """One for each variant that has an identifier; first the one that `url` selects."""
    parent = _described(thing)
    offered = _offered(thing)
    for variant in things_in(thing.get("hasvariant"))[:MAX_VARIANTS]:
        own = _described(variant)
        offer, link = next(iter(_offered(variant)), (Product(), ""))
        own.fill_from(offer)
        if own.price:
            offered.append((own, link or str(variant.get("url") or "")))
    if len(offered) > 1:
        selectors = _query(url)
        offered.sort(key=lambda pair: (not pair[0].price, not _is_selected(pair, selectors)))
    variants = _distinct([offer for offer, _ in offered])
    if len(variants) < 2:
        if offered:
            parent.fill_from(offered[0][0])
        return [parent]
    if parent.sku and not _is_selected(offered[0], _query(url)):
        variants = led_by(parent, variants)
    shared = replace(parent, sku=None, gtin=None, availability=None)
    for each in variants:
        each.fill_from(shared)
    return variants


def led_by(parent: Product, variants: list[Product]) -> list[Product]:
    if any(each.sku == parent.sku for each in variants):
        return sorted(variants, key=lambda each: each.sku != parent.sku)
    parent.fill_from(replace(variants[0], gtin=None))
    return [parent, *variants]


def _query(url: str) -> set[tuple[str, str]]:
    return set(parse_qsl(url.partition("#")[0].partition("?")[2]))


def offer_of(offer: Thing) -> Product:
    product = _described(offer)
    product.name = None
    for item in things_in(offer.get("itemoffered"))[:1]:
        product.fill_from(_described(item))
    return product


def _offered(thing: Thing) -> list[tuple[Product, str]]:
    offers: list[Thing] = []
    for offer in things_in(thing.get("offers") or thing.get("offer") or thing.get("offerdetails")):
        currency = {"pricecurrency": offer.get("pricecurrency")}
        offers += [currency | inner for inner in things_in(offer.get("offers"))]
        offers.append(offer)
    return [(offer_of(offer), str(offer.get("url") or "")) for offer in offers[:MAX_VARIANTS]]


def _is_selected(offered: tuple[Product, str], selectors: set[tuple[str, str]]) -> bool:
    offer, link = offered
    own = _query(link) if selectors else None
    return bool(own and own <= selectors) or any(value == offer.sku for _, value in selectors)


def _distinct(offers: list[Product]) -> list[Product]:
    by_identifier: dict[str, Product] = {}
    for offer in offers:
        if identifier := offer.sku or offer.gtin:
            by_identifier.setdefault(identifier, offer)
    return list(by_identifier.values())


def _described(thing: Thing) -> Product:
    price, currency = _price_of(thing)
    return Product(
        name=text_of(thing.get("name")),
        sku=sku_of(thing.get("sku")),
        gtin=next(filter(None, (gtin_of(thing[key]) for key in _GTIN_KEYS if key in thing)), None),
        brand=text_of(thing.get("brand") or thing.get("manufacturer")),
        price=price,
        currency=currency,
        availability=availability_of(first(thing.get("availability"))),
    )


def _price_of(thing: Thing) -> tuple[Decimal | None, str | None]:
    stated = currency_code(first(thing.get("pricecurrency") or thing.get("currency")))
    for holder in (thing, *filter(_is_paid, things_in(thing.get("pricespecification")))):
        for key in ("price", "lowprice", "minprice"):
            if value := first(holder.get(key)):
                currency = currency_code(holder.get("pricecurrency")) or stated
                if amount := stated_amount(value, currency):
                    return amount, currency or currency_code(value)
    return None, stated


def _is_paid(specification: Thing) -> bool:
    return not (
        types_of(specification, "pricetype") & _NOT_PAID or "validformembertier" in specification
    )
