"""What is particular to the transport on libcurl."""

import time

import pytest

from crawler.config.schema import DomainOptions
from crawler.politeness.verdict import FailedAt
from crawler.transport.curl_client import CurlTransport
from crawler.transport.interface import HttpRequest
from proxies.formats import parse_url
from tests.support.coroutines import run
from tests.support.loopback import free_port
from tests.support.replies import HANG_UP, Reply, content, in_turn, raw


def send(*urls, proxy=None, headers=(), method="GET", body=b"", **options):
    """One after the other, on one transport."""

    async def each():
        transport, route = CurlTransport(time.time), proxy and parse_url(proxy)
        try:
            return [
                await transport.send(
                    HttpRequest(url, headers, route, DomainOptions(**options), method, body)
                )
                for url in urls
            ]
        finally:
            await transport.close()

    return run(each())


def test_a_request_is_not_repeated_when_a_kept_connection_drops(web):
    site = web.site(fallback=in_turn(content("tea"), HANG_UP, content("again")))
    _, second = send(site.url(), site.url())
    assert second.failure.reason == "the connection was closed without a reply"
    assert len(site.visits) == 2 and site.visits[0].peer_port == site.visits[1].peer_port


def test_only_what_was_given_is_sent_and_the_environments_proxy_is_not_used(web, monkeypatch):
    site, proxy = web.site(), web.site(host="127.0.0.1")
    monkeypatch.setenv("http_proxy", proxy.origin)
    monkeypatch.setenv("no_proxy", "*")
    headers = [("User-Agent", "bot/1"), ("Empty", ""), ("Cookie", "town=K\xf6ln")]
    send(site.url("/a/../b"), headers=headers, method="POST", body=b"\0" * 2**21)
    (visit,) = site.visits
    assert (visit.path, visit.body) == ("/a/../b", b"\0" * 2**21)
    assert [
        (n, v) for n, v in visit.headers.items() if n not in ("Host", "Content-Length")
    ] == headers
    send(site.url(), proxy=proxy.origin)
    assert (len(site.visits), len(proxy.visits)) == (1, 1)


def test_a_line_break_in_a_header_is_refused(web):
    site = web.site()
    with pytest.raises(ValueError, match="line break"):
        send(site.url(), headers=[("Note", "a\r\nOther: b")])
    assert not site.visits


def test_a_folded_header_is_joined_and_early_hints_are_passed_over(web):
    hints = b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n"
    site = web.site(fallback=raw(hints, b"HTTP/1.1 200", b"Policy: a;", b"  b", body=b"tea"))
    (transfer,) = send(site.url())
    assert (transfer.reply.headers, transfer.reply.body) == ({"policy": "a; b"}, b"tea")


def test_a_refused_tunnel_comes_with_the_proxys_reply(web):
    gateway = web.site(fallback=Reply(429, headers={"Retry-After": "7"}), host="127.0.0.1")
    (transfer,) = send("https://127.0.0.2/", proxy=gateway.origin, user_agent="bot/1")
    assert transfer.failure.tunnel_reply.headers["retry-after"] == "7" and not transfer.sent_at
    assert gateway.visits[0].headers["User-Agent"] == "bot/1"


def test_whose_failure_it_was(web, microsocks, tinyproxy):
    site, tls = web.site(), web.site(tls=True)
    closed, socks = f"127.0.0.1:{free_port()}", microsocks("me", "right").url
    hanging_up = web.broken_proxy("hangs up").origin
    for url, proxy, where, words in [
        (f"http://{closed}/", None, FailedAt.SITE, "connection refused"),
        (site.url().replace("http", "https"), None, FailedAt.SITE, "is it http://"),
        (site.url(), f"http://{closed}", FailedAt.PROXY_UNREACHABLE, "cannot reach the proxy"),
        (site.url(), f"socks5://{closed}", FailedAt.PROXY_UNREACHABLE, "cannot reach the proxy"),
        (site.url(), tls.origin, FailedAt.PROXY_UNREACHABLE, "proxy: bad certificate: its issuer"),
        (site.url(), socks.replace("right", "wrong"), FailedAt.PROXY_UNREACHABLE, "credentials"),
        (f"http://{closed}/", socks, FailedAt.EITHER, "could not reach the site: refused"),
        (site.url(), hanging_up, FailedAt.PROXY, "hung up"),
        (tls.url(), hanging_up, FailedAt.PROXY, "hung up"),
        (tls.url(), socks, FailedAt.SITE, "bad certificate"),
        (tls.url(), tinyproxy().url, FailedAt.SITE, "bad certificate"),
    ]:
        failure = send(url, proxy=proxy)[0].failure
        assert failure.where is where and words in failure.reason, (url, proxy, failure)


@pytest.mark.parametrize("through", [None, "tinyproxy", "microsocks"])
def test_http2_is_used_where_it_is_offered(nginx, web, request, through):
    proxy = through and request.getfixturevalue(through)("me", "secret").url
    gzip = [("Accept-Encoding", "gzip")]
    transfers = send(
        nginx.url("/a"), nginx.url("/b"), proxy=proxy, headers=gzip, ca_file=web.ca_file
    )
    assert [(t.reply.protocol, t.reply.body[:9]) for t in transfers] == [
        ("HTTP/2", b"<title>/a"),
        ("HTTP/2", b"<title>/b"),
    ]
    assert len({(protocol, connection) for protocol, connection, _ in nginx.requests()}) == 1


def test_a_site_whose_http2_is_broken_is_asked_in_http1_next(nginx, web):
    first, second = send(*[nginx.url("/not-h2")] * 2, ca_file=web.ca_file)
    assert first.failure and second.reply.protocol == "HTTP/1.1"


def test_a_refusal_stands_although_a_header_line_is_malformed(web):
    site = web.site(fallback=raw(b"HTTP/1.1 429 No", b"Retry-After: 9", b"Content-Length: x"))
    reply = send(site.url())[0].reply
    assert (reply.status, reply.headers["retry-after"]) == (429, "9")


def test_of_two_locations_the_first_stands(web):
    site = web.site(fallback=Reply(302, headers={"Location": ["/first", "/second"]}))
    assert send(site.url())[0].reply.headers["location"] == "/first"
