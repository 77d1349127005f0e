from collections.abc import Iterator
from contextlib import contextmanager

from scrapy import Request, Spider
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.http import Response

from crawler.engine.flight import Flight, QueuedFlight
from crawler.engine.run import Run
from crawler.engine.scrapy_private.internals import keep_cookie_checks_offline

_UNSET = object()


class PerProxyCookiesMiddleware(CookiesMiddleware):
    """Scrapy's cookies, with a jar for each proxy: a cookie must not change its address."""

    def process_request(self, request: Request, spider: Spider | None = None) -> None:
        if request.cookies or self.jars:
            with _jar_of_its_proxy(Flight.of(request)):
                super().process_request(request)

    def process_response(
        self, request: Request, response: Response, spider: Spider | None = None
    ) -> Request | Response:
        if b"Set-Cookie" not in response.headers:
            return response
        flight, run = Flight.of(request), Run.of(self.crawler)
        if request.method not in ("GET", "HEAD") and isinstance(flight, QueuedFlight):
            run.frontier.pin(flight.domain, restart=not run.job.anonymous)  # Most likely a login.
        with _jar_of_its_proxy(flight):
            return super().process_response(request, response)


@contextmanager
def _jar_of_its_proxy(flight: Flight) -> Iterator[None]:
    keep_cookie_checks_offline()
    meta = flight.request.meta
    own = meta.get("cookiejar", _UNSET)
    meta["cookiejar"] = (meta.get("cookiejar"), flight.route.proxy)
    try:
        yield
    finally:
        if own is _UNSET:
            del meta["cookiejar"]
        else:
            meta["cookiejar"] = own
