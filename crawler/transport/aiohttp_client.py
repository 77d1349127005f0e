"""The transport of the crawl and the probe, on aiohttp."""

import asyncio
import base64
import os
import socket
import ssl
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

import aiohttp
import aiohttp_socks as socks
from aiohttp.connector import Connection
from aiohttp_socks import ProxyConnector
from yarl import URL

from crawler.politeness.verdict import FailedAt
from crawler.transport.interface import (
    NOBODY,
    BodyBuffer,
    FailureKind,
    HttpRequest,
    Listener,
    Reply,
    Transfer,
    TransportFailure,
)
from crawler.transport.keep_alive import IDLE_LIFETIME, KeepAliveBudget, offers_keep_alive
from crawler.urls import origin_of
from proxies.proxy import Proxy

_LONGEST_HEADER = 65536
_DECODED_BY_AIOHTTP = {"gzip", "deflate", "br", "zstd"}
# A connection keeps the context that opened it, so the list is emptied after each request.
_on_written: ContextVar[list[Callable[[Connection], None]]] = ContextVar("on_written")


class AiohttpTransport:
    """A `Transport` with a session for each proxy, so that two logins share no connection."""

    def __init__(
        self, now: Callable[[], float], bind_address: tuple[str, int] | None = None
    ) -> None:
        self._now = now
        self._bind_address = bind_address
        self._keep_alive = KeepAliveBudget()
        self._sessions: dict[Proxy | None, aiohttp.ClientSession] = {}

    async def send(self, request: HttpRequest, listener: Listener = NOBODY) -> Transfer:
        transfer, url, proxy = Transfer(self._now()), URL(request.url, encoded=True), request.proxy
        address = None

        def written(connection: Connection) -> None:
            nonlocal address
            transfer.sent_at = self._now()
            listener.sent()
            self._close_unless_kept(connection, request, transfer.sent_at)
            if connection.transport and (name := connection.transport.get_extra_info("peername")):
                address = name[0]

        callbacks: list[Callable[[Connection], None]] = [written]
        _on_written.set(callbacks)
        try:
            async with asyncio.timeout(request.options.timeout), self._open(request, url) as answer:
                transfer.latency = self._now() - transfer.left_at
                transfer.reply = await _read(answer, request, transfer, listener)
                transfer.reply.address = address
        except CLIENT_ERRORS as error:
            is_relayed = proxy and not proxy.is_socks and url.scheme == "http"
            in_tunnel = transfer.sent_at is not None and not is_relayed
            transfer.reply, transfer.failure = None, diagnose(error, proxy, in_tunnel=in_tunnel)
        finally:
            callbacks.clear()
        transfer.ended_at = self._now()
        return transfer

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    def _open(self, request: HttpRequest, url: URL) -> Any:
        proxy, options = request.proxy, request.options
        has_tls = url.scheme == "https" or (proxy and proxy.protocol == "https")
        return self._session(proxy).request(
            request.method,
            url,
            data=request.body or None,
            allow_redirects=False,
            ssl=tls_context(options.verify_certificates, options.ca_file) if has_tls else True,
            **_route(proxy, url, list(request.headers)),
        )

    def _close_unless_kept(self, connection: Connection, request: HttpRequest, now: float) -> None:
        route = (request.proxy, origin_of(request.url))
        is_kept = self._keep_alive.allows(route, request.options.concurrency, now)
        if not is_kept and connection.protocol is not None:  # It is false while it has no data.
            connection.protocol.force_close()

    def _session(self, proxy: Proxy | None) -> aiohttp.ClientSession:
        if proxy not in self._sessions:
            self._sessions[proxy] = aiohttp.ClientSession(
                connector=self._connector(proxy),
                cookie_jar=aiohttp.DummyCookieJar(),
                response_class=_RelayedResponse if proxy and not proxy.is_socks else _Response,
                middlewares=(_never_repeat,),
                timeout=aiohttp.ClientTimeout(),
                skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type"),
                max_line_size=_LONGEST_HEADER,
                max_field_size=_LONGEST_HEADER,
            )
        return self._sessions[proxy]

    def _connector(self, proxy: Proxy | None) -> aiohttp.BaseConnector:
        pooling: dict[str, Any] = {"limit": 0, "keepalive_timeout": IDLE_LIFETIME}
        if proxy is None or not proxy.is_socks:
            return aiohttp.TCPConnector(local_addr=self._bind_address, **pooling)
        return ProxyConnector(
            proxy.host,
            proxy.port,
            username=None if proxy.username is None else _Utf8(proxy.username),
            password=None if proxy.username is None else _Utf8(proxy.password or ""),
            rdns=proxy.protocol == "socks5h",
            **pooling,
        )


async def _read(
    answer: aiohttp.ClientResponse, request: HttpRequest, transfer: Transfer, listener: Listener
) -> Reply:
    headers = answer.raw_headers
    if answer.headers.get("Content-Encoding", "").lower() in _DECODED_BY_AIOHTTP:
        headers = tuple(pair for pair in headers if pair[0].lower() != b"content-encoding")
    protocol = f"HTTP/{answer.version[0]}.{answer.version[1]}" if answer.version else None
    reply = Reply(answer.status, headers, protocol=protocol)
    try:
        if listener.wants_body(reply, answer.content_length, transfer.latency):
            buffer = BodyBuffer(request, reply, answer.content_length)
            while buffer.has_room and (chunk := await answer.content.readany()):
                buffer.add(chunk)
                if not listener.wants_more(chunk):
                    break
            reply.body, transfer.skipped = buffer.body, buffer.skipped
    finally:
        head = sum(len(name) + len(value) + 4 for name, value in answer.raw_headers)
        transfer.bytes = head + getattr(answer.content, "total_raw_bytes", 0)
    return reply


class _Response(aiohttp.ClientResponse):
    async def start(self, connection: Connection) -> aiohttp.ClientResponse:
        _on_written.get()[0](connection)
        return await super().start(connection)


class _RelayedResponse(_Response):
    async def start(self, connection: Connection) -> aiohttp.ClientResponse:
        protocol = connection.protocol
        await super().start(connection)
        is_spent = self.url.scheme == "http" and not offers_keep_alive(self.headers)
        if is_spent and protocol is not None:
            if connection.protocol is None:  # The whole reply came at once: it is in the pool.
                protocol.close()
            else:
                protocol.force_close()
        return self


async def _never_repeat(
    request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    try:
        return await handler(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError):
        raise ConnectionLost from None


class _Utf8(str):
    """python-socks insists on ASCII credentials, although RFC 1929 takes any bytes."""

    def encode(self, encoding: str = "", errors: str = "") -> bytes:
        return super().encode()

    def __len__(self) -> int:
        return len(self.encode())

    def __bool__(self) -> bool:
        return True


def _route(proxy: Proxy | None, url: URL, headers: list[tuple[str, str]]) -> dict[str, Any]:
    """The request's arguments. Credentials go in a header: aiohttp quotes URLs in its errors."""
    if proxy is None or proxy.is_socks:
        return {"headers": headers}
    login = []
    if proxy.username is not None:
        token = base64.b64encode(f"{proxy.username}:{proxy.password or ''}".encode()).decode()
        login.append(("Proxy-Authorization", f"Basic {token}"))
    if url.scheme == "https":
        return {"proxy": proxy.address, "headers": headers, "proxy_headers": login}
    return {"proxy": proxy.address, "headers": headers + login}


@cache
def tls_context(verify: bool, ca_file: Path | None) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if not verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    elif ca_file:
        context.load_verify_locations(ca_file)
    return context


class ConnectionLost(Exception):
    """Stands in for the errors on which aiohttp would repeat the request, unseen and unpaced."""


_OF_SOCKS = (socks.ProxyError, socks.ProxyConnectionError, socks.ProxyTimeoutError)
_OF_HTTP = (aiohttp.ClientError, aiohttp.http.HttpProcessingError, ConnectionLost)
CLIENT_ERRORS = (OSError, EOFError, *_OF_HTTP, *_OF_SOCKS)
# RFC 1928, section 6: the replies by which a proxy says that it tried the site and failed.
_SOCKS_TRIED = {1: "general failure", 3: "no network", 4: "no host", 5: "refused", 6: "timed out"}


def diagnose(error: BaseException, proxy: Proxy | None, *, in_tunnel: bool) -> TransportFailure:
    """`in_tunnel`: the proxy has connected to the site, and only passes bytes along."""
    unclear = FailedAt.EITHER if proxy else FailedAt.SITE
    if isinstance(error, aiohttp.ClientConnectorError):
        return _diagnose_connecting(error, proxy)
    if isinstance(error, aiohttp.ClientHttpProxyError):
        if error.status >= 500:
            reason = f"the proxy could not reach the site: HTTP {error.status}"
            return TransportFailure(FailedAt.EITHER, reason)
        what = "the credentials" if error.status in (401, 407) else "the tunnel"
        reason = f"the proxy refused {what}: HTTP {error.status}"
        return TransportFailure(FailedAt.PROXY_UNREACHABLE, reason)
    if isinstance(error, ssl.SSLCertVerificationError):
        return TransportFailure(FailedAt.SITE, _bad_certificate(error))
    if isinstance(error, socket.gaierror):
        return TransportFailure(FailedAt.SITE, "DNS lookup failed", FailureKind.DNS)
    if isinstance(error, socks.ProxyConnectionError):
        return TransportFailure(FailedAt.PROXY_UNREACHABLE, "cannot reach the proxy")
    if isinstance(error, socks.ProxyError):
        if what := _SOCKS_TRIED.get(error.error_code or 0, ""):
            return TransportFailure(FailedAt.EITHER, f"the proxy could not reach the site: {what}")
        what = "the credentials" if "authentication" in str(error) else "the tunnel"
        return TransportFailure(FailedAt.PROXY_UNREACHABLE, f"the proxy refused {what}")
    if isinstance(error, TimeoutError | socks.ProxyTimeoutError):
        return TransportFailure(unclear, "timed out", FailureKind.TIMEOUT)
    if isinstance(error, aiohttp.ClientPayloadError):
        return TransportFailure(unclear, "the body was cut short or corrupt", FailureKind.CUT_BODY)
    if isinstance(error, ConnectionLost | ConnectionError | EOFError):
        if proxy and not in_tunnel:
            return TransportFailure(FailedAt.PROXY, "the proxy hung up")
        return TransportFailure(unclear, "the connection was closed without a reply")
    return TransportFailure(unclear, f"the reply was not valid HTTP ({type(error).__name__})")


def _diagnose_connecting(
    error: aiohttp.ClientConnectorError, proxy: Proxy | None
) -> TransportFailure:
    kind, where = FailureKind.CONNECTING, FailedAt.SITE
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        reason = _bad_certificate(error.certificate_error)
    elif isinstance(error, aiohttp.ClientConnectorDNSError):
        kind, reason = FailureKind.DNS, f"DNS lookup of {error.host} failed"
    else:
        where = FailedAt.EITHER if proxy else FailedAt.SITE
        is_tls = isinstance(error, aiohttp.ClientSSLError) or not error.errno
        reason = (
            "the TLS handshake failed; is it http://?"
            if is_tls
            else os.strerror(error.errno or 0).lower()
        )
    if proxy and (error.host, error.port) == (proxy.host, proxy.port):
        return TransportFailure(
            FailedAt.PROXY_UNREACHABLE, f"cannot reach the proxy: {reason}", kind
        )
    return TransportFailure(where, reason, kind)


def _bad_certificate(error: Exception) -> str:
    problem = getattr(error, "verify_message", "not trusted")
    return f"bad certificate: {problem}; to trust it, set ca_file in the config"
