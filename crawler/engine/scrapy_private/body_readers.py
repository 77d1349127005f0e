"""Whether any of a project's own code could look at the body of a page."""

from scrapy import signals
from scrapy.crawler import Crawler

from crawler.engine.scrapy_private import internals

_NOT_A_PROJECTS = ("scrapy.", "middlewares.", "pipelines.store", "crawler.engine.")
_WITH_A_RESPONSE = (
    signals.response_received,
    signals.item_scraped,
    signals.item_dropped,
    signals.item_error,
)


def project_sees_responses(crawler: Crawler) -> bool:
    """Through a middleware or a signal. A pipeline gets only the item."""
    engine = crawler.engine
    on_response = filter(None, engine.downloader.middleware.methods["process_response"])
    around_spider = map(type, engine.scraper.spidermw.middlewares)
    listeners = (
        each for sent in _WITH_A_RESPONSE for each in internals.receivers_of(crawler, sent)
    )
    modules = (
        getattr(each, "__module__", "") for each in (*on_response, *around_spider, *listeners)
    )
    return not all(module.startswith(_NOT_A_PROJECTS) for module in modules)
