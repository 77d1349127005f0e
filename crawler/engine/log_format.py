import logging
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.logformatter import LogFormatter, LogFormatterResult
from twisted.python.failure import Failure

from crawler.engine.configuration import logs_at
from crawler.engine.exceptions import GivenUp, Skipped


class QuietLogFormatter(LogFormatter):
    """Scrapy's messages about single requests, without those that treadlight words better."""

    def __init__(self, *, debugging: bool) -> None:
        self._debugging = debugging

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(debugging=logs_at(crawler.settings, logging.DEBUG))

    def crawled(self, request: Request, response: Response, spider: Spider) -> Any:
        return super().crawled(request, response, spider) if self._debugging else None

    def scraped(self, item: Any, response: Response | Failure | None, spider: Spider) -> Any:
        return super().scraped(item, response, spider) if self._debugging else None

    def download_error(
        self, failure: Failure, request: Request, spider: Spider, errmsg: str | None = None
    ) -> LogFormatterResult:
        result = super().download_error(failure, request, spider, errmsg)
        if isinstance(failure.value, GivenUp | Skipped):
            result["level"] = logging.DEBUG  # "Gave up on" or "Skipped" says it in a line.
        return result
