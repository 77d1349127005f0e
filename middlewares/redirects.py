import logging

from scrapy import Request, Spider
from scrapy.downloadermiddlewares import redirect
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from crawler.engine.exceptions import Skipped
from crawler.engine.flight import Flight
from crawler.engine.run import Run
from crawler.monitoring.tally import Count
from crawler.urls import normalised, without_credentials

logger = logging.getLogger(__name__)


class RedirectMiddleware(redirect.RedirectMiddleware):
    """Scrapy's redirects, except that no page is lost to them without a word."""

    def process_response(
        self, request: Request, response: Response, spider: Spider | None = None
    ) -> Request | Response:
        if not 300 <= response.status < 400:
            return response
        try:
            return super().process_response(request, response)
        except IgnoreRequest:
            reason = f"it redirects more than {self.max_redirect_times} times"
        except ValueError:
            reason = "it redirects to a malformed URL"
        run = Run.of(self.crawler)
        run.tallies.count(Flight.of(request).domain, Count.SKIPPED)
        run.tallies.warn(logger, "Skipped %s: %s", without_credentials(request.url), reason)
        raise Skipped(reason)


class MetaRefreshMiddleware(redirect.MetaRefreshMiddleware):
    """Scrapy's meta refresh, except that a page that only reloads itself is content."""

    def process_response(
        self, request: Request, response: Response, spider: Spider | None = None
    ) -> Request | Response:
        if b"refresh" not in response.body[:4096].lower():  # Scrapy looks no further either.
            return response
        try:
            result = super().process_response(request, response)
            chain = map(normalised, (request.url, *request.meta.get("redirect_urls", ())))
            return response if normalised(result.url) in chain else result
        except (ValueError, IgnoreRequest):
            return response
