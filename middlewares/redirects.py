import logging

from scrapy import Request, Spider
from scrapy.downloadermiddlewares import redirect
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from crawler.engine.exceptions import Skipped
from crawler.engine.flight import Flight
from crawler.engine.run import Run
from crawler.extraction.links import refresh_target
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
    """Scrapy's meta refresh, but a page that only reloads itself is content.

    For the `site` spider, a Refresh header counts as well.
    """

    def process_response(
        self, request: Request, response: Response, spider: Spider | None = None
    ) -> Request | Response:
        try:
            result = self._by_header(request, response) or self._by_tag(request, response)
            if result is response:
                return response
            chain = map(normalised, (request.url, *request.meta.get("redirect_urls", ())))
            return response if normalised(result.url) in chain else result
        except (ValueError, IgnoreRequest):
            return response

    def _by_header(self, request: Request, response: Response) -> Request | None:
        header = response.headers.get(b"Refresh")
        is_followed = response.status < 400 and request.method != "HEAD"
        if not (header and is_followed) or request.meta.get("dont_redirect"):
            return None
        if Run.of(self.crawler).job.is_users_spider:
            return None
        if url := refresh_target(request.url, header.decode("latin-1"), self._maxdelay):
            redirected = self._redirect_request_using_get(request, response, url)
            return self._redirect(redirected, request, "meta refresh")
        return None

    def _by_tag(self, request: Request, response: Response) -> Request | Response:
        if b"refresh" not in response.body[:4096].lower():  # Scrapy looks no further either.
            return response
        return super().process_response(request, response)
