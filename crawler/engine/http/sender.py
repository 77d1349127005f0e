"""The last step of a request's way out: its proxy, its headers and its handler."""

import logging
from contextlib import suppress
from typing import Any
from weakref import WeakSet

from scrapy import Request, signals
from scrapy.core.downloader.handlers import DownloadHandlers
from scrapy.http import Headers, Response
from scrapy.utils.httpobj import urlparse_cached

from crawler.engine.configuration import is_enabled
from crawler.engine.exceptions import TryAgain
from crawler.engine.flight import Flight
from crawler.engine.http.foreign import ForeignTransport, foreign_handlers
from crawler.engine.http.handler import Outgoing
from crawler.engine.http.shortages import Shortages
from crawler.engine.overruled import ONE_AGENT, names_user_agent
from crawler.engine.run import Run
from crawler.engine.scrapy_private import internals
from crawler.engine.stock import Stock
from crawler.errors import BadInput
from crawler.fetching.own_headers import own_headers
from crawler.fetching.own_proxy import ProxyVariables, read_proxy
from crawler.fetching.pool_registry import Route
from crawler.fetching.signing import signature_headers
from crawler.transport.interface import Transfer
from crawler.transport.shortage import Shortage, shortage_behind
from proxies.proxy import Proxy

logger = logging.getLogger(__name__)

_PAGE = "playwright_page"


class Sender:
    """Sends a request that has passed the middlewares, and holds a permit."""

    def __init__(self, run: Run, handlers: DownloadHandlers) -> None:
        settings = run.crawler.settings
        self._run = run
        self._handlers = handlers
        self._outgoing = Outgoing(run)
        self._shortages = Shortages(run)
        self._foreign = foreign_handlers(settings)
        self._with_new_page: WeakSet[Request] = WeakSet()
        self._defaults = Headers(settings.getdict("DEFAULT_REQUEST_HEADERS"))
        self._default_agent = self._defaults.get(b"User-Agent")
        self._may_tell_of_agent = run.job.is_users_spider and not names_user_agent(settings)
        self._login_encoding = settings.get("HTTPPROXY_AUTH_ENCODING") or "utf-8"
        self._variables = ProxyVariables(
            is_enabled=is_enabled(settings, Stock.PROXY, "HTTPPROXY_ENABLED")
        )

    async def send(self, flight: Flight) -> Response:
        try:
            response = await self._send(flight)
        except Exception as error:
            if isinstance(error, Shortage | OSError) and (shortage := shortage_behind(error)):
                self._shortages.put_off(flight, shortage)
                raise TryAgain from None
            self._shortages.since = None
            raise
        self._shortages.since = None
        return response

    async def _send(self, flight: Flight) -> Response:
        request, now = flight.request, self._run.frontier.now
        if flight.route.pool is None and (proxy := self._own_proxy(request)):
            flight.route = Route(proxy)
        self.set_user_agent(flight)
        # Taken off again afterwards: a redirect would carry them to another URL.
        passing = self._own_headers(flight) | signature_headers(flight.options, request.url)
        passing |= flight.validators or {}
        displaced = {name: request.headers.getlist(name) for name in passing}
        for name, value in passing.items():
            request.headers[name] = value.encode("latin-1")
        flight.transfer = Transfer(started_at=now())  # The transport makes a fuller one.
        self._signal(signals.request_reached_downloader, request=request)
        try:
            if self._foreign and urlparse_cached(request).scheme in self._foreign:
                if _PAGE not in request.meta:
                    self._with_new_page.add(request)
                transport = ForeignTransport(self._handlers, request, now)
                flight.transfer = await transport.send(self._outgoing.of(flight))
                response = transport.response()
            else:
                response = await self._handlers.download_request_async(request)
        finally:
            flight.transfer.ended_at = now()
            for name, values in displaced.items():
                request.headers.pop(name, None)
                if values:
                    request.headers.setlist(name, values)
            self._signal(signals.request_left_downloader, request=request)
        if (reply := flight.transfer.reply) and reply.was_compressed:
            stats = self._run.crawler.stats
            stats.inc_value("httpcompression/response_count")
            stats.inc_value("httpcompression/response_bytes", len(reply.body))
        self._signal(signals.response_downloaded, request=request, response=response)
        return response

    async def prepare_retry(self, request: Request) -> None:
        """scrapy-playwright leaves a page for the callback, and stalls once too many are open."""
        if request in self._with_new_page and (page := request.meta.pop(_PAGE, None)):
            with suppress(Exception):
                await page.close()

    def set_user_agent(self, flight: Flight) -> None:
        headers = flight.request.headers
        own = self._may_tell_of_agent and headers.get(b"User-Agent")
        headers[b"User-Agent"] = flight.options.user_agent
        if (
            own
            and own not in (headers[b"User-Agent"], self._default_agent)
            and not flight.ticket.hops
        ):
            self._may_tell_of_agent = False
            logger.warning("No effect: a request's User-Agent header (%s)", ONE_AGENT)

    def _own_proxy(self, request: Request) -> Proxy | None:
        """Read this late because a middleware at any order may set it."""
        meta = request.meta
        if not meta.get("proxy", self._variables.by_scheme):
            return None
        header = request.headers.get(b"Proxy-Authorization")
        login = (header.decode("latin-1") if header else None, self._login_encoding)
        try:
            if "proxy" not in meta:
                return self._variables.for_url(request.url, *login)
            return read_proxy(meta["proxy"], *login)
        except BadInput as error:
            self._run.fail(error)
            raise TryAgain from None
        except ValueError as error:
            raise ValueError(f"meta['proxy'] is no proxy's URL: {error}") from None

    def _own_headers(self, flight: Flight) -> dict[str, str]:
        """They replace Scrapy's defaults, but not what a spider has set on this very request."""
        request, given = flight.request, flight.request.headers
        is_strangers = flight.ticket.is_for_other_domain(flight.domain)
        if is_strangers and not self._run.domains.configured_as(flight.domain):
            return {}  # Those of `fetcher:` may hold a secret, and any page can name any host.
        cookies = b"; ".join(given.getlist("Cookie")).decode("latin-1")
        return {
            name: value
            for name, value in own_headers(self._run.domains, request.url, cookies).items()
            if name in ("Cookie", "Referer") or given.get(name) in (None, self._defaults.get(name))
        }

    def _signal(self, signal: object, **arguments: Any) -> None:
        crawler = self._run.crawler
        if internals.is_listened_to(crawler, signal):
            crawler.signals.send_catch_log(signal, spider=crawler.spider, **arguments)
