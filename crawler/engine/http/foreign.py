"""A project's own download handler for http or https, behind the transport interface."""

import asyncio
import re
import types
from collections.abc import Callable, Coroutine, Generator, Iterator
from contextlib import contextmanager, suppress
from inspect import getattr_static
from typing import Any

from scrapy import Request, exceptions
from scrapy.core.downloader.handlers import DownloadHandlers
from scrapy.http import Headers, Response
from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object
from twisted.internet.error import ConnectError

from crawler.engine.http.handler import RAISED_AS, Handler, response_class
from crawler.engine.http.headers import raw_lines
from crawler.engine.stock import path_of
from crawler.fetching.own_proxy import basic_authorization
from crawler.politeness.verdict import FailedAt
from crawler.transport.interface import (
    NOBODY,
    FailureKind,
    HttpRequest,
    Listener,
    Reply,
    Transfer,
    TransportFailure,
)
from crawler.transport.receiver import Receiver, cut_body, too_large
from crawler.transport.shortage import present_shortage, shortage_behind
from crawler.urls import host_of

_OF_SCRAPY = "scrapy.core.downloader.handlers."
_SENDING = ("download_request", "_make_request")
_TUNNEL_STATUS = re.compile(r"'status': (\d{3})")
_TIME_TO_CLEAN_UP = 2


def foreign_handlers(settings: BaseSettings) -> dict[str, object]:
    """By scheme: a class, or whatever else makes one. Scrapy reports one that does not load."""
    found = {}
    for scheme in ("http", "https"):
        with suppress(ImportError, NameError, TypeError, ValueError):
            handler = load_object(settings.getdict("DOWNLOAD_HANDLERS").get(scheme, ""))
            if not _is_ours(handler):
                found[scheme] = handler
    return found


def _is_ours(handler: object) -> bool:
    """Our class, or a subclass that is built as ours is and leaves the sending alone."""
    return (
        isinstance(handler, type)
        and issubclass(handler, Handler)
        and all(
            getattr_static(handler, name) is getattr_static(Handler, name)
            for name in ("from_crawler", "download_request")
        )
    )


def uses_proxy(handler: object) -> bool:
    """Whether Scrapy's code does its sending, or it says with `supports_proxies` that it does."""
    if not isinstance(handler, type):
        return False
    for kind in handler.__mro__:
        if path_of(kind).startswith(_OF_SCRAPY):
            is_http = any(each.__name__ == "BaseHttpDownloadHandler" for each in kind.__mro__)
            return is_http and getattr(kind, "supports_proxies", True)
        if "supports_proxies" in vars(kind):
            return bool(vars(kind)["supports_proxies"])
        if any(name in vars(kind) for name in _SENDING):
            break
    return False


class ForeignTransport:
    """A `Transport` for one request. `response` then gives the reply as the handler made it."""

    def __init__(
        self, handlers: DownloadHandlers, request: Request, now: Callable[[], float]
    ) -> None:
        self._handlers = handlers
        self._request = request
        self._now = now
        self._result: Response | Exception | None = None

    async def send(self, request: HttpRequest, listener: Listener = NOBODY) -> Transfer:
        transfer, own = Transfer(self._now()), self._request
        own.meta.pop("download_latency", None)
        try:
            with _told_of(request, own):
                download = self._handlers.download_request_async(own)
                self._result = await _within(request.options.timeout, download)
        except exceptions.StopDownload as stop:
            self._result = stop
        except Exception as error:
            failure = transfer.failure = _diagnose(error, request)
            is_lookup = failure.kind is FailureKind.DNS
            if shortage := present_shortage() if is_lookup else shortage_behind(error):
                raise shortage from None
            if isinstance(error, exceptions.DownloadCancelledError):
                transfer.skipped = too_large(request)
            # A client's words may quote the password.
            has_secret = request.proxy and request.proxy.password
            self._result = RAISED_AS[failure.kind](failure.reason) if has_secret else error
        # It may have started a browser first, so the next request is spaced from its end.
        transfer.ended_at = transfer.left_by = self._now()
        transfer.latency = own.meta.get("download_latency")
        if isinstance(self._result, Response):
            self._result = _received(self._result, request, transfer)
        return transfer

    async def close(self) -> None:
        """Scrapy closes the handler."""

    def response(self) -> Response:
        """Raises what the handler did."""
        result, self._result = self._result, None
        if isinstance(result, Exception):
            raise result
        assert result is not None
        return result


@contextmanager
def _told_of(outgoing: HttpRequest, request: Request) -> Iterator[None]:
    """As Scrapy's middlewares would tell a handler. No hop, retry or spider inherits it."""
    meta, options, proxy = request.meta, outgoing.options, outgoing.proxy
    told = {
        "download_timeout": options.timeout,
        # `Receiver` decides whether a cut body is a failure.
        "download_fail_on_dataloss": False,
        "proxy": proxy.address if proxy else None,
    }
    if outgoing.needs_whole_body:
        told["download_maxsize"] = options.max_body_size
    before = {key: meta[key] for key in told if key in meta}
    own_login = request.headers.pop(b"Proxy-Authorization", None)
    meta.update(told)
    if proxy and (proxy.authorization or proxy.username):
        login = basic_authorization(proxy.username or "", proxy.password or "")
        request.headers[b"Proxy-Authorization"] = proxy.authorization or login
    try:
        yield
    finally:
        for key in told:
            meta.pop(key, None)
        meta.update(before)
        request.headers.pop(b"Proxy-Authorization", None)
        if own_login:
            request.headers[b"Proxy-Authorization"] = own_login


async def _within(timeout: float, download: Coroutine[Any, Any, Response]) -> Response:
    """The handler is interrupted by an ordinary exception: Playwright's cleans up only then."""
    late = exceptions.DownloadTimeoutError(f"it took longer than {timeout:g} seconds")
    is_late = False

    @types.coroutine
    def steps() -> Generator[Any, None, Response]:
        thrown: BaseException | None = None
        while True:
            try:
                awaited = download.throw(thrown) if thrown else download.send(None)
            except StopIteration as end:
                response: Response = end.value
                return response
            try:
                thrown = yield awaited
            except asyncio.CancelledError as cancelled:
                thrown = late if is_late else cancelled
            except Exception as error:
                thrown = error

    async def run() -> Response:
        return await steps()

    task = asyncio.ensure_future(run())
    task.add_done_callback(lambda _: task.cancelled() or task.exception())
    await asyncio.wait([task], timeout=timeout)
    if task.done():
        return task.result()
    is_late = True
    task.cancel()
    await asyncio.wait([task], timeout=_TIME_TO_CLEAN_UP)
    raise late


def _received(response: Response, request: HttpRequest, transfer: Transfer) -> Response | Exception:
    """Decodes the body, and holds it to the rules of our own clients."""
    receiver = Receiver(request, transfer)
    if receiver.head(response.status, raw_lines(response)):
        receiver.body(response.body)
    receiver.end(cut_body(request) if "dataloss" in response.flags else None)
    if failure := transfer.failure:
        return RAISED_AS[failure.kind](failure.reason)
    assert transfer.reply
    if not transfer.reply.was_compressed:
        return response
    plain, body = Headers(transfer.reply.raw_headers), transfer.reply.body
    kind = response_class(response.url, plain, body)
    kept: dict[str, Any] = {name: getattr(response, name) for name in Response.attributes}
    kept.update(headers=plain, body=body)
    return kind(**kept)


def _diagnose(error: Exception, request: HttpRequest) -> TransportFailure:
    proxy, name = request.proxy, type(error).__name__
    if proxy and (status := _tunnel_status(error)):
        reason = f"the proxy refused the tunnel: HTTP {status}"
        return TransportFailure(FailedAt.PROXY_UNREACHABLE, reason, tunnel_reply=Reply(status, []))
    # By name, since each library has its own class for a timeout.
    if "Timeout" in name:
        return TransportFailure(request.if_unclear, "timed out", FailureKind.TIMEOUT)
    if isinstance(error, exceptions.ResponseDataLossError):
        return cut_body(request)
    if isinstance(error, exceptions.DownloadCancelledError):
        return TransportFailure(FailedAt.SITE, too_large(request))
    where = FailedAt.PROXY_UNREACHABLE if proxy else FailedAt.SITE
    if isinstance(error, exceptions.CannotResolveHostError):
        reason = f"DNS lookup of {proxy.host if proxy else host_of(request.url)} failed"
        return TransportFailure(where, reason, FailureKind.DNS)
    refused = (exceptions.DownloadConnectionRefusedError, ConnectionRefusedError, ConnectError)
    if isinstance(error, refused):
        reason = "cannot reach the proxy" if proxy else "cannot connect"
        return TransportFailure(where, reason, FailureKind.CONNECTING)
    said = "" if proxy and proxy.password else str(error).partition("\n")[0][:200]
    return TransportFailure(request.if_unclear, f"{name}: {said}" if said else name)


def _tunnel_status(error: Exception) -> int | None:
    """Twisted's handler has it in words, and aiohttp's in the cause."""
    if type(error).__name__ == "TunnelError" and (said := _TUNNEL_STATUS.search(str(error))):
        return int(said[1])
    is_aiohttps = type(error.__cause__).__name__ == "ClientHttpProxyError"
    return getattr(error.__cause__, "status", None) if is_aiohttps else None
