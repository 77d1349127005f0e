"""The product in a page's scripts: framework state, platform objects and analytics."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import Any

import chompjs

from crawler.currencies import codes, currency_code
from crawler.extraction.products.availability import availability_of
from crawler.extraction.products.candidates import Candidate, Item, Source
from crawler.extraction.products.markup.loose_json import parsed
from crawler.extraction.products.money import stated_amount
from crawler.extraction.products.page import ProductPage, words
from crawler.extraction.products.values import Thing, gtin_of, sku_of, text_of, things_in
from crawler.product import Product

_OBJECT_START = re.compile(r"""[=(,:]\s*(?=\{\s*["']?[\w$]+["']?\s*:)""")
_NAMES = ("name", "title", "productname", "itemname", "displayname", "contentname")
_SKUS = ("sku", "productsku", "skucode", "productcode", "articlenumber",
         "itemnumber", "partnumber", "productreference", "reference")  # fmt: skip
_PRICES = ("saleprice", "specialprice", "finalprice", "currentprice", "sellingprice", "bestprice",
           "price", "productprice", "prices", "value", "amount", "current")  # fmt: skip
_OWN_PRICES = _PRICES[:-3]
_CURRENCY = re.compile(
    r"""urrency(?:_?[Cc]ode|_?[Ii]so)?\\?["']? ?[:=] ?(?:\{"active":)?\\?["']([A-Z]{3})\\?["']"""
)
_MAX_MENTIONS = 50
_MAX_OBJECTS = 12
_MAX_VALUES = 30_000
_MAX_SCRIPT = 2_000_000


def state_item(page: ProductPage) -> Item:
    """Only an object named like the page counts: state holds the neighbours too."""
    product = Product()
    named = words(page.name or "")
    for record in islice(_records(page), _MAX_VALUES):
        name = _pick(record, _NAMES)
        if isinstance(name, str) and _alike(words(name), named):
            product.fill_from(_described(record))
            if product.price and product.sku:
                break
    price, product.price = product.price, None
    return Item(product, [Candidate(price, product.currency, Source.SCRIPT)] if price else [])


def state_currency(page: ProductPage) -> str | None:
    """The currency that the page's scripts and attributes name, if they name only one."""
    named = {found[1] for found in islice(_CURRENCY.finditer(page.document.html), _MAX_MENTIONS)}
    named &= codes()
    return named.pop() if len(named) == 1 else None


def _alike(one: set[str], other: set[str]) -> bool:
    return len(one & other) > 0.8 * len(one | other)


def _records(page: ProductPage) -> Iterator[Thing]:
    for script in page.tree.tags("script"):
        text = script.text()
        kind = script.attrs.get("type") or ""
        if len(text) < _MAX_SCRIPT and "rice" in text and "ld+json" not in kind:
            pending = [parsed(text)] if "json" in kind else _literals(text)
            for value in pending:  # grows, so that outer objects come first
                if isinstance(value, dict):
                    yield _with_plain_keys(value)
                    value = list(value.values())
                if isinstance(value, list):
                    pending += [each for each in value if isinstance(each, dict | list)]


def _literals(code: str) -> list[Any]:
    found: list[Any] = []
    end = 0
    for _ in range(_MAX_OBJECTS):
        if not (start := _OBJECT_START.search(code, end)):
            break
        end = start.end()
        try:
            found.append(chompjs.parse_js_object(code[end:], loader_kwargs={"strict": False}))
        except (ValueError, RecursionError):
            continue
        end += len(str(found[-1])) // 2  # the parser does not say where it stopped
    return found


def _with_plain_keys(record: dict[str, Any]) -> Thing:
    return {key.lower().replace("_", ""): value for key, value in record.items()}


def _pick(record: Thing, keys: tuple[str, ...]) -> Any:
    return next(filter(None, map(record.get, keys)), None)


def _described(record: Thing) -> Product:
    variant = _with_plain_keys(next(iter(things_in(record.get("variants"))), {}))
    detail = _with_plain_keys(next(iter(things_in(record.get("detail"))), {}))
    merged = variant | detail | {key: value for key, value in record.items() if value is not None}
    price, currency = _price_of(merged)
    return Product(
        sku=sku_of(_pick(merged, _SKUS)),
        gtin=gtin_of(_pick(merged, ("gtin", "ean", "ean13", "upc", "barcode"))),
        brand=text_of(_pick(merged, ("brand", "brandname", "itembrand", "vendor"))),
        price=price,
        currency=currency,
        availability=availability_of(
            merged.get("availability", merged.get("instock", merged.get("available")))
        ),
    )


def _price_of(record: Thing) -> tuple[Decimal | None, str | None]:
    in_cents = "handle" in record  # Shopify's product object
    value = _pick(record, _OWN_PRICES)
    currency = _pick(record, ("currency", "currencycode"))
    while isinstance(value, dict):
        record = _with_plain_keys(value)
        value = _pick(record, _PRICES)
        currency = _pick(record, ("currency", "currencycode")) or currency
    code = currency_code(currency)
    amount = stated_amount(value, code)
    if amount and in_cents and isinstance(value, int):
        return amount.scaleb(-2), code
    return amount, code
