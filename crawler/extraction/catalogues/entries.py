"""What a catalogue says of one product page."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import Enum, auto
from urllib.parse import parse_qsl, urlsplit

from crawler.extraction.products.candidates import Source
from crawler.extraction.products.naming import lasting_name
from crawler.extraction.products.values import text_of
from crawler.product import Product

Query = frozenset[tuple[str, str]]

_ID = re.compile(r"[\w:/.-]{1,100}", re.A)


class Gap(Enum):
    """Why an entry cannot stand for its page."""

    NO_PRICE = auto()
    NO_SINGLE_PRICE = auto()
    """A group, a bundle or a subscription."""
    VARIATIONS_MISSING = auto()


@dataclass(frozen=True, slots=True)
class Variant:
    """One thing that can be bought. A product without options has one."""

    id: str
    product: Product
    query: Query = frozenset()
    """The parameters that select it on its page."""


@dataclass(frozen=True, slots=True)
class CatalogueEntry:
    """One product of a catalogue, under the URL of its page."""

    id: str
    url: str
    name: str | None
    variants: tuple[Variant, ...] = ()
    """In the page reader's order: first the one that the page shows."""
    gap: Gap | None = None
    parent: Product | None = None
    """A variable WooCommerce product as its page declares it: one row, at the lowest price."""
    variation_ids: tuple[str, ...] = ()
    """Those that such a product names. They come on pages of their own."""

    @property
    def products(self) -> list[Product]:
        return [variant.product for variant in self.variants]

    def selected_by(self, url: str) -> Variant | None:
        """The one variant that a URL of its page names, as with `?variant=`."""
        query = query_of(url)
        selected = [each for each in self.variants if each.query and each.query <= query]
        return selected[0] if len(selected) == 1 else None


def query_of(url: str) -> Query:
    return frozenset(parse_qsl(urlsplit(url).query))


def id_of(value: object) -> str | None:
    is_id = type(value) in (int, str) and value and _ID.fullmatch(str(value))
    return str(value) if is_id else None


def name_of(value: object) -> str | None:
    name = text_of(value)
    return name and lasting_name(name)


def priced(product: Product, price: Decimal | None, regular: Decimal | None) -> Product:
    """0 is how both platforms say that there is no price, and a regular price must be higher."""
    if not price:
        return replace(product, currency=None)
    return replace(
        product,
        price=price,
        regular_price=regular if regular and regular > price else None,
        price_source=Source.CATALOGUE.value,
    )


def led_by(first: Variant, variants: Iterable[Variant]) -> tuple[Variant, ...]:
    others = (each for each in variants if each is not first)
    return first, *sorted(others, key=lambda each: each.product.sku or each.product.name or "")


def price_gap(variants: Iterable[Variant]) -> Gap | None:
    return None if any(each.product.price for each in variants) else Gap.NO_PRICE
