import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.extraction.links import has_binary_extension, refresh_target, resolve

BASE = "https://shop.example/a/b?q=1#top"


@pytest.mark.parametrize(
    ("href", "path"),
    [
        ("/p/1?x=1&y=%20", "/p/1?x=1&y=%20"),
        ("c", "/a/c"),
        ("../../c/./d/..", "/c/"),
        ("/x/%2E%2e/y", "/y"),
        ("/x//y", "/x//y"),
        ("?r=2", "/a/b?r=2"),
        ("#reviews", "/a/b?q=1"),
        ("", "/a/b?q=1"),
        (" \n/c\n/d\t#e ", "/c/d"),
        ("\\c\\d?e\\f", "/c/d?e\\f"),
        ("/thé vert?é ", "/th%C3%A9%20vert?%C3%A9"),
        ("https:c", "/a/c"),
        ("HTTPS://SHOP.example:443", "/"),
        ("///shop.example:/c", "/c"),
    ],
)
def test_links_within_the_site(href, path):
    assert resolve(href, BASE) == f"https://shop.example{path}"


@pytest.mark.parametrize(
    ("href", "url"),
    [
        ("//other.example?a", "https://other.example/?a"),
        ("/\\other.example/a", "https://other.example/a"),
        ("http:other.example", "http://other.example/"),
        ("http://other.example\\@shop.example/", "http://other.example/@shop.example/"),
        ("http://user:pw@other.example:81/", "http://user:pw@other.example:81/"),
        ("http://[2001:DB8:0::1]:81/", "http://[2001:db8::1]:81/"),
        ("http://Straße.example/", "http://xn--strae-oqa.example/"),
    ],
)
def test_links_to_other_hosts(href, url):
    assert resolve(href, BASE) == url


@pytest.mark.parametrize(
    "href",
    [
        *("mailto:a@shop.example", " Java\nScript:void(0)", "tel:1", "data:,a", "ftp://a.example/"),
        *("http://", "//", "http://[::1", "http://a b/", "http://a:x/", "http://a:65536/"),
        *("http://a..b/", "/\ud800"),
    ],
)
def test_links_that_lead_nowhere(href):
    assert resolve(href, BASE) is None


def test_an_unusable_base_spoils_only_relative_links():
    assert resolve("/a", "about:blank") is None
    assert resolve("http://shop.example/a", "http://[") == "http://shop.example/a"


hrefs = st.lists(st.sampled_from([*"/.?#%:@[]\\' aé\n", "http:", "%2e", ".."])).map("".join)


@given(hrefs)
def test_a_resolved_link_resolves_to_itself(href):
    url = resolve(href, BASE)
    assert url is None or (url.isascii() and resolve(url, BASE) == url)


@given(hrefs)
def test_the_fast_path_agrees_with_the_general_one(href):
    assert resolve(f"/{href}", BASE) == resolve(f" /{href}", BASE)


@pytest.mark.parametrize(
    ("url", "binary"),
    [
        ("https://shop.example/a.JPG?w=1", True),
        ("https://shop.example/a.tar.gz", True),
        ("https://shop.example/a.pdf;jsessionid=1.2", True),
        ("https://shop.example/view?file=a.pdf", False),
        ("https://shop.example/a.zip/", False),
        ("https://shop.example/a.html", False),
        ("https://example.zip", False),
    ],
)
def test_binary_extensions(url, binary):
    assert has_binary_extension(url) is binary


@pytest.mark.parametrize(
    ("encoding", "query"),
    [("cp1251", "%F7%26%23233%3B"), ("utf-8", "%D1%87%C3%A9"), ("utf-16-le", "%D1%87%C3%A9")],
)
def test_a_query_goes_in_the_pages_encoding_and_a_path_in_utf8(encoding, query):
    assert resolve("/ч?q=чé", "http://a.test/", encoding) == f"http://a.test/%D1%87?q={query}"


@pytest.mark.parametrize(
    ("header", "path"),
    [
        ("0; url=/b", "/b"),
        ("0;URL = '/b?c=1' ", "/b?c=1"),
        ("1.5, b", "/b"),
        ("60; url=/b", None),
        ("0; url=/a#again", None),
        ("0; url=javascript:go()", None),
        ("5", None),
        ("soon; url=/b", None),
    ],
)
def test_where_a_refresh_header_leads(header, path):
    assert refresh_target("http://a.test/a", header) == (path and f"http://a.test{path}")
