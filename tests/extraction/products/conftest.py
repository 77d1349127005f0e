import json
from decimal import Decimal

import pytest

from crawler.extraction.document import Document
from crawler.extraction.products.finding import find_products

BUY = "<form action=/cart method=post><button type=submit>Add to cart</button></form>"


class Shop:
    """Makes small product pages, and reads them."""

    def rows(self, body, *markup, lang="en", url="https://shop.test/kettle", buy=BUY, head=""):
        """Each of `markup` is a JSON-LD value."""
        for value in markup:
            head += f"<script type=application/ld+json>{json.dumps(value)}</script>"
        html = (
            f"<html lang={lang}><head><title>Blue kettle | Shop</title>{head}</head>"
            f"<main><h1>Blue kettle</h1>{body}{buy}<p>It boils water fast, and stays quiet.</p>"
        )
        return self.read(html, url)

    def read(self, html, url="https://shop.test/kettle"):
        return find_products(Document(html.encode(), "text/html; charset=utf-8"), url)

    def price(self, body, *markup, **options):
        rows = self.rows(body, *markup, **options)
        return rows[0].price if rows else None

    def kettle(self, offers, **more):
        return {"@type": "Product", "name": "Blue kettle", "sku": "K-1", "offers": offers, **more}

    def offer(self, price, currency="EUR", **more):
        stated = str(price) if isinstance(price, Decimal) else price
        return {"@type": "Offer", "price": stated, "priceCurrency": currency, **more}


@pytest.fixture
def shop():
    return Shop()
