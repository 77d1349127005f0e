from crawler.spiders.site import spider


class Shopper(spider.SiteSpider):
    """Pages are keyed by URL and cannot be stored twice. Items can, so it yields one per page."""

    name = "shopper"

    def parse(self, response, **kwargs):
        yield from super().parse(response, **kwargs)
        yield {"url": response.url}
