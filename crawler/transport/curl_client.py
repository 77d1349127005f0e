"""The transport of the crawl and the probe, on libcurl."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing

import pycurl

from crawler.politeness.verdict import FailedAt
from crawler.transport import keep_alive, trust
from crawler.transport.curl_failures import (
    diagnose,
    is_end_of_unframed_body,
    is_http2_fault,
    shortage_of,
)
from crawler.transport.descriptors import DescriptorBudget
from crawler.transport.interface import (
    NOBODY,
    HttpRequest,
    Listener,
    Reply,
    Transfer,
    TransportFailure,
)
from crawler.transport.keep_alive import KeptConnections, ProvenExits
from crawler.transport.receiver import Receiver
from crawler.urls import is_private_host, origin_of
from proxies.proxy import Proxy

_PROTOCOLS = pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS
_WITHOUT_BODY = ("GET", "HEAD", "OPTIONS", "TRACE")
_ADDED_BY_LIBCURL = ("accept", "content-type", "expect")
_LINE_BREAK = re.compile(r"[\r\n\0]")
_ABORT = -1
_LOOKUP_LIFETIME = 60
"""Seconds for which libcurl remembers a lookup."""

_Headers = list[tuple[bytes, bytes]]


class CurlTransport:
    """A `Transport` with connections apart for each proxy login and origin."""

    def __init__(self, now: Callable[[], float], budget: DescriptorBudget | None = None) -> None:
        self._now = now
        self._budget = budget or DescriptorBudget(keep_alive.MOST_KEPT)
        self._doubts_lookups_until = float("-inf")
        self._multi = pycurl.AsyncCurlMulti()
        self._kept = KeptConnections(_new_connections, keep_alive.IDLE_LIFETIME)
        self._sessions = KeptConnections(_new_connections, keep_alive.SESSION_LIFETIME)
        self._exits = ProvenExits()
        self._hanging_up: set[Proxy | None] = set()
        self._has_http2: dict[str, bool] = {}
        """By origin. False if it is offered, but broken."""

    async def send(self, request: HttpRequest, listener: Listener = NOBODY) -> Transfer:
        transfer, origin = Transfer(self._now()), origin_of(request.url)
        exchange = _Exchange(request, transfer, listener, self._now)
        with closing(pycurl.Curl()) as curl:
            exchange.attach(curl)
            _describe(curl, request)
            self._choose_connection(curl, request, origin)
            if transfer.started_at < self._doubts_lookups_until:
                # libcurl's cache may hold a lookup that failed for want of descriptors.
                curl.setopt(pycurl.DNS_CACHE_TIMEOUT, 0)
            try:
                await self._multi.perform(curl)
                # libcurl calls it a success when the connection closes inside the head.
                error = None if transfer.reply else pycurl.error(pycurl.E_GOT_NOTHING, "")
            except pycurl.error as raised:
                error = None if exchange.receiver.has_stopped else raised
            failure = self._failure(error, curl, request, exchange) if error else None
        exchange.receiver.end(failure)
        if transfer.reply and transfer.reply.protocol == "HTTP/2":
            self._has_http2.setdefault(origin, True)
        self._drop_if_spent(request, origin, transfer)
        transfer.ended_at = self._now()
        return transfer

    async def close(self) -> None:
        await self._multi.aclose()
        self._kept.clear()
        self._sessions.clear()

    def _failure(
        self, error: pycurl.error, curl: pycurl.Curl, request: HttpRequest, exchange: "_Exchange"
    ) -> TransportFailure | None:
        code, origin, transfer = int(error.args[0]), origin_of(request.url), exchange.transfer
        if transfer.sent_at is None and (shortage := shortage_of(code, curl)):
            self._kept.clear()
            self._doubts_lookups_until = self._now() + _LOOKUP_LIFETIME
            raise shortage
        if is_end_of_unframed_body(code, curl, transfer.reply):
            return None
        if code == pycurl.E_ABORTED_BY_CALLBACK and transfer.sent_at is None:
            return TransportFailure(FailedAt.SITE, "its name leads to a private address")
        exchange.salvage_head()
        is_fault = is_http2_fault(code, curl)
        is_retired = code == pycurl.E_ABORTED_BY_CALLBACK and self._has_http2.get(origin)
        if is_fault and not is_retired:
            self._has_http2[origin] = False
        if (is_fault or is_retired) and transfer.reply is None:
            return TransportFailure(FailedAt.CONNECTION, "its HTTP/2 stream was closed unanswered")
        return diagnose(error, curl, request, transfer, exchange.tunnel_reply())

    def _choose_connection(self, curl: pycurl.Curl, request: HttpRequest, origin: str) -> None:
        connections = None
        hangs_up = keep_alive.needs_offer(request) and request.proxy in self._hanging_up
        if not (hangs_up or keep_alive.wants_new_exit(request)):
            connections = self._kept_for(request, origin)
        if connections:
            curl.setopt(pycurl.SHARE, connections)
            curl.setopt(pycurl.MAXAGE_CONN, keep_alive.SESSION_LIFETIME)
        else:
            curl.setopt(pycurl.FRESH_CONNECT, True)
            curl.setopt(pycurl.FORBID_REUSE, True)
        if self._has_http2.get(origin) is False:
            curl.setopt(pycurl.HTTP_VERSION, pycurl.CURL_HTTP_VERSION_1_1)
        if request.bind_address:
            curl.setopt(pycurl.INTERFACE, f"host!{request.bind_address[0]}")
            curl.setopt(pycurl.LOCALPORT, request.bind_address[1])

    def _kept_for(self, request: HttpRequest, origin: str) -> pycurl.CurlShare | None:
        """Sessions have the first claim to the budget, since they would lose their exits."""
        route, size = (request.proxy, origin), request.options.concurrency
        room = self._budget.most_idle
        if not keep_alive.holds_exit(request):
            return self._kept.of(route, size, self._now(), room - self._sessions.size)
        connections = self._sessions.of(route, size, self._now(), room)
        self._kept.trim(room - self._sessions.size)
        return connections

    def _drop_if_spent(self, request: HttpRequest, origin: str, transfer: Transfer) -> None:
        route, reply = (request.proxy, origin), transfer.reply
        if keep_alive.holds_exit(request) and not self._exits.keeps(route, request, transfer):
            self._sessions.drop(route)
        if not (reply and keep_alive.needs_offer(request)):
            return
        if keep_alive.offers_keep_alive(reply.headers):
            self._hanging_up.discard(request.proxy)
        else:
            self._hanging_up.add(request.proxy)
            self._kept.drop(route)


def _new_connections() -> pycurl.CurlShare:
    """They close once nothing refers to it any more."""
    share = pycurl.CurlShare()
    share.setopt(pycurl.SH_SHARE, pycurl.LOCK_DATA_CONNECT)
    return share


def _describe(curl: pycurl.Curl, request: HttpRequest) -> None:
    options, proxy = request.options, request.proxy
    curl.setopt(pycurl.URL, request.url)
    curl.setopt(pycurl.PATH_AS_IS, True)
    curl.setopt(pycurl.PROTOCOLS, _PROTOCOLS)
    curl.setopt(pycurl.NOSIGNAL, True)
    curl.setopt(pycurl.TIMEOUT_MS, min(max(1, round(options.timeout * 1000)), 2**31 - 1))
    curl.setopt(pycurl.USERAGENT, options.user_agent)  # For CONNECT.
    curl.setopt(pycurl.HTTPHEADER, list(_header_lines(request)))
    if request.body or request.method not in _WITHOUT_BODY:
        curl.setopt(pycurl.POSTFIELDS, request.body)
    if request.method == "HEAD":
        curl.setopt(pycurl.NOBODY, True)
    curl.setopt(pycurl.CUSTOMREQUEST, request.method)
    # Both are set even when empty, or libcurl would take them from the environment.
    curl.setopt(pycurl.PROXY, proxy.url_with_login if proxy else "")
    curl.setopt(pycurl.NOPROXY, "")
    if proxy and proxy.authorization and not proxy.is_socks:
        curl.setopt(pycurl.PROXY, proxy.address)
        curl.setopt(pycurl.PROXYHEADER, [_line("Proxy-Authorization", proxy.authorization)])
    if request.url[:6].lower() == "https:":
        _trust(curl, request, pycurl.CAINFO, pycurl.SSL_VERIFYPEER, pycurl.SSL_VERIFYHOST)
    if proxy and proxy.protocol == "https":
        of_proxy = (pycurl.PROXY_CAINFO, pycurl.PROXY_SSL_VERIFYPEER, pycurl.PROXY_SSL_VERIFYHOST)
        _trust(curl, request, *of_proxy)


def _trust(curl: pycurl.Curl, request: HttpRequest, bundle: int, peer: int, host: int) -> None:
    curl.setopt(bundle, trust.bundle(request.options.ca_file))
    if not request.options.verify_certificates:
        curl.setopt(peer, 0)
        curl.setopt(host, 0)


def _header_lines(request: HttpRequest) -> Iterator[bytes]:
    if not request.method.replace("-", "").isalpha():
        raise ValueError(f"{request.method!r} is not an HTTP method")
    for name, value in request.headers:
        yield _line(name, value)
    given = {name.lower() for name, _ in request.headers}
    yield from (f"{name}:".encode() for name in _ADDED_BY_LIBCURL if name not in given)


def _line(name: str, value: str) -> bytes:
    """libcurl sends a line as it is. `Name;` is its way to write an empty value."""
    if _LINE_BREAK.search(name + value):
        raise ValueError(f"the header {name!r} holds a line break or NUL")
    return (f"{name}: {value}" if value.strip() else f"{name};").encode("latin-1")


class _Exchange:
    """libcurl's callbacks for one request."""

    def __init__(
        self, request: HttpRequest, transfer: Transfer, listener: Listener, now: Callable[[], float]
    ) -> None:
        self.receiver = Receiver(request, transfer, listener)
        self.transfer = transfer
        self._listener = listener
        self._is_public_only = request.is_public_only and request.proxy is None
        self._now = now
        self._address: str | None = None
        self._lines: list[bytes] = []

    def attach(self, curl: pycurl.Curl) -> None:
        curl.setopt(pycurl.PREREQFUNCTION, self._about_to_send)
        curl.setopt(pycurl.HEADERFUNCTION, self._header_line)
        curl.setopt(pycurl.WRITEFUNCTION, self._data)

    def tunnel_reply(self) -> Reply | None:
        """The proxy's answer to CONNECT, while no request has gone through."""
        return Reply(*_parsed(self._lines)) if self._lines and not self.transfer.sent_at else None

    def salvage_head(self) -> None:
        """A refusal or a redirect stands even if libcurl rejects one of its header lines."""
        if self.transfer.sent_at and not self.transfer.reply and _parsed(self._lines)[0] >= 300:
            self._head(self._lines)

    def _about_to_send(self, address: str, _own: str, _port: int, own_port: int) -> int:
        if self.transfer.sent_at is not None:
            return pycurl.PREREQFUNC_ABORT  # libcurl would repeat the request, unseen and unpaced.
        if self._is_public_only and is_private_host(address):
            return pycurl.PREREQFUNC_ABORT
        self.transfer.sent_at, self._address = self._now(), address
        self.transfer.local_port = own_port
        self._lines.clear()
        self._listener.sent()
        return pycurl.PREREQFUNC_OK

    def _header_line(self, line: bytes) -> int | None:
        transfer = self.transfer
        if line not in (b"\r\n", b"\n"):
            self._lines.append(line)
        elif transfer.sent_at is not None and transfer.reply is None:
            lines, self._lines = self._lines, []
            return self._head(lines)
        return None

    def _head(self, lines: list[bytes]) -> int | None:
        transfer, (status, headers) = self.transfer, _parsed(lines)
        if status < 200:
            return None
        transfer.latency = self._now() - transfer.left_at
        goes_on = self.receiver.head(status, headers)
        assert transfer.reply
        transfer.reply.address = self._address
        transfer.reply.protocol = lines[0].split()[0].decode("latin-1")
        return None if goes_on else _ABORT

    def _data(self, data: bytes) -> int | None:
        return None if self.transfer.reply and self.receiver.body(data) else _ABORT


def _parsed(lines: list[bytes]) -> tuple[int, _Headers]:
    """The status and the headers of a head, whose folded lines libcurl has joined."""
    status = re.match(rb"\S+\s+(\d{3})", lines[0]) if lines else None
    pairs = (line.partition(b":") for line in lines[1:])
    return int(status[1]) if status else 0, [(n.strip(), v.strip()) for n, _, v in pairs]
