import hashlib

import pytest

from crawler.cache.entry import cache_key
from crawler.cache.policy import (
    is_fresh,
    may_be_shared,
    new_entry,
    own_lifetime,
    revalidated,
    validators,
)

URL = "https://shop.example/a"


def entry_with(headers, url=URL):
    return new_entry(url, 200, list(headers.items()), b"body", 1000, proxy_id=1, personal=True)


def test_a_get_is_keyed_by_its_url_alone():
    assert cache_key(URL) == cache_key(URL, "get", b"x") == hashlib.sha256(URL.encode()).hexdigest()


def test_other_requests_are_keyed_by_method_and_body_too():
    requests = [(URL,), (URL, "PUT"), (URL, "POST"), (URL, "POST", b"b"), (URL + "b", "POST")]
    assert len({cache_key(*request) for request in requests}) == len(requests)


def test_secrets_and_transfer_details_are_not_stored():
    dropped = ["Set-Cookie", "Proxy-Authenticate", "Content-Encoding", "Content-Length", "X-Hop"]
    headers = dict.fromkeys(dropped, "x") | {"Connection": "close, X-Hop", "ETag": '"1"'}
    with_password = "https://user:secret@shop.example/a"
    entry = entry_with(headers | {"Location": with_password}, with_password)
    assert (entry.url, entry.headers) == (URL, {"etag": '"1"', "location": URL})
    assert entry.content_hash == hashlib.sha256(b"body").hexdigest()


@pytest.mark.parametrize(
    ("ttl", "now", "fresh"),
    [(60, 1000, True), (60, 1059, True), (60, 1060, False), (60, 999, False), (0, 1000, False)],
)
def test_freshness(ttl, now, fresh):
    assert is_fresh(entry_with({}), ttl, now) is fresh


def test_validators():
    entry = entry_with({"etag": 'W/"1"', "last-modified": "then"})
    assert validators(entry) == {"If-None-Match": 'W/"1"', "If-Modified-Since": "then"}
    assert validators(entry_with({"etag": ""})) == {}


def test_a_304_renews_the_check_but_not_the_fetch():
    old = entry_with({"etag": "1", "vary": "x", "content-type": "text/html; charset=koi8-r"})
    new = revalidated(
        old, [("ETag", "2"), ("content-type", "text/plain"), ("set-cookie", "x")], 5000, 7
    )
    assert new.headers == old.headers | {"etag": "2"}
    assert (new.fetch_time, new.checked_time, new.proxy_id) == (1000, 5000, 7)
    assert (new.body, new.personal) == (old.body, True)
    assert is_fresh(new, 60, 5001)


NOON = "Wed, 01 Jan 2025 12:00:00 GMT"


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({}, 0),
        ({"Cache-Control": 'public, Max-Age="3600"', "Age": "600", "Expires": "0"}, 3000),
        ({"Cache-Control": "no-cache, max-age=3600"}, 0),
        ({"Cache-Control": "max-age=soon"}, 0),
        ({"Date": NOON, "Expires": "Wed, 01 Jan 2025 13:00:00 GMT"}, 3600),
        ({"Date": NOON, "Expires": "never"}, 0),
        ({"Date": NOON, "Last-Modified": "Wed, 01 Jan 2025 11:50:00 GMT"}, 60),
        ({"Date": NOON, "Last-Modified": "Mon, 01 Jan 2024 12:00:00 GMT"}, 600),
    ],
)
def test_the_lifetime_that_a_site_gives_a_script(headers, seconds):
    assert own_lifetime(entry_with(headers)) == seconds


def test_a_reply_for_one_visitor_serves_no_other():
    assert may_be_shared([("Vary", "Accept-Encoding, Origin"), ("Cache-Control", "no-cache")])
    for line in [
        ("vary", "Accept, Cookie"),
        ("Vary", "*"),
        ("Cache-Control", "private, max-age=9"),
    ]:
        assert not may_be_shared([line])
