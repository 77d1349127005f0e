"""The variation that a WooCommerce URL selects. The page's own markup gives only their range."""

from urllib.parse import parse_qsl, unquote, urlsplit

from crawler.extraction.products.markup.loose_json import parsed
from crawler.extraction.products.money import stated_amount
from crawler.extraction.products.page import ProductPage
from crawler.extraction.products.values import sku_of, things_in
from crawler.product import Product

_DATA = "data-product_variations"
_PREFIX = "attribute_"


def selected_variations(page: ProductPage) -> list[Product] | None:
    """Those that fit the URL. None if it makes no choice, and none if the page does not list them.

    A shop with over 30 leaves them out, and its script asks for the chosen one.
    """
    if _PREFIX not in page.url or not (form := page.tree.css_first(f"form[{_DATA}]")):
        return None
    asked = {_plain(name): _plain(value) for name, value in parse_qsl(urlsplit(page.url).query)}
    if not any(name.startswith(_PREFIX) for name in asked):
        return None
    return [
        Product(
            sku=sku_of(each.get("sku")),
            price=stated_amount(each.get("display_price")),
            regular_price=stated_amount(each.get("display_regular_price")),
            availability="InStock" if each.get("is_in_stock") else "OutOfStock",
        )
        for each in things_in(parsed(form.attrs.get(_DATA) or ""))
        if _fits(each.get("attributes"), asked)
    ]


def _fits(attributes: object, asked: dict[str, str]) -> bool:
    """An empty value stands for any."""
    pairs = attributes.items() if isinstance(attributes, dict) else ()
    return all(
        not value or asked.get(_plain(name), _plain(value)) == _plain(value)
        for name, value in pairs
    )


def _plain(text: object) -> str:
    """WordPress keeps a slug that is not ASCII percent-encoded."""
    return unquote(str(text)).casefold()
