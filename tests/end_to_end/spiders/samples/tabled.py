"""Spiders' items of every kind that a table or `products` takes. `-a mode=` picks the callback."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

import pydantic
import scrapy

from crawler.engine.product_reader import read_products
from crawler.product import Product


class Author(pydantic.BaseModel):
    name: str
    home: pydantic.HttpUrl


@dataclass
class Book:
    isbn: str
    price: Decimal
    authors: list[Author]


@dataclass
class SignedBook(Book):
    signed_at: datetime | None = None


class Branding:
    def process_item(self, item):
        if isinstance(item, Product):
            item.brand = "Ours"
        return item.get("spoil", item) if isinstance(item, dict) else item


class Detour:
    def __init__(self, crawler):
        self.engine = lambda: crawler.engine

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)

    async def process_response(self, request, response):
        if "detour" not in request.meta:
            return response
        other = scrapy.Request(request.meta["detour"], request.callback)
        return await self.engine().download_async(other)


class Tabled(scrapy.Spider):
    name = "tabled"
    custom_settings = {  # noqa: RUF012
        "ITEM_PIPELINES": {Branding: 500},
        "DOWNLOADER_MIDDLEWARES": {Detour: 50},
    }

    async def start(self):
        if self.mode == "dicts":
            yield {"shelf": 0, "label": "from the start"}
        if self.mode == "spoilt_start":
            yield {"spoil": "no item"}
        yield scrapy.Request(self.url, getattr(self, self.mode), dont_filter=True)

    def books(self, response):
        author = Author(name="Ann", home="https://ann.example/")
        yield author
        for isbn, price in response.json().items():
            yield (SignedBook if isbn == "2" else Book)(isbn, price, [author])

    def dicts(self, response):
        yield {"shelf": 1, "label": "=1+1", "dust": True}
        yield {"isbn": "1", "shelf": 1, "at": datetime.fromisoformat("2030-01-02T03:04")}
        yield {"label": "no key"}
        yield {"something": "else"}

    def hidden(self, response):
        @dataclass
        class Local:
            isbn: str
            price: str

        yield Local("1", "ask us")

    def products(self, response):
        for product in read_products(response):
            yield response.follow("/stock", self.stock, cb_kwargs={"product": product})

    def stock(self, response, product):
        product.availability = response.text
        yield product

    def listing(self, response):
        for sku, price in response.json().items():
            yield Product(sku=sku, price=price)
        yield response.follow("/2", self.listing)

    def forgotten(self, response):
        yield {"spoil": None}

    def spoilt(self, response):
        yield {"spoil": "no item"}

    spoilt_start = dicts

    def detour(self, response):
        yield response.follow("/first", self.books, meta={"detour": response.url})
