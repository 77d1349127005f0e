"""Reads an error of aiohttp: where the request broke, in words that cannot hold a password."""

import os
import socket
import ssl

import aiohttp
import aiohttp_socks as socks

from crawler.politeness.verdict import FailedAt
from crawler.transport.interface import FailureKind, TransportFailure
from proxies.proxy import Proxy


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
