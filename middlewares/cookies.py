import re
from collections.abc import Iterator
from contextlib import contextmanager

from scrapy import Request, Spider
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.http import Response

from crawler.engine.flight import Flight, QueuedFlight
from crawler.engine.run import Run
from crawler.engine.scrapy_private.internals import keep_cookie_checks_offline

_UNSET = object()
_CONTROL = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")
# Scrapy's jar holds text, and would replace bytes that are not UTF-8. Private characters stand in.
_STAND_INS = {0xDC00 + byte: 0xF700 + byte for byte in range(128, 256)}
_ODD_BYTES = {stand_in: odd for odd, stand_in in _STAND_INS.items()}


class PerProxyCookiesMiddleware(CookiesMiddleware):
    """Scrapy's cookies, with a jar for each proxy: a cookie must not change its address."""

    def process_request(self, request: Request, spider: Spider | None = None) -> None:
        if request.cookies or self.jars:
            with _jar_of_its_proxy(Flight.of(request)):
                super().process_request(request)
            if not (sent := request.headers.get(b"Cookie") or b"").isascii():
                request.headers[b"Cookie"] = _translated(sent, _ODD_BYTES)

    def process_response(
        self, request: Request, response: Response, spider: Spider | None = None
    ) -> Request | Response:
        if b"Set-Cookie" not in response.headers:
            return response
        flight, run = Flight.of(request), Run.of(self.crawler)
        if request.method not in ("GET", "HEAD") and isinstance(flight, QueuedFlight):
            run.frontier.pin(flight.domain, restart=not run.job.anonymous)  # Most likely a login.
        with _jar_of_its_proxy(flight):
            super().process_response(request, _with_storable_cookies(response))
        return response


def _with_storable_cookies(response: Response) -> Response:
    """Browsers ignore a cookie with a control character, and send any other byte back as it was."""
    given = response.headers.getlist(b"Set-Cookie")
    kept = [_translated(cookie, _STAND_INS) for cookie in given if not _CONTROL.search(cookie)]
    return response if kept == given else Response(response.url, headers={b"Set-Cookie": kept})


def _translated(value: bytes, table: dict[int, int]) -> bytes:
    return value.decode(errors="surrogateescape").translate(table).encode(errors="surrogateescape")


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
