"""Takes the `site` spider's pages past Scrapy's scraper, while nothing of the user's is in there.

The scraper's tasks and generators would be about a quarter of what an unchanged page costs.
"""

import logging
from functools import cached_property
from inspect import iscoroutinefunction

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.python.failure import Failure

from crawler.engine.configuration import logs_at, set_by_user
from crawler.engine.flight import Flight
from crawler.engine.job import Job
from crawler.engine.scrapy_private import internals

_ABOUT_LINKS = ("DEPTH_LIMIT", "DEPTH_PRIORITY", "URLLENGTH_LIMIT")
# Not the one-off middleware: those commands show the links that a page yields.
_OWN_COMPONENTS = (
    "crawler.engine.log_format.QuietLogFormatter",
    "middlewares.lineage.LineageMiddleware",
    "pipelines.store.StorePipeline",
    "pipelines.validate.ValidatePipeline",
)
_OF_SCRAPY = ("scrapy.extensions.", "scrapy.spidermiddlewares.", "scrapy.pipelines.ItemPipeline")


def links_go_through_scrapy(crawler: Crawler) -> bool:
    """Whether a spider middleware or a setting has a say in which links are followed."""
    middlewares = crawler.engine.scraper.spidermw.middlewares
    is_limited = any(set_by_user(crawler.settings, name) for name in _ABOUT_LINKS)
    return is_limited or not all(map(_is_stock, middlewares))


class ScraperBypass:
    """Runs `parse` itself, and announces its items as the scraper would."""

    def __init__(self, crawler: Crawler, job: Job) -> None:
        self._crawler = crawler
        self._job = job

    def takes(self, response: Response, request: Request) -> bool:
        if response.status != 200 or request.callback or not self._is_open:
            return False
        if Flight.of(request).has_many_links:  # They are queued over many turns of the loop.
            return False
        spider = self._job.spider
        try:
            for item in spider.parse(response):
                self._crawler.signals.send_catch_log(
                    signals.item_scraped, item=item, response=response, spider=spider
                )
        except Exception:
            failure = Failure()  # type: ignore[no-untyped-call]
            self._crawler.engine.scraper.handle_spider_error(failure, request, response)
        return True

    @cached_property
    def _is_open(self) -> bool:
        crawler = self._crawler
        listeners = internals.receivers_of(crawler, signals.item_scraped)
        pipelines = crawler.engine.scraper.itemproc
        passed_by = (pipelines, *pipelines.middlewares, crawler.logformatter)
        return (
            self._job.hooks.yields_only_items()
            and all(map(_is_stock, [*passed_by, *listeners]))
            and not any(map(iscoroutinefunction, listeners))
            and not logs_at(crawler.settings, logging.DEBUG)
        )


def _is_stock(component: object) -> bool:
    """A bound method counts as its object."""
    kind = type(getattr(component, "__self__", component))
    name = f"{kind.__module__}.{kind.__qualname__}"
    return name in _OWN_COMPONENTS or name.startswith(_OF_SCRAPY)
