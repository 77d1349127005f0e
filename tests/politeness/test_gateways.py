import pytest

from crawler.politeness.gateways import Trouble, Via, recognise
from crawler.politeness.verdict import judge_gateway

CDN_PASSED_ON = {"proxy-status": "cdn; error=connection_timeout, gateway"}


@pytest.mark.parametrize(
    ("status", "headers", "trouble"),
    [
        (402, {"x-webshare-reason": "bandwidthlimit"}, Trouble.QUOTA),
        (502, {"x-webshare-reason": "target_connect_resolve_failed"}, Trouble.UNREACHED),
        (407, {"x-error-description": "Access denied: traffic limit reached"}, Trouble.QUOTA),
        (407, {"x-error-description": "Access denied: user auth failed"}, Trouble.CREDENTIALS),
        (404, {"x-error-description": "Not found"}, Trouble.REFUSED),
        (403, {"x-brd-err-code": "policy_20000"}, Trouble.REFUSED),
        (200, {"x-brd-err-code": "peer_30000"}, Trouble.UNREACHED),
        (429, {"x-crawlera-error": "too_many_conns"}, Trouble.BUSY),
        (503, {"proxy-status": "gw; error=connection_limit_reached"}, Trouble.BUSY),
        (403, {"proxy-status": 'cdn, gw; error="http_request_denied"'}, Trouble.REFUSED),
        (407, {}, Trouble.CREDENTIALS),
        (401, {"server": "tinyproxy/1.11"}, Trouble.CREDENTIALS),
        (500, {"server": "tinyproxy/1.11"}, Trouble.UNREACHED),
        (403, {"server": "squid"}, None),
        (503, {"server": "squid", "retry-after": "5"}, None),
        (403, {}, None),
        (429, {"retry-after": "5"}, None),
        (200, {"x-error-description": "none"}, None),
        (429, {"proxy-status": "cdn"}, None),
        (429, {"proxy-status": "cdn; error=http_request_error"}, None),
        (503, {"proxy-status": "gw; received-status=503; error=x"}, None),
        (504, CDN_PASSED_ON, None),
    ],
)
def test_who_spoke_and_what_it_means(status, headers, trouble):
    found = recognise(status, headers, b"", Via.OPEN)
    assert (found and found.trouble) == trouble
    assert recognise(status, headers, b"", Via.DIRECT) is None


def test_a_generic_header_inside_a_tunnel_is_the_sites():
    denied = {"proxy-status": "cdn; error=http_request_denied"}
    assert recognise(403, denied, b"", Via.TUNNEL) is None


def test_a_bare_403_is_known_by_its_words():
    body = b"You have exhausted the API Credits available in this monthly cycle."
    assert recognise(403, {}, body, Via.OPEN).trouble is Trouble.QUOTA


@pytest.mark.parametrize(
    ("status", "headers", "verdict", "wait"),
    [
        (403, {}, "proxy_error", None),
        (429, {}, "proxy_error", 0),
        (503, {"retry-after": "9"}, "proxy_error", 9),
        (503, {}, "server_error", None),
    ],
)
def test_any_answer_to_connect_is_the_proxys(status, headers, verdict, wait):
    judgement = judge_gateway(recognise(status, headers, b"", Via.CONNECT), headers, 0)
    assert (judgement.verdict, judgement.retry_after) == (verdict, wait)


def test_what_was_said_is_quoted_short_and_without_the_login():
    headers = {"x-brd-err-code": "c1", "x-brd-err-msg": "bad \x1bpassword hunter2 " + "x" * 999}
    words = str(recognise(407, headers, b"", Via.CONNECT, ["hunter2"]))
    assert 'Bright Data says "c1 bad password *** x' in words and len(words) < 250


@pytest.mark.parametrize(
    ("status", "headers", "verdict", "doubtful"),
    [
        (407, {}, "proxy_error", False),
        (401, {"server": "tinyproxy/1.11"}, "proxy_error", False),
        (500, {"server": "tinyproxy/1.11"}, "server_error", True),
    ],
)
def test_the_verdict_on_a_relayed_reply_of_the_proxys_own(status, headers, verdict, doubtful):
    judgement = judge_gateway(recognise(status, headers, b"", Via.OPEN), headers, 0)
    assert (judgement.verdict, judgement.doubtful) == (verdict, doubtful)
