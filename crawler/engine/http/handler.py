"""Scrapy's download handler: from a Request to the transport, and from its reply to a Response."""

from functools import lru_cache
from ipaddress import ip_address
from typing import Any

from scrapy import Request, exceptions, signals
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, HtmlResponse, Response, TextResponse
from scrapy.responsetypes import responsetypes

from crawler.engine.flight import Flight
from crawler.engine.http.headers import raw_lines
from crawler.engine.run import Run
from crawler.engine.scrapy_private import internals
from crawler.transport.curl_client import CurlTransport
from crawler.transport.interface import FailureKind, HttpRequest, Listener, Reply, Transport
from crawler.urls import host_of

# What errbacks expect from Scrapy's own handlers.
RAISED_AS = {
    FailureKind.DNS: exceptions.CannotResolveHostError,
    FailureKind.CONNECTING: exceptions.DownloadConnectionRefusedError,
    FailureKind.TIMEOUT: exceptions.DownloadTimeoutError,
    FailureKind.CUT_BODY: exceptions.ResponseDataLossError,
    FailureKind.OTHER: exceptions.DownloadFailedError,
}
_parsed_address = lru_cache(maxsize=1024)(ip_address)


class Handler(BaseDownloadHandler):
    """Downloads http and https through the transport, by the proxy that the flight was given."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._run = Run.of(crawler)
        self._outgoing = Outgoing(self._run)
        self._transport: Transport = CurlTransport(self._run.frontier.now, self._run.descriptors)

    async def download_request(self, request: Request) -> Response:
        flight = Flight.of(request)
        listener = _Signaller(self._run, flight)
        transfer = flight.transfer = await self._transport.send(self._outgoing.of(flight), listener)
        if transfer.failure:
            raise RAISED_AS[transfer.failure.kind](transfer.failure.reason)
        reply, stop = transfer.reply, listener.stop
        assert reply
        headers = listener.headers or Headers(reply.raw_headers)
        response = response_class(request.url, headers, reply.body)(
            request.url,
            status=reply.status,
            headers=headers,
            body=reply.body,
            flags=["download_stopped"] if stop else ["dataloss"] if reply.is_cut else None,
            ip_address=_parsed_address(reply.address) if reply.address else None,
            protocol=reply.protocol,
        )
        if stop and stop.fail:
            stop.response = response
            raise stop
        return response

    async def close(self) -> None:
        await self._transport.close()


class Outgoing:
    """Makes the transport's request of a flight."""

    def __init__(self, run: Run) -> None:
        settings = run.crawler.settings
        self._job = run.job
        self._bind_address = settings.get("DOWNLOAD_BIND_ADDRESS")
        self._fails_on_dataloss = settings.getbool("DOWNLOAD_FAIL_ON_DATALOSS")

    def of(self, flight: Flight) -> HttpRequest:
        request, meta = flight.request, flight.request.meta
        headers = [
            (name.decode("latin-1"), value.decode("latin-1"))
            for name, value in raw_lines(request)
            if name != b"Proxy-Authorization"
        ]
        address, page_host = meta.get("bindaddress") or self._bind_address, flight.ticket.page_host
        # Half a page is never stored, and half a robots.txt is never obeyed.
        takes_cut_body = (
            not meta.get("download_fail_on_dataloss", self._fails_on_dataloss)
            and self._job.is_users_spider
            and flight.ticket.needs_whole_body
            and page_host is None
        )
        return HttpRequest(
            url=request.url,
            headers=headers,
            proxy=flight.route.proxy,
            options=flight.own_options,
            method=request.method,
            body=request.body,
            needs_whole_body=flight.ticket.needs_whole_body,
            text_only=self._job.wants_text_only(request),
            takes_cut_body=takes_cut_body,
            is_public_only=page_host is not None and page_host != host_of(request.url),
            bind_address=(address, 0) if isinstance(address, str) else address,
        )


class _Signaller(Listener):
    """Tells the frontier when a request has left, and Scrapy's listeners what arrives."""

    def __init__(self, run: Run, flight: Flight) -> None:
        self.headers: Headers | None = None
        self.stop: StopDownload | None = None
        self._run = run
        self._flight = flight

    def sent(self) -> None:
        self._run.frontier.sent(self._flight.permit)

    def wants_body(self, reply: Reply, length: int | None, latency: float | None) -> bool:
        self._flight.request.meta["download_latency"] = latency
        self.headers = Headers(reply.raw_headers)
        return self._goes_on(signals.headers_received, headers=self.headers, body_length=length)

    def wants_more(self, chunk: bytes) -> bool:
        return self._goes_on(signals.bytes_received, data=chunk)

    def _goes_on(self, signal: object, **arguments: Any) -> bool:
        crawler = self._run.crawler
        if internals.is_listened_to(crawler, signal):
            results = crawler.signals.send_catch_log(
                signal, request=self._flight.request, spider=crawler.spider, **arguments
            )
            errors = (getattr(result, "value", None) for _, result in results)
            self.stop = next((error for error in errors if isinstance(error, StopDownload)), None)
        return self.stop is None


def response_class(url: str, headers: Headers, body: bytes) -> type[Response]:
    """As Scrapy decides, but sooner for HTML and for a 304."""
    content_type = headers.get(b"Content-Type") or b""
    if content_type.startswith(b"text/html"):
        return HtmlResponse
    if not content_type and not body:
        return TextResponse
    return responsetypes.from_args(headers, url, None, body)
