"""Which links the site spider follows, and how it reads what it finds."""

import pytest

from tests.support.replies import content, page, robots

RUSSIAN = "Съешь же ещё этих мягких французских булок, да выпей чаю. Широкая электрификация юга."
ENCODED = {
    "/header": (
        "Crème",
        content("<title>Crème</title>".encode("latin-1"), "text/html; charset=latin1"),
    ),
    "/meta": (
        "日本語",
        content("<meta charset=shift_jis><title>日本語</title>".encode("sjis"), "text/html"),
    ),
    "/bom": ("Größe", content("<title>Größe</title>".encode("utf-16"), "text/html")),
    "/utf8": ("Żółć €", content("<title>Żółć €</title>".encode(), "text/html")),
    "/detected": (
        "Булки",
        content(f"<title>Булки</title><p>{RUSSIAN * 4}".encode("cp1251"), "text/html"),
    ),
}


@pytest.fixture(scope="module")
def crawl(shared_web, crawl_together):
    def linking_to(*links):
        return shared_web.site({"/": page("Home", links), "/robots.txt": robots()}, fallback=page())

    chain = {f"/{n}": page(links=[f"/{n + 1}"]) for n in range(1, 6)}
    hints = {
        "/": page(links=["/rel", "/meta", "/noindex"]),
        "/rel": content('<a rel="external NoFollow" href="/hidden">a</a><a href="/shown">b</a>'),
        "/meta": page(links=["/hidden"], head='<meta name="robots" content="nofollow">'),
        "/noindex": page(head='<meta name="robots" content="noindex">'),
        "/shown": page(),
    }
    patterns = {"follow": [r"^/item/\d+"], "deny": [r"[?&]sort="]}
    encoded = {path: reply for path, (_, reply) in ENCODED.items()}
    return crawl_together(
        unfollowed=(linking_to("/1"), {"follow": False}),
        patterned=(linking_to("/item/1", "/item/x", "/item/2?sort=up", "/about"), patterns),
        shallow=(shared_web.catalogue(1, chain), {"max_depth": 2}),
        capped=(shared_web.catalogue(20), {"max_pages": 5, "concurrency": 4}),
        based=shared_web.site({"/": page(links=["leaf"], head='<base href="/tree/">')}),
        tagged=shared_web.site({"/": page(links=["/1"], headers={"X-Robots-Tag": "nofollow"})}),
        hints=shared_web.site(hints),
        encoded=shared_web.site({"/": page(links=encoded), **encoded}),
        untidy=linking_to("http://[broken", "javascript:void(0)", "/a b", "/café", "/?q=1&amp;r=2"),
        nul=shared_web.site({"/": content(b"<title>a\0b</title><p>c\0d")}),
    )


def test_follow_false_fetches_only_the_start_urls(crawl):
    assert crawl.unfollowed.page_paths == ["/"]


def test_links_must_match_follow_and_not_deny(crawl):
    assert crawl.patterned.page_paths == ["/", "/item/1"]


def test_max_depth_counts_links_from_the_start_url(crawl):
    assert crawl.shallow.page_paths == ["/", "/1", "/2"]


def test_max_pages_is_exact_with_requests_in_parallel(crawl):
    assert len(crawl.capped.page_paths) == len(crawl.pages(crawl.capped)) == 5


def test_links_are_relative_to_the_base_element(crawl):
    assert crawl.based.page_paths == ["/", "/tree/leaf"]


def test_nofollow_is_obeyed_and_a_noindex_page_is_stored(crawl):
    assert "/hidden" not in crawl.hints.paths
    assert crawl.pages(crawl.hints).keys() == crawl.hints.pages.keys()


def test_nofollow_in_a_header_is_obeyed(crawl):
    assert crawl.tagged.page_paths == ["/"]


@pytest.mark.parametrize("path", ENCODED)
def test_a_page_is_read_in_its_declared_or_detected_encoding(crawl, path):
    assert crawl.pages(crawl.encoded)[path]["title"] == ENCODED[path][0]


def test_untidy_links_are_sent_as_a_browser_would_or_left_out(crawl):
    assert sorted(crawl.untidy.page_paths) == ["/", "/?q=1&r=2", "/a%20b", "/caf%C3%A9"]


def test_a_page_with_nul_characters_is_stored_without_them(crawl):
    row = crawl.pages(crawl.nul)["/"]
    assert "\0" not in row["title"] + row["text"]
