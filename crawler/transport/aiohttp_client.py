"""aiohttp sessions, one per proxy, so that two proxies on one gateway share no connection."""

import base64
import ssl
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

import aiohttp
from aiohttp.connector import Connection
from aiohttp_socks import ProxyConnector
from yarl import URL

from crawler.transport.keep_alive import IDLE_LIFETIME, offers_keep_alive
from proxies.proxy import Proxy

_LONGEST_HEADER = 65536

on_request_written: ContextVar[Callable[[Connection], None]] = ContextVar("on_request_written")


class ConnectionLost(Exception):
    """Stands in for the errors on which aiohttp would repeat the request, unseen and unpaced."""


class _Response(aiohttp.ClientResponse):
    async def start(self, connection: Connection) -> aiohttp.ClientResponse:
        on_request_written.get()(connection)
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


class Sessions:
    def __init__(self, bind_address: tuple[str, int] | None = None) -> None:
        self._bind_address = bind_address
        self._sessions: dict[Proxy | None, aiohttp.ClientSession] = {}

    def through(self, proxy: Proxy | None) -> aiohttp.ClientSession:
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

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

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


class _Utf8(str):
    """python-socks insists on ASCII credentials, although RFC 1929 takes any bytes."""

    def encode(self, encoding: str = "", errors: str = "") -> bytes:
        return super().encode()

    def __len__(self) -> int:
        return len(self.encode())

    def __bool__(self) -> bool:
        return True


def route(proxy: Proxy | None, url: URL, headers: list[tuple[str, str]]) -> dict[str, Any]:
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


def is_relayed(proxy: Proxy | None, url: URL) -> bool:
    """Whether the proxy reads and forwards the request, as opposed to opening a tunnel."""
    return proxy is not None and not proxy.is_socks and url.scheme == "http"


@cache
def tls_context(verify: bool, ca_file: Path | None) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if not verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    elif ca_file:
        context.load_verify_locations(ca_file)
    return context
