import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.command_base import check_url_argument
from crawler.errors import BadInput
from crawler.urls import (
    domain_name,
    is_private_host,
    masked,
    normalised,
    origin_of,
    why_endless,
    why_unfetchable,
    with_scheme,
    without_credentials,
)


@pytest.mark.parametrize(
    "spelling",
    [
        "http://shop.test/a~b?x=1&y=2",
        "http://SHOP.test:80/a%7Eb?y=2&x=1",
        "http://user:pw@shop.test./a~b?x=1&y=2#top",
        "http://shop.test/a~b?utm_source=mail&x=1&gclid=9&y=2&UTM_Medium&fbclid=",
    ],
)
def test_spellings_of_one_url(spelling):
    assert normalised(spelling) == "http://shop.test/a~b?x=1&y=2"


def test_scheme_port_and_case_of_the_path_tell_urls_apart():
    urls = ["http://a.test/a", "https://a.test/a", "http://a.test:81/a", "http://a.test/A"]
    assert len(set(map(normalised, urls))) == 4
    assert normalised("http://a.test") == normalised("http://a.test:80/")


def test_origin_of_an_ipv6_address():
    assert origin_of("https://[::1]:443/a") == "https://[::1]"


@pytest.mark.parametrize(
    "url",
    [
        "file:///etc/passwd",
        "http://",
        "http://a.test:x/",
        "http://a b/",
        "http://a.test:65536/",
        "http://a..test/",
        "http://a.test/" + "x" * 2083,
        "http://[::1",
    ],
)
def test_unfetchable(url):
    assert why_unfetchable(url)


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("http://me:p/w@a.test/", "http://***@a.test/"),
        ("http://me:p#w@x@a.test/", "http://***@a.test/"),
        ("http:/me:pw@a.test/", "http:/***@a.test/"),
        ("me:/pw@a.test", "***@a.test"),
        ("https://a.test:8443/users/@bob", "https://a.test:8443/users/@bob"),
        ("ftp://token@a.test/", "ftp://a.test/"),
        ("ftp://a.test/@me", "ftp://a.test/@me"),
        ("http://a.test:x/", "http://a.test:x/"),
    ],
)
def test_a_malformed_url_is_shown_without_what_may_be_a_password(url, shown):
    assert masked(url) == shown


@pytest.mark.parametrize("typed", ["a.test", "httpbin.test/", "localhost:80/?to=http://a.test/"])
def test_a_bare_host_means_https(typed):
    assert with_scheme(f" {typed} ") == f"https://{typed}"


@pytest.mark.parametrize(
    "typed",
    ["http:/a.test", "https//a.test", "http:a.test", "htp://a.test", "htps:/a", "www.https://a"],
)
def test_a_mistyped_scheme_is_not_taken_for_a_host(typed):
    assert why_unfetchable(with_scheme(typed))


def test_repeating_segments():
    assert not why_endless("http://a.test/a/b/a/b/a/b")
    assert "repeats 'a'" in why_endless("http://a.test/a/b/a/b/a/b/a")


def test_only_credentials_are_removed():
    assert without_credentials("http://u:p@w@a.test/@me?x=a@b") == "http://a.test/@me?x=a@b"


def test_only_parameters_that_never_select_content_are_ignored():
    assert normalised("http://a.test/p?utm_campaign=x#top") == "http://a.test/p"
    for query in ("ref=1", "source=2", "pk_id=3", "q=gclid", "gclid_list=1"):
        assert normalised(f"http://a.test/p?{query}").endswith(query)


@pytest.mark.parametrize(
    "typed",
    ["http:/me:pw@a.test/", "me:pw/@a.test/", "htps:/me:pw@a.test/", "https ://me:pw@a.test/"],
)
def test_a_command_refuses_a_mistyped_url_without_quoting_its_password(typed):
    with pytest.raises(BadInput) as refusal:
        check_url_argument([typed])
    assert "pw" not in str(refusal.value)


@pytest.mark.parametrize("typed", ["localhost:8000/?to=http://a.test/", "./page.html", "a.test"])
def test_a_command_lets_a_bare_host_or_a_file_through(typed):
    assert check_url_argument([typed]) is None


@pytest.mark.parametrize(
    ("typed", "name"), [("Straße.de", "xn--strae-oqa.de"), ("i❤。ws", "xn--i-7iq.ws")]
)
def test_a_domain_is_spelled_as_a_browser_would(typed, name):
    assert domain_name(typed) == name


@given(
    path=st.text("a/.~-_", max_size=8),
    pairs=st.lists(
        st.tuples(st.sampled_from(["a", "a-", "a1", "B", "utm_id"]), st.text("1b.-_", min_size=1)),
        min_size=1,
    ),
)
def test_a_plain_query_is_normalised_as_any_other(path, pairs):
    url = f"https://shop.example/{path}?" + "&".join(map("=".join, pairs))
    assert normalised(url) == normalised(f"{url}#the-long-way")


def test_private_hosts_are_told_in_any_spelling():
    private = "127.0.0.9 127.1 0x7f.1 2130706433 10.1.2.3 169.254.0.9 ::1 ::ffff:10.0.0.1 fd00::1"
    assert all(map(is_private_host, [*private.split(), "localhost.", "a.localhost", "nas.local"]))
    assert not any(map(is_private_host, ["shop.example", "192.0.0.9", "10.shop.example"]))
