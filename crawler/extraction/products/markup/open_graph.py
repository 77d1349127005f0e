"""What a page's <meta> tags say of it."""

from selectolax.lexbor import LexborHTMLParser

from crawler.currencies import currency_code
from crawler.extraction.products.availability import availability_of
from crawler.extraction.products.candidates import Candidate, Item, Qualifier, Source
from crawler.extraction.products.money import stated_amount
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


def open_graph_item(meta: dict[str, str]) -> Item:
    def value(*names: str) -> str | None:
        keys = (prefix + name for name in names for prefix in ("product:", "og:", "og:product:"))
        return next(filter(None, map(meta.get, keys)), None)

    if not any("product:" in name or name.startswith(("og:", "sku")) for name in meta):
        return Item()
    currency = currency_code(value("price:currency", "sale_price:currency"))
    sale = value("sale_price:amount")
    prices = (
        (sale, Qualifier.NONE),
        (value("price:amount", "price"), Qualifier.REGULAR if sale else Qualifier.NONE),
        (value("original_price:amount", "price:standard_amount"), Qualifier.STRUCK),
    )
    product = Product(
        sku=sku_of(value("sku", "retailer_part_no", "retailer_item_id") or meta.get("sku")),
        gtin=gtin_of(value("gtin", "ean", "upc", "isbn")),
        brand=text_of(value("brand")),
        currency=currency,
        availability=availability_of(value("availability")),
    )
    candidates = [
        Candidate(amount, currency, Source.OPEN_GRAPH, qualifiers)
        for stated, qualifiers in prices
        if (amount := stated_amount(stated, currency))
    ]
    return Item(product, candidates)
