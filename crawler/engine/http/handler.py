"""Sends one request exactly once, and reads no more of the answer than is wanted."""

import asyncio
from functools import lru_cache, partial
from ipaddress import ip_address
from typing import Any

import aiohttp
from aiohttp.connector import Connection
from scrapy import Request, signals
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, HtmlResponse, Response, TextResponse
from scrapy.responsetypes import responsetypes
from yarl import URL

from crawler.engine.flight import Flight, Transfer
from crawler.engine.run import Run
from crawler.engine.scrapy_private import internals
from crawler.extraction.document import is_text_type
from crawler.robots.rules import MAX_ROBOTS_BYTES
from crawler.transport.aiohttp_client import (
    Sessions,
    is_relayed,
    on_request_written,
    route,
    tls_context,
)
from crawler.transport.aiohttp_errors import CLIENT_ERRORS, diagnose
from crawler.transport.keep_alive import KeepAliveBudget
from crawler.urls import origin_of

_DECODED_BY_AIOHTTP = {"gzip", "deflate", "br", "zstd"}
_parsed_address = lru_cache(maxsize=1024)(ip_address)


class Handler(BaseDownloadHandler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._run = Run.of(crawler)
        self._keep_alive = KeepAliveBudget()
        address = crawler.settings.get("DOWNLOAD_BIND_ADDRESS")
        self._sessions = Sessions((address, 0) if isinstance(address, str) else address)

    async def download_request(self, request: Request) -> Response:
        flight, url = Flight.of(request), URL(request.url, encoded=True)
        transfer = flight.transfer
        assert transfer
        try:
            async with asyncio.timeout(
                request.meta.get("download_timeout", flight.options.timeout)
            ):
                return await self._exchange(flight, transfer, url)
        except CLIENT_ERRORS as error:
            in_tunnel = transfer.sent_at is not None and not is_relayed(flight.proxy, url)
            diagnosis = diagnose(error, flight.proxy, in_tunnel=in_tunnel)
        transfer.breakdown = (diagnosis.where, diagnosis.reason)
        # Raised out here, so that aiohttp's error, which holds the headers, is not attached.
        raise diagnosis.raised_as(diagnosis.reason)

    async def close(self) -> None:
        await self._sessions.close()

    async def _exchange(self, flight: Flight, transfer: Transfer, url: URL) -> Response:
        request, options = flight.request, flight.options
        headers = [
            (name.decode("latin-1"), value.decode(errors="replace"))
            for name, values in request.headers.items()
            if name != b"Proxy-Authorization"
            for value in values
        ]
        peer: list[str] = []
        on_request_written.set(partial(self._written, flight, transfer, peer))
        tls = url.scheme == "https" or (flight.proxy and flight.proxy.protocol == "https")
        async with self._sessions.through(flight.proxy).request(
            request.method,
            url,
            data=request.body or None,
            allow_redirects=False,
            ssl=tls_context(options.verify_certificates, options.ca_file) if tls else True,
            **route(flight.proxy, url, headers),
        ) as reply:
            transfer.latency = self._run.frontier.now() - (transfer.sent_at or transfer.started_at)
            request.meta["download_latency"] = transfer.latency
            return await self._read(flight, transfer, reply, peer[0] if peer else None)

    def _written(
        self, flight: Flight, transfer: Transfer, peer: list[str], connection: Connection
    ) -> None:
        transfer.sent_at = self._run.frontier.now()
        self._run.frontier.sent(flight.permit)
        way = (flight.proxy, origin_of(flight.request.url))
        is_kept = self._keep_alive.allows(way, flight.options.concurrency, transfer.sent_at)
        if not is_kept and connection.protocol is not None:  # It is false while it has no data.
            connection.protocol.force_close()
        if connection.transport and (name := connection.transport.get_extra_info("peername")):
            peer.append(name[0])

    async def _read(
        self, flight: Flight, transfer: Transfer, reply: aiohttp.ClientResponse, address: str | None
    ) -> Response:
        request, headers = flight.request, Headers(reply.raw_headers)
        if reply.headers.get("Content-Encoding", "").lower() in _DECODED_BY_AIOHTTP:
            del headers["Content-Encoding"]
        body, stop = (
            b"",
            self._stop(
                signals.headers_received, request, headers=headers, body_length=reply.content_length
            ),
        )
        try:
            if not stop:
                body, stop = await self._body(flight, transfer, reply)
        finally:
            head = sum(len(name) + len(value) + 4 for name, value in reply.raw_headers)
            transfer.bytes = head + getattr(reply.content, "total_raw_bytes", 0)
        kind = response_class(request.url, headers, body)
        response = kind(
            request.url,
            status=reply.status,
            headers=headers,
            body=body,
            flags=["download_stopped"] if stop else None,
            ip_address=_parsed_address(address) if address else None,
            protocol=f"HTTP/{reply.version[0]}.{reply.version[1]}" if reply.version else None,
        )
        if stop and stop.fail:
            stop.response = response
            raise stop
        return response

    async def _body(
        self, flight: Flight, transfer: Transfer, reply: aiohttp.ClientResponse
    ) -> tuple[bytes, StopDownload | None]:
        """Counts decompressed bytes, so that a small download cannot fill memory."""
        request, is_robots = flight.request, flight.ticket.robots_of is not None
        limit = request.meta.get("download_maxsize") or flight.options.max_body_size
        limit = MAX_ROBOTS_BYTES if is_robots else limit
        # Of robots.txt and of an error page the beginning will do; half a page is no page.
        must_be_whole = 200 <= reply.status < 300 and not is_robots and request.method != "HEAD"
        too_large = f"its body is larger than max_body_size ({limit} bytes)"
        if (
            must_be_whole
            and self._run.wants_text_only(request)
            and not is_text_type(reply.headers.get("Content-Type"))
        ):
            transfer.skipped = f"it is not text ({reply.content_type})"
        elif must_be_whole and (reply.content_length or 0) > limit:
            transfer.skipped = too_large
        chunks, size, stop = [], 0, None
        while not (transfer.skipped or stop or size > limit):
            if not (chunk := await reply.content.readany()):
                break
            chunks.append(chunk)
            size += len(chunk)
            stop = self._stop(signals.bytes_received, request, data=chunk)
        if must_be_whole and size > limit:
            transfer.skipped, chunks = too_large, []
        return b"".join(chunks), stop

    def _stop(self, signal: object, request: Request, **arguments: Any) -> StopDownload | None:
        if not internals.is_listened_to(self.crawler, signal):
            return None
        results = self.crawler.signals.send_catch_log(
            signal, request=request, spider=self.crawler.spider, **arguments
        )
        errors = (getattr(result, "value", None) for _, result in results)
        return next((error for error in errors if isinstance(error, StopDownload)), None)


def response_class(url: str, headers: Headers, body: bytes) -> type[Response]:
    """As Scrapy decides, but sooner for HTML and for a 304."""
    content_type = headers.get(b"Content-Type") or b""
    if content_type.startswith(b"text/html"):
        return HtmlResponse
    if not content_type and not body:
        return TextResponse
    return responsetypes.from_args(headers, url, None, body)
