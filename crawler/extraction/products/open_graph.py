"""What a page's <meta> tags say of it."""

from selectolax.lexbor import LexborHTMLParser

from crawler.extraction.products.availability import availability_of
from crawler.extraction.products.money import currency_code, stated_amount
from crawler.extraction.products.values import gtin_of, sku_of, text_of
from crawler.product import Product


def meta_values(tree: LexborHTMLParser) -> dict[str, str]:
    values: dict[str, str] = {}
    for node in tree.tags("meta"):
        attributes = node.attributes
        name = attributes.get("property") or attributes.get("name")
        if name and (content := attributes.get("content")):
            values.setdefault(name.lower(), content)
    return values


def declares_product(meta: dict[str, str]) -> bool:
    kind = meta.get("og:type", "").strip().lower()
    return kind.endswith(("product", "product.item"))


def open_graph_product(meta: dict[str, str]) -> Product:
    def value(*names: str) -> str | None:
        keys = (prefix + name for name in names for prefix in ("product:", "og:", "og:product:"))
        return next(filter(None, map(meta.get, keys)), None)

    currency = currency_code(value("price:currency", "sale_price:currency"))
    return Product(
        sku=sku_of(value("sku", "retailer_part_no", "retailer_item_id") or meta.get("sku")),
        gtin=gtin_of(value("gtin", "ean", "upc", "isbn")),
        brand=text_of(value("brand")),
        price=stated_amount(value("sale_price:amount"), currency)
        or stated_amount(value("price:amount", "price"), currency),
        currency=currency,
        availability=availability_of(value("availability")),
    )
