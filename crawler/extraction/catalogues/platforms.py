"""The platforms that publish a catalogue, and the URLs of its pages."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from urllib.parse import parse_qsl, unquote, urlencode

SHOPIFY_LAST_PAGE = 100
"""Shopify answers 400 to any later one, however many products there are."""

_WOO_ROUTE = "wc/store/v1/products"
# WordPress leaves out the rest, of which descriptions and images are most of the bytes.
_WOO_FIELDS = (
    "id,name,parent,type,variation,permalink,sku,prices,brands,variations,is_in_stock,"
    "is_on_backorder"
)


class Platform(StrEnum):
    """By its name in the config."""

    SHOPIFY = "shopify"
    WOOCOMMERCE = "woocommerce"

    @property
    def label(self) -> str:
        return "Shopify" if self is Platform.SHOPIFY else "WooCommerce"

    @property
    def page_size(self) -> int:
        """The most products that one request may ask for."""
        return 250 if self is Platform.SHOPIFY else 100


@dataclass(frozen=True, slots=True)
class Catalogue:
    """Where one shop publishes its products. Pages are numbered from 1."""

    platform: Platform
    root: str
    """Shopify's storefront, such as `https://shop.example/en-de/`, or WordPress's API root."""

    def page_url(self, number: int) -> str:
        if self.platform is Platform.SHOPIFY:
            return f"{self.root}products.json?limit={self.platform.page_size}&page={number}"
        return self._store_api_url(number)

    def variations_url(self, number: int, *, parents: Iterable[str] = ()) -> str:
        """WooCommerce only: the variations of all products, or of those with these ids."""
        return self._store_api_url(number, type="variation", parent=",".join(parents))

    def chosen_url(self, slugs: Iterable[str]) -> str:
        """WooCommerce only: up to a page of products."""
        # WordPress stores a slug percent-encoded, in lower case, and compares it as stored.
        stored = (_percent_encoded(unquote(slug).lower()) for slug in slugs)
        return self._store_api_url(1, slug=",".join(stored))

    def _store_api_url(self, number: int, **filters: str) -> str:
        address, _, query = self.root.partition("?")
        asked = dict(parse_qsl(query))
        if "rest_route" in asked:
            asked["rest_route"] = f"/{_WOO_ROUTE}"
        else:
            address = f"{address.rstrip('/')}/{_WOO_ROUTE}"
        # Oldest first, so that a product added during a round moves no other to another page.
        asked |= {"per_page": str(self.platform.page_size), "page": str(number)}
        asked |= {"orderby": "id", "order": "asc"}
        asked |= {name: value for name, value in filters.items() if value}
        return f"{address}?{urlencode(asked | {'_fields': _WOO_FIELDS}, safe='/,')}"


def _percent_encoded(slug: str) -> str:
    return "".join(chr(byte) if byte < 128 else f"%{byte:02x}" for byte in slug.encode())
