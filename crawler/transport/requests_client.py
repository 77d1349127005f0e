import base64
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

import requests
from requests import exceptions
from requests.adapters import HTTPAdapter
from urllib3 import HTTPResponse
from urllib3.exceptions import HTTPError

from crawler.politeness.verdict import FailedAt
from crawler.transport.interface import BodyBuffer, HttpRequest, Reply, Transfer, TransportFailure
from crawler.transport.keep_alive import offers_keep_alive
from proxies.proxy import Proxy

_CHUNK = 8192


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Even when told not to follow one, requests reads a redirect's whole body."""


class _ProxyAdapter(HTTPAdapter):
    def __init__(self, proxy: Proxy) -> None:
        super().__init__()
        self._login = None if proxy.username is None else f"{proxy.username}:{proxy.password or ''}"

    def proxy_headers(self, proxy: str) -> dict[str, str]:
        """In UTF-8, and apart from the URL, which errors quote."""
        if self._login is None:
            return {}
        return {"Proxy-Authorization": f"Basic {base64.b64encode(self._login.encode()).decode()}"}


class _RelayAdapter(_ProxyAdapter):
    def cert_verify(self, conn: Any, url: str, verify: Any, cert: Any) -> None:
        """requests goes by the page's scheme, and would send the login to an unchecked proxy."""
        super().cert_verify(conn, f"{conn.scheme}:", verify, cert)

    def build_response(
        self, req: requests.PreparedRequest, resp: HTTPResponse
    ) -> requests.Response:
        connection = resp.connection
        if connection and connection.sock and not offers_keep_alive(resp.headers):
            # As http.client does at "Connection: close": the reply keeps the socket until read.
            connection.sock.close()
            connection.sock = None
        return super().build_response(req, resp)


class RequestsTransport:
    """The blocking transport of `Fetcher`. Each proxy has its own cookies and connections."""

    def __init__(self, now: Callable[[], float]) -> None:
        self._now = now
        self._sessions: dict[Proxy | None, requests.Session] = {}

    def send(self, request: HttpRequest) -> Transfer:
        options, transfer = request.options, Transfer(self._now())
        deadline = time.monotonic() + options.timeout
        try:
            with self._session(request.proxy).request(
                request.method,
                request.url,
                data=request.body or None,
                headers=dict(request.headers),
                timeout=options.timeout,
                verify=options.verify_certificates and (str(options.ca_file or "") or True),
                stream=True,
            ) as response:
                transfer.latency = self._now() - transfer.started_at
                _read(response, request, transfer, deadline)
        except (OSError, HTTPError) as error:  # requests' own are OSErrors too.
            transfer.failure = TransportFailure(*_diagnose(error, request.proxy, request.url))
        transfer.ended_at = self._now()
        return transfer

    def close(self) -> None:
        for session in self._sessions.values():
            session.close()

    def _session(self, proxy: Proxy | None) -> requests.Session:
        if proxy not in self._sessions:
            session = self._sessions[proxy] = _Session()
            session.trust_env = False
            if proxy:
                session.proxies = dict.fromkeys(("http", "https"), _url_of(proxy))
            if proxy and not proxy.is_socks:
                session.mount("https://", _ProxyAdapter(proxy))
                session.mount("http://", _RelayAdapter(proxy))
        return self._sessions[proxy]


def _url_of(proxy: Proxy) -> str:
    if not proxy.is_socks or proxy.username is None:
        return proxy.address
    login = f"{quote(proxy.username, safe='')}:{quote(proxy.password or '', safe='')}"
    return proxy.address.replace("://", f"://{login}@")


def _read(
    response: requests.Response, request: HttpRequest, transfer: Transfer, deadline: float
) -> None:
    headers = response.headers.items()
    reply = Reply(
        response.status_code, [(n.encode("latin-1"), v.encode("latin-1")) for n, v in headers]
    )
    buffer = BodyBuffer(request, reply, response.raw.length_remaining)
    # read1 returns what has arrived, so a site that drips bytes cannot outlast the deadline.
    while buffer.has_room and (chunk := response.raw.read1(_CHUNK, decode_content=True)):
        buffer.add(chunk)
        if time.monotonic() > deadline:  # requests' own timeout starts again with each read.
            raise TimeoutError
    reply.body, transfer.skipped = buffer.body, buffer.skipped
    transfer.reply, transfer.bytes = reply, len(reply.body)


def _diagnose(error: Exception, proxy: Proxy | None, url: str) -> tuple[FailedAt, str]:
    text, unclear = str(error), FailedAt.EITHER if proxy else FailedAt.SITE
    if isinstance(error, exceptions.SSLError):
        return FailedAt.SITE, "bad certificate or TLS handshake; see ca_file in the config"
    if isinstance(error, exceptions.Timeout | TimeoutError) or "timed out" in text:
        return unclear, "timed out"
    if "Tunnel connection failed: 5" in text or ": 0x0" in text:
        return unclear, "the proxy could not reach the site"
    is_relayed = proxy and not proxy.is_socks and url.startswith("http:")
    if is_relayed and ("RemoteDisconnected" in text or "ConnectionResetError" in text):
        return FailedAt.PROXY, "the proxy hung up"
    if proxy and (isinstance(error, exceptions.ProxyError) or "NewConnectionError" in text):
        return FailedAt.PROXY_UNREACHABLE, "the proxy is unreachable, or refused"
    return unclear, f"the connection failed ({type(error).__name__})"
