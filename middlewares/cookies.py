import re
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import cached_property
from urllib.parse import parse_qsl, urlsplit

from scrapy import Request, Spider
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.http import Response

from crawler.engine.flight import Flight, QueuedFlight
from crawler.engine.keys import IS_START
from crawler.engine.run import Run
from crawler.engine.scrapy_private.internals import keep_cookie_checks_offline
from crawler.urls import origin_of
from middlewares.insisted_cookies import InsistedCookies, name_of

_UNSET = object()
_OF_ONE_REQUEST = object()
_MOST_IN_A_CHAIN = 100
_CONTROL = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")
# Scrapy's jar holds text, and would replace bytes that are not UTF-8. Private characters stand in.
_STAND_INS = {0xDC00 + byte: 0xF700 + byte for byte in range(128, 256)}
_ODD_BYTES = {stand_in: odd for odd, stand_in in _STAND_INS.items()}


class PerProxyCookiesMiddleware(CookiesMiddleware):
    """Scrapy's cookies, with a jar for each proxy of a pool: a cookie must keep its address.

    The `site` spider is a new visitor at each page, so its jar lasts for one redirect chain.
    """

    @cached_property
    def _insisted(self) -> InsistedCookies:
        return InsistedCookies()

    def process_request(self, request: Request, spider: Spider | None = None) -> None:
        flight = Flight.of(request)
        if Run.of(self.crawler).job.is_new_visitor(flight):
            self._send_those_of_chain(flight)
        elif request.cookies or self.jars:
            self._send(request, _jar_of_its_proxy(flight))

    def process_response(
        self, request: Request, response: Response, spider: Spider | None = None
    ) -> Request | Response:
        flight, run = Flight.of(request), Run.of(self.crawler)
        if run.job.is_new_visitor(flight):
            self._pass_down_chain(flight, response)
        elif b"Set-Cookie" in response.headers:
            if request.method not in ("GET", "HEAD") and isinstance(flight, QueuedFlight):
                # Most likely a login.
                run.frontier.pin(flight.domain, restart=not run.job.anonymous)
            self._keep(request, response, _jar_of_its_proxy(flight))
        return response

    def _send_those_of_chain(self, flight: Flight) -> None:
        if flight.ticket.keep_proxy == flight.route.proxy_id and not _is_way_back(flight.request):
            flight.chain_cookies = flight.ticket.cookies
        given = [*self._insisted.of(flight), *flight.chain_cookies]
        if given or flight.request.cookies:
            for url, line in given:
                step = Response(url, headers={b"Set-Cookie": line.encode("latin-1")})
                self._keep(Request(url), step, _OF_ONE_REQUEST)
            self._send(flight.request, _OF_ONE_REQUEST)
            self.jars.pop(_OF_ONE_REQUEST, None)

    def _pass_down_chain(self, flight: Flight, response: Response) -> None:
        if flight.chain_cookies and response.status < 300:
            self._insisted.note_end_of_chain(flight)
        lines = (line.decode("latin-1") for line in response.headers.getlist(b"Set-Cookie"))
        # One of the config's would not be sent, and may repeat its secret.
        own = flight.options.cookies
        if new := [[response.url, line] for line in lines if name_of(line) not in own]:
            flight.chain_cookies = [*flight.chain_cookies, *new][-_MOST_IN_A_CHAIN:]

    def _send(self, request: Request, jar: Hashable) -> None:
        with _using(jar, request):
            super().process_request(request)
        if not (sent := request.headers.get(b"Cookie") or b"").isascii():
            request.headers[b"Cookie"] = _translated(sent, _ODD_BYTES)

    def _keep(self, request: Request, response: Response, jar: Hashable) -> None:
        with _using(jar, request):
            super().process_response(request, _with_storable_cookies(response))


def _is_way_back(request: Request) -> bool:
    """Whether a link such as `/prefs?currency=SEK&next=/p/1` has led here, having acted."""
    steps = request.meta.get("redirect_urls")
    if not steps or IS_START in request.meta or request.url in steps:
        return False
    named = (value for _, value in parse_qsl(urlsplit(steps[0]).query))
    return not {request.url, request.url.removeprefix(origin_of(request.url))}.isdisjoint(named)


def _with_storable_cookies(response: Response) -> Response:
    """Browsers ignore a cookie with a control character, and send any other byte back as it was."""
    given = response.headers.getlist(b"Set-Cookie")
    kept = [_translated(cookie, _STAND_INS) for cookie in given if not _CONTROL.search(cookie)]
    return response if kept == given else Response(response.url, headers={b"Set-Cookie": kept})


def _translated(value: bytes, table: dict[int, int]) -> bytes:
    return value.decode(errors="surrogateescape").translate(table).encode(errors="surrogateescape")


def _jar_of_its_proxy(flight: Flight) -> Hashable:
    """With no pool it has Scrapy's key, by which a project's subclass finds it."""
    jar: Hashable = flight.request.meta.get("cookiejar")
    return (jar, flight.route.proxy) if flight.route.pool else jar


@contextmanager
def _using(jar: Hashable, request: Request) -> Iterator[None]:
    keep_cookie_checks_offline()
    meta = request.meta
    own = meta.get("cookiejar", _UNSET)
    meta["cookiejar"] = jar
    try:
        yield
    finally:
        if own is _UNSET:
            del meta["cookiejar"]
        else:
            meta["cookiejar"] = own
