"""From libcurl's error codes to whose failure it was. Its words on connecting are never quoted."""

import os

import pycurl

from crawler.politeness.verdict import FailedAt
from crawler.transport.interface import FailureKind, HttpRequest, Reply, Transfer, TransportFailure
from crawler.transport.receiver import cut_body
from crawler.transport.shortage import Shortage, present_shortage, shortage_by_errno
from crawler.transport.trust import bad_certificate
from crawler.urls import host_of

# From curl.h, where pycurl has no name for them.
_E_HTTP2_STREAM, _E_PROXY = 92, 97
_SOCKS_LOGIN = (10, 11, 12, 33)
_SOCKS_HANG_UPS = (3, 13, 14, 15, 16)
_SOCKS_LOOKUP = 27
# RFC 1928, section 6: the replies by which a proxy says that it tried the site and failed.
_SOCKS_TRIED = {19: "refused", 20: "general failure", 21: "no host", 22: "no network",
                24: "timed out"}  # fmt: skip
_HANG_UPS = (
    pycurl.E_GOT_NOTHING,
    pycurl.E_SEND_ERROR,
    pycurl.E_RECV_ERROR,
    pycurl.E_ABORTED_BY_CALLBACK,  # We stopped it from sending again on a new connection.
    pycurl.E_SEND_FAIL_REWIND,
)
_MAYBE_STARVED = (
    pycurl.E_COULDNT_RESOLVE_HOST,
    pycurl.E_COULDNT_RESOLVE_PROXY,
    pycurl.E_SSL_CACERT_BADFILE,
    pycurl.E_OUT_OF_MEMORY,
    pycurl.E_FAILED_INIT,
)
"""What libcurl says, with no errno, when a lookup or the certificates' file gets no descriptor."""


def shortage_of(code: int, curl: pycurl.Curl) -> Shortage | None:
    """For a request that has not been sent."""
    is_lookup = code == _E_PROXY and curl.getinfo(pycurl.PROXY_ERROR) == _SOCKS_LOOKUP
    if is_lookup or code in _MAYBE_STARVED:
        return present_shortage()
    if code in (pycurl.E_COULDNT_CONNECT, pycurl.E_INTERFACE_FAILED):
        return shortage_by_errno(curl.getinfo(pycurl.OS_ERRNO))
    return None


def is_http2_fault(code: int, curl: pycurl.Curl) -> bool:
    """libcurl also asks again, on a second new connection, when a server demands HTTP/1.1."""
    was_repeated = code == pycurl.E_ABORTED_BY_CALLBACK and curl.getinfo(pycurl.NUM_CONNECTS) > 1
    return was_repeated or code in (pycurl.E_HTTP2, _E_HTTP2_STREAM)


def is_end_of_unframed_body(code: int, curl: pycurl.Curl, reply: Reply | None) -> bool:
    """Many servers close a TLS connection without saying so first, and browsers accept that."""
    is_closed = code == pycurl.E_RECV_ERROR and not curl.getinfo(pycurl.OS_ERRNO)
    return is_closed and reply is not None and reply.protocol != "HTTP/2" and not reply.is_framed


def diagnose(
    error: pycurl.error,
    curl: pycurl.Curl,
    request: HttpRequest,
    transfer: Transfer,
    tunnel_reply: Reply | None,
) -> TransportFailure:
    code = int(error.args[0])
    if tunnel_reply and tunnel_reply.status >= 300:
        reason = f"the proxy refused the tunnel: HTTP {tunnel_reply.status}"
        return TransportFailure(FailedAt.PROXY_UNREACHABLE, reason, tunnel_reply=tunnel_reply)
    unclear = request.if_unclear
    if code == pycurl.E_OPERATION_TIMEDOUT:
        return TransportFailure(unclear, "timed out", FailureKind.TIMEOUT)
    if transfer.sent_at is None:
        return _before_sending(code, curl, request, has_tunnel=tunnel_reply is not None)
    if transfer.reply:
        return cut_body(request)
    if code == pycurl.E_UNSUPPORTED_PROTOCOL and request.is_relayed:
        return TransportFailure(FailedAt.PROXY, "the proxy's reply was not HTTP; is it socks5://?")
    if code not in _HANG_UPS:
        said = str(error.args[-1])[:80]
        return TransportFailure(unclear, f"the reply was not valid HTTP ({said})")
    if request.is_relayed:
        return TransportFailure(FailedAt.PROXY, "the proxy hung up")
    return TransportFailure(unclear, "the connection was closed without a reply")


def _before_sending(
    code: int, curl: pycurl.Curl, request: HttpRequest, *, has_tunnel: bool
) -> TransportFailure:
    proxy, kind = request.proxy, FailureKind.CONNECTING
    socks_error = curl.getinfo(pycurl.PROXY_ERROR) if code == _E_PROXY else None
    if code == pycurl.E_COULDNT_RESOLVE_HOST or socks_error == _SOCKS_LOOKUP:
        reason = f"DNS lookup of {host_of(request.url)} failed"
        return TransportFailure(FailedAt.SITE, reason, FailureKind.DNS)
    if socks_error is not None:
        return _of_socks(socks_error)
    is_at_proxy = proxy is not None and not has_tunnel
    if code == pycurl.E_COULDNT_RESOLVE_PROXY and proxy:
        kind, reason = FailureKind.DNS, f"DNS lookup of {proxy.host} failed"
    elif code in (pycurl.E_COULDNT_CONNECT, pycurl.E_INTERFACE_FAILED):
        errno = curl.getinfo(pycurl.OS_ERRNO)
        reason = os.strerror(errno).lower() if errno else "cannot connect"
    elif proxy and is_at_proxy and not proxy.is_socks and code in _HANG_UPS:
        return TransportFailure(FailedAt.PROXY, "the proxy hung up")
    else:
        is_at_proxy = is_at_proxy and not (proxy and proxy.is_socks)
        if code == pycurl.E_PEER_FAILED_VERIFICATION:
            result = pycurl.PROXY_SSL_VERIFYRESULT if is_at_proxy else pycurl.SSL_VERIFYRESULT
            reason = bad_certificate(curl.getinfo(result))
            if not is_at_proxy:
                return TransportFailure(FailedAt.SITE, reason, kind)
        elif code == pycurl.E_SSL_CONNECT_ERROR or code in _HANG_UPS:
            reason = "the TLS handshake failed; is it http://?"
        else:
            reason = f"cannot connect (libcurl error {code})"
    if is_at_proxy:
        reason = f"cannot reach the proxy: {reason}"
        return TransportFailure(FailedAt.PROXY_UNREACHABLE, reason, kind)
    return TransportFailure(request.if_unclear, reason, kind)


def _of_socks(error: int) -> TransportFailure:
    if what := _SOCKS_TRIED.get(error):
        return TransportFailure(FailedAt.EITHER, f"the proxy could not reach the site: {what}")
    if error in _SOCKS_HANG_UPS:
        return TransportFailure(FailedAt.PROXY, "the proxy hung up")
    what = "the credentials" if error in _SOCKS_LOGIN else "the tunnel"
    return TransportFailure(FailedAt.PROXY_UNREACHABLE, f"the proxy refused {what}")
