"""A spider written for plain Scrapy. It knows nothing of treadlight."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit

import scrapy


class Shelf(scrapy.Item):
    label = scrapy.Field()


@dataclass
class Book:
    path: str
    shelf: str = ""
    title: str = ""
    file_urls: list = field(default_factory=list)
    files: list = field(default_factory=list)


class Bookshop(scrapy.Spider):
    name = "bookshop"
    custom_settings = {  # noqa: RUF012
        "ITEM_PIPELINES": {"scrapy.pipelines.files.FilesPipeline": 1},
        "FILES_STORE": "files",
        "ROBOTSTXT_OBEY": False,
    }

    def __init__(self, shop, elsewhere, **kwargs):
        super().__init__(**kwargs)
        self.start_urls, self.elsewhere = [shop], elsewhere
        self.allowed_domains = [urlsplit(shop).hostname]

    def parse(self, response):
        shelf = Shelf(label=response.css("title::text").get())
        for path in response.css("a::attr(href)").getall():
            yield response.follow(
                path,
                self.parse_book,
                errback=self.missing,
                cb_kwargs={"book": Book(path), "shelf": shelf},
                priority=10 if path == "/urgent" else 0,
            )
        yield scrapy.Request(self.elsewhere, self.note)
        yield scrapy.FormRequest(response.urljoin("/search"), self.note, formdata={"q": "odes"})
        for _ in range(2):
            yield response.follow("/clock", self.note, dont_filter=True, meta={"dont_cache": True})
        yield response.follow("/stock", self.parse_stock)

    def parse_book(self, response, book, shelf):
        book.title, book.shelf = response.css("title::text").get(), shelf["label"]
        book.file_urls = [response.urljoin(href) for href in response.css("a::attr(href)").getall()]
        yield book

    async def parse_stock(self, response):
        for url in (response.urljoin("/api"), response.urljoin("/private/api"), self.elsewhere):
            try:
                answer = await self.crawler.engine.download_async(scrapy.Request(url))
            except scrapy.exceptions.IgnoreRequest:
                yield {"refused": url}
            else:
                yield {"stock": answer.json()}

    def note(self, response):
        yield {"noted": urlsplit(response.url).path}

    def missing(self, failure):
        yield {"missing": failure.request.cb_kwargs["book"].path, "why": failure.type.__name__}
