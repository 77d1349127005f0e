"""The transport of `Fetcher`, on requests."""

import base64
import re
import ssl
import time
from collections.abc import Callable, Hashable
from typing import Any

import requests
from requests import exceptions
from requests.adapters import HTTPAdapter
from requests.cookies import get_cookie_header
from urllib3 import HTTPResponse
from urllib3.exceptions import HTTPError

from crawler.config.headers import cookie_header
from crawler.errors import causes_of
from crawler.politeness.verdict import FailedAt
from crawler.transport import keep_alive
from crawler.transport.interface import HttpRequest, Reply, Transfer, TransportFailure
from crawler.transport.receiver import Receiver, cut_body
from crawler.transport.shortage import shortage_behind
from crawler.transport.stdlib_head import with_whole_heads
from crawler.transport.trust import bad_certificate, tls_context
from crawler.urls import origin_of
from proxies.proxy import Proxy

_CHUNK = 8192
_REFUSED_TUNNEL = re.compile(r"Tunnel connection failed: (\d{3})")


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Even when told not to follow one, requests reads a redirect's whole body."""


class _Adapter(HTTPAdapter):
    """The connections through one proxy, or none, under one TLS context."""

    def __init__(self, proxy: Proxy | None, tls: ssl.SSLContext, *, holds_exit: bool) -> None:
        self._holds_exit = holds_exit
        self._proxy = proxy
        self._tls = tls
        super().__init__()

    def build_connection_pool_key_attributes(self, *arguments: Any, **named: Any) -> Any:
        host, _ = super().build_connection_pool_key_attributes(*arguments, **named)
        return host, {"ssl_context": self._tls, "cert_reqs": self._tls.verify_mode}

    def get_connection_with_tls_context(self, *arguments: Any, **named: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*arguments, **named)
        pool.ConnectionCls = with_whole_heads(pool.ConnectionCls)
        return pool

    def cert_verify(self, *arguments: Any, **named: Any) -> None:
        """The context has all that is trusted."""

    def proxy_manager_for(self, proxy: str, **proxy_kwargs: Any) -> Any:
        if proxy.startswith("https:"):
            proxy_kwargs |= {"proxy_ssl_context": self._tls}
        return super().proxy_manager_for(proxy, **proxy_kwargs)

    def proxy_headers(self, proxy: str) -> dict[str, str]:
        """In UTF-8, and apart from the URL, which errors quote."""
        if self._proxy is None or self._proxy.username is None:
            return {}
        login = f"{self._proxy.username}:{self._proxy.password or ''}".encode()
        return {"Proxy-Authorization": f"Basic {base64.b64encode(login).decode()}"}

    def build_response(
        self, req: requests.PreparedRequest, resp: HTTPResponse
    ) -> requests.Response:
        connection = resp.connection
        is_relayed = self._proxy and self._proxy.relays(req.url or "") and not self._holds_exit
        is_spent = is_relayed and not keep_alive.offers_keep_alive(resp.headers)
        if is_spent and connection and connection.sock:
            # As http.client does at "Connection: close": the reply keeps the socket until read.
            connection.sock.close()
            connection.sock = None
        return super().build_response(req, resp)


class RequestsTransport:
    """The blocking transport of `Fetcher`. Each proxy has its own cookies and connections."""

    def __init__(self, now: Callable[[], float]) -> None:
        self._now = now
        self._sessions: dict[Proxy | None, requests.Session] = {}
        self._adapters: dict[Hashable, _Adapter] = {}
        self._exits = keep_alive.ProvenExits()

    def send(self, request: HttpRequest) -> Transfer:
        options, proxy, transfer = request.options, request.proxy, Transfer(self._now())
        tls = tls_context(options.verify_certificates, options.ca_file)
        route = (proxy, tls, origin_of(request.url) if keep_alive.holds_exit(request) else None)
        if route not in self._adapters:
            self._adapters[route] = _Adapter(proxy, tls, holds_exit=keep_alive.holds_exit(request))
        receiver, failure = Receiver(request, transfer), None
        try:
            self._exchange(request, self._adapters[route], transfer, receiver)
        except (OSError, HTTPError) as error:  # requests' own are OSErrors too.
            if transfer.reply is None and (shortage := shortage_behind(error)):
                self.close()  # Idle connections may be what takes the room.
                raise shortage from None
            failure = _diagnose(error, request, has_head=transfer.reply is not None)
        receiver.end(failure)
        if keep_alive.wants_new_exit(request) or (
            keep_alive.holds_exit(request) and not self._exits.keeps(route, request, transfer)
        ):
            self._adapters.pop(route).close()
        transfer.ended_at = self._now()
        return transfer

    def close(self) -> None:
        for adapter in self._adapters.values():
            adapter.close()

    def _exchange(
        self, request: HttpRequest, adapter: _Adapter, transfer: Transfer, receiver: Receiver
    ) -> None:
        deadline = time.monotonic() + request.options.timeout
        session = self._session(request.proxy)
        session.mount("http://", adapter)
        session.mount("https://", adapter)
        sent = dict(request.headers)
        # requests adds none of the jar's cookies to a request that has a Cookie header.
        if own := sent.get("Cookie"):
            jars = get_cookie_header(
                session.cookies, requests.Request("GET", request.url).prepare()
            )
            sent["Cookie"] = cookie_header(own, jars or "")
        with session.request(
            request.method,
            request.url,
            data=request.body or None,
            headers=sent,
            timeout=request.options.timeout,
            stream=True,
        ) as response:
            transfer.latency = self._now() - transfer.started_at
            if (connection := response.raw.connection) and connection.sock:
                transfer.local_port = connection.sock.getsockname()[1]
            lines = response.raw.headers.items()
            headers = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in lines]
            goes_on = receiver.head(response.status_code, headers)
            # read1 returns what has arrived, so dripping bytes cannot outlast the deadline.
            while goes_on and (data := response.raw.read1(_CHUNK, decode_content=False)):
                goes_on = receiver.body(data)
                if time.monotonic() > deadline:  # requests' own timeout starts with each read.
                    raise TimeoutError

    def _session(self, proxy: Proxy | None) -> requests.Session:
        if proxy not in self._sessions:
            session = self._sessions[proxy] = _Session()
            session.trust_env = False
            if proxy:
                url = proxy.url_with_login if proxy.is_socks else proxy.address
                session.proxies = dict.fromkeys(("http", "https"), url)
        return self._sessions[proxy]


def _diagnose(error: Exception, request: HttpRequest, *, has_head: bool) -> TransportFailure:
    proxy, text, unclear = request.proxy, str(error), request.if_unclear
    if refused := _REFUSED_TUNNEL.search(text):
        reply = Reply(int(refused[1]), [])  # http.client keeps its headers to itself.
        return TransportFailure(FailedAt.PROXY_UNREACHABLE, refused[0], tunnel_reply=reply)
    if isinstance(error, exceptions.Timeout | TimeoutError) or "timed out" in text:
        return TransportFailure(unclear, "timed out")
    if has_head:
        return cut_body(request)
    if isinstance(error, exceptions.SSLError):
        return TransportFailure(FailedAt.SITE, _about_tls(error))
    if ": 0x0" in text:
        return TransportFailure(unclear, "the proxy could not reach the site")
    if request.is_relayed and ("RemoteDisconnected" in text or "ConnectionResetError" in text):
        return TransportFailure(FailedAt.PROXY, "the proxy hung up")
    if proxy and (isinstance(error, exceptions.ProxyError) or "NewConnectionError" in text):
        return TransportFailure(FailedAt.PROXY_UNREACHABLE, "the proxy is unreachable, or refused")
    return TransportFailure(unclear, f"the connection failed ({type(error).__name__})")


def _about_tls(error: BaseException) -> str:
    for cause in causes_of(error):
        if isinstance(cause, ssl.SSLCertVerificationError):
            return bad_certificate(cause.verify_code)
    return "the TLS handshake failed"
