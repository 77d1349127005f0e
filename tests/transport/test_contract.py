"""What every transport does, whichever HTTP client is behind it."""

import gzip
import ssl
import time
import zlib
from contextlib import closing
from datetime import UTC, datetime

import brotli
import httpx
import pytest
import trustme

from crawler.config.schema import DomainOptions
from crawler.transport.curl_client import CurlTransport
from crawler.transport.httpx_client import send_with
from crawler.transport.interface import HttpRequest
from crawler.transport.requests_client import RequestsTransport
from crawler.transport.trust import tls_context
from crawler.zstd import zstd
from tests.support.coroutines import run
from tests.support.loopback import own_address
from tests.support.replies import HANG, HANG_UP, Reply, content, gzipped, raw, redirect


async def by_curl(request):
    transport = CurlTransport(time.time)
    try:
        return await transport.send(request)
    finally:
        await transport.close()


async def by_requests(request):
    with closing(RequestsTransport(time.time)) as transport:
        return transport.send(request)


async def by_httpx(request):
    tls = tls_context(request.options.verify_certificates, request.options.ca_file)
    async with httpx.AsyncClient(trust_env=False, verify=tls) as client:
        return await send_with(client, request)


CLIENTS = [by_curl, by_requests, by_httpx]


@pytest.fixture(params=CLIENTS)
def send(request, web):
    def sent(reply, timeout=30, **fields):
        site = web.site(fallback=reply)
        options = DomainOptions(timeout=timeout, max_body_size=100)
        asked = HttpRequest(site.url(), [("X-Asked", "1")], None, options, **fields)
        transfer = run(request.param(asked))
        assert [visit.headers["X-Asked"] for visit in site.visits] == ["1"]
        assert transfer.started_at <= transfer.left_at <= transfer.ended_at
        assert (transfer.reply is None) != (transfer.failure is None)
        return transfer

    return sent


def test_a_reply_comes_decompressed(send):
    reply = send(gzipped(content("tea", headers={"ETag": '"1"'}))).reply
    assert (reply.status, reply.headers["etag"], reply.body) == (200, '"1"', b"tea")


def test_a_redirect_is_not_followed(send):
    assert send(redirect("/elsewhere")).reply.headers["location"] == "/elsewhere"


@pytest.mark.parametrize("fault", [HANG_UP, HANG], ids=["hangs up", "hangs"])
def test_a_failure_is_returned_and_the_request_not_repeated(send, fault):
    assert send(fault, timeout=0.5).failure.reason


@pytest.mark.parametrize("packed", [gzipped, lambda reply: reply], ids=["gzip", "plain"])
def test_a_page_over_the_limit_is_skipped_and_not_cut(send, packed):
    transfer = send(packed(content("a" * 101)))
    assert "larger than max_body_size" in transfer.skipped and transfer.reply.body == b""


def test_the_beginning_will_do_for_an_error_page_or_when_asked_for(send):
    large = "a" * 10**6
    for transfer in send(content(large, status=503)), send(content(large), needs_whole_body=False):
        assert transfer.skipped is None and 100 < len(transfer.reply.body) < len(large)


def test_only_text_is_read_when_only_text_is_wanted(send):
    assert send(content("a", "image/png"), text_only=True).skipped == "it is not text (image/png)"


TEXT = b"A pot of green tea, and a kettle to go with it."
PACKED = {
    "gzip": gzip.compress(TEXT),
    "deflate": zlib.compress(TEXT),
    "br": brotli.compress(TEXT),
    "zstd": zstd.compress(TEXT),
}


@pytest.mark.parametrize("coding", PACKED)
def test_half_a_stream_in_whole_framing_is_a_failure(send, coding):
    headers = {"Content-Encoding": coding}
    assert send(content(PACKED[coding], headers=headers)).reply.body == TEXT
    assert send(content(PACKED[coding][:-9], headers=headers)).failure


@pytest.mark.parametrize(
    "cut",
    [
        raw(b"HTTP/1.1 200 OK", b"Content-Length: 9", body=b"half"),
        raw(b"HTTP/1.1 200 OK", b"Transfer-Encoding: chunked", body=b"4\r\nhalf\r\n"),
        raw(b"HTTP/1.1 200 OK", b"Content-Encoding: gzip"),
        Reply(raw=b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"),
        Reply(206, b"half", {"Content-Range": "bytes 0-3/9"}),
    ],
    ids=["length", "chunks", "nothing", "head", "unasked range"],
)
@pytest.mark.parametrize("needs_whole_body", [True, False])
def test_a_body_that_breaks_off_is_a_failure(send, cut, needs_whole_body):
    assert send(cut, needs_whole_body=needs_whole_body).failure


@pytest.mark.parametrize("broken", [b"Content-Length: 999", b"Content-Encoding: gzip"])
@pytest.mark.parametrize(
    ("status", "name"), [(429, "retry-after"), (302, "location"), (200, "cf-mitigated")]
)
def test_a_refusal_or_a_redirect_stands_without_its_body(send, status, name, broken):
    head = (b"HTTP/1.1 %d X" % status, f"{name}: challenge".encode(), broken)
    reply = send(raw(*head, body=b"half")).reply
    assert (reply.status, reply.headers[name]) == (status, "challenge")


def test_a_repeated_header_keeps_each_value(send):
    reply = send(content("a", headers={"Link": ["<a>", "<b>"]})).reply
    assert [value for name, value in reply.fields if name == "link"] == ["<a>", "<b>"]


def ask_over_tls(client, web, certificate, ciphers=None, **options):
    context, host = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), own_address()
    certificate(host).configure_cert(context)
    if ciphers:
        context.maximum_version = ssl.TLSVersion.TLSv1_2
        context.set_ciphers(ciphers)
    site = web.site(fallback=content("tea"), tls=context, host=host)
    return run(client(HttpRequest(site.url(), [], None, DomainOptions(**options))))


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize("ciphers", ["AES128-GCM-SHA256", "ECDHE-RSA-AES128-SHA"])
def test_tls_12_servers_with_older_ciphers_are_reached(client, web, ciphers):
    def certificate(host):
        return web.authority.issue_cert(host, key_type=trustme.KeyType.RSA)

    assert ask_over_tls(client, web, certificate, ciphers, ca_file=web.ca_file).reply.body == b"tea"


@pytest.mark.parametrize("client", [by_curl, by_requests])
@pytest.mark.parametrize("trusted", ["its own", "its issuer's"])
def test_the_advice_about_an_unknown_issuer_works(client, web, tmp_path, trusted):
    issuer, ca_file = web.authority.create_child_ca(), tmp_path / "trusted.pem"

    def certificate(host):
        leaf = issuer.issue_cert(host)
        (leaf.cert_chain_pems[0] if trusted == "its own" else issuer.cert_pem).write_to_path(
            ca_file
        )
        return leaf

    assert "set ca_file" in ask_over_tls(client, web, certificate).failure.reason
    context, host = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), own_address()
    certificate(host).configure_cert(context)
    site = web.site(fallback=content("tea"), tls=context, host=host)
    assert run(client(HttpRequest(site.url(), [], None, DomainOptions(ca_file=ca_file)))).reply


@pytest.mark.filterwarnings("ignore:Unverified HTTPS request")
@pytest.mark.parametrize("client", [by_curl, by_requests])
@pytest.mark.parametrize("problem", ["has expired", "is for another host"])
def test_the_advice_about_any_other_bad_certificate_works(client, web, problem):
    def certificate(host):
        if problem == "has expired":
            return web.authority.issue_cert(host, not_after=datetime(2020, 1, 1, tzinfo=UTC))
        return web.authority.issue_cert("other.test")

    reason = ask_over_tls(client, web, certificate, ca_file=web.ca_file).failure.reason
    assert problem in reason and "verify_certificates: false" in reason
    assert ask_over_tls(client, web, certificate, verify_certificates=False).reply


@pytest.mark.parametrize("client", CLIENTS)
def test_a_body_may_end_with_a_tls_connection_that_just_closes(client, web):
    site = web.site(fallback=raw(b"HTTP/1.0 200 OK", body=b"tea"), tls=True)
    asked = HttpRequest(site.url(), [], None, DomainOptions(ca_file=web.ca_file))
    assert run(client(asked)).reply.body == b"tea"


def test_early_hints_are_not_the_reply(send):
    hints = b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n"
    reply = send(raw(hints, b"HTTP/1.1 200 OK", b"Content-Length: 3", body=b"tea")).reply
    assert (reply.status, reply.body) == (200, b"tea")


@pytest.mark.parametrize("odd", [b"X Y : z", b"no colon"])
def test_an_odd_header_line_never_hides_the_later_ones(send, odd):
    reply = send(raw(b"HTTP/1.1 200 OK", odd, b"Content-Encoding: gzip", body=PACKED["gzip"])).reply
    assert reply is None or reply.body == TEXT


def test_a_request_for_a_public_host_is_not_sent_to_a_private_address(web):
    site = web.site()
    transfer = run(by_curl(HttpRequest(site.url(), [], None, DomainOptions(), is_public_only=True)))
    assert transfer.failure.reason == "its name leads to a private address"
    assert not site.visits
