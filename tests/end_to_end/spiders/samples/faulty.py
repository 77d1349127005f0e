"""A spider with a different mistake on each page."""

import scrapy
from scrapy.exceptions import DropItem


class Fussy:
    def process_item(self, item):
        if item["path"] == "/pipeline":
            raise RuntimeError("the pipeline broke")
        if item["path"] == "/dropped":
            raise DropItem("unwanted")
        return item


class AskAgain:
    def process_response(self, request, response):
        return request if b"not ready" in response.body else response


class Faulty(scrapy.Spider):
    name = "faulty"
    custom_settings = {  # noqa: RUF012
        "ITEM_PIPELINES": {Fussy: 1},
        "DOWNLOADER_MIDDLEWARES": {AskAgain: 500},
    }

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        for path in response.css("a::attr(href)").getall():
            meta = {"path": path, "dont_retry": path == "/once", "dont_cache": True}
            yield response.follow(path, self.parse_page, errback=self.failed, meta=meta)

    def parse_page(self, response):
        path = response.meta["path"]
        if path == "/callback":
            raise ValueError("the callback broke")
        if path == "/items":
            yield {"path": path, "handle": object()}
            loop = {"path": path}
            loop["itself"] = loop
            yield loop
        yield {"path": path}

    def failed(self, failure):
        if failure.request.meta["path"] == "/private":
            raise ValueError("the errback broke")
