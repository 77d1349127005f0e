"""Spiders built on Scrapy's own base classes."""

from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule, SitemapSpider


def titled(response):
    return {"title": response.css("title::text").get()}


class Rules(CrawlSpider):
    name = "rules"
    rules = (
        Rule(LinkExtractor(allow=r"/shelf")),
        Rule(LinkExtractor(allow=r"/\d+$"), callback="parse_item"),
    )

    def __init__(self, url, **kwargs):
        super().__init__(start_urls=[url], **kwargs)

    def parse_item(self, response):
        yield titled(response)


class Sitemap(SitemapSpider):
    name = "sitemap"
    sitemap_rules = ((r"/\d+$", "parse_item"),)

    def __init__(self, url, **kwargs):
        super().__init__(sitemap_urls=[f"{url}robots.txt"], **kwargs)

    def parse_item(self, response):
        yield titled(response)
