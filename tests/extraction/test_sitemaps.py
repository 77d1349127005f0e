import gzip

import pytest

from crawler.extraction.sitemaps import MAX_SITEMAP_BYTES, Sitemap, read_sitemap

A, B = "https://shop.example/a", "https://shop.example/b?x=1&y=2"
NOW = 10**9
XML = f"""<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
<url><image:image><image:loc>https://shop.example/a.jpg</image:loc></image:image>
<image:loc>https://shop.example/b.jpg</image:loc><xhtml:link hreflang="de" href="{A}/de"/>
<loc> {A} </loc><lastmod>1970-01-02</lastmod></url>
<url><loc>{B.replace("&", "&amp;")}</loc><lastmod>soon</lastmod></url>
</urlset>""".encode()


@pytest.mark.parametrize(
    "body",
    [
        XML,
        b"\xef\xbb\xbf\n\n" + XML,
        XML.decode().encode("utf-16"),
        XML.replace(b"&amp;", b"&"),
        XML.replace(b"<loc>h", b"<loc><![CDATA[h").replace(b"amp;y=2", b"y=2]]>"),
        gzip.compress(gzip.compress(XML)),
        gzip.compress(XML[:99]) + gzip.compress(XML[99:]),
        b"<br />\n<b>Notice</b>: unset on line <b>9</b><br />\n" + XML,
        b"Warning: unset\n" + XML.partition(b"?>")[2],
    ],
    ids=[
        "plain",
        "bom",
        "utf-16",
        "bare-ampersand",
        "cdata",
        "gzip-twice",
        "gzip-members",
        "notice",
        "warning",
    ],
)
def test_xml(body):
    assert read_sitemap(body, NOW) == Sitemap(False, [(A, 2 * 86400), (B, None)], None)


def test_index_with_a_prefix():
    entry = f"<s:sitemap><s:loc>{A}</s:loc><s:lastmod>1970-01-01T02:00+01:00</s:lastmod>"
    body = f"<s:sitemapindex xmlns:s='x'>{entry}</s:sitemap></s:sitemapindex>"
    assert read_sitemap(body.encode(), NOW) == Sitemap(True, [(A, 3600)], None)


@pytest.mark.parametrize(
    ("body", "kept", "problem"),
    [
        (b"", 0, "empty"),
        (b"<!DOCTYPE html><p>Not found", 0, "HTML page"),
        (b"<error></error>", 0, "not a sitemap"),
        (XML[:-30], 1, "not valid XML"),
        (gzip.compress(XML)[:-4], 2, "gzip"),
        (f"{A}\r\noops\r\n{B}".encode(), 2, "line 2"),
        (f"{A}\n".encode() * 50_001, 50_000, "50,000"),
        (gzip.compress(bytes(MAX_SITEMAP_BYTES + 1), 1), 0, "50 MiB"),
        (b'<!DOCTYPE urlset [<!ENTITY a SYSTEM "a.txt">]><urlset>&a;</urlset>', 0, "entities"),
        (b"<urlset>" + b"<a/>" * 3_000_000, 0, "tags"),
        (b"<urlset>" * 99, 0, "nested"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_readable_is_kept(body, kept, problem):
    sitemap = read_sitemap(body, NOW)
    assert len(sitemap.entries) == kept
    assert problem in sitemap.problem


@pytest.mark.parametrize(
    "body",
    [
        f"""<rss><channel><link>{B}</link><image><link>{B}</link></image><item><atom:link href="x"/>
        <link>{A}</link><pubDate>Thu, 01 Jan 1970 02:00:00 +0100</pubDate></item>
        </channel></rss>""",
        f"""<feed><link href="x"/><author><link href="x"/></author><entry>
        <link rel="enclosure" href="x"/><link href="{A}"/><updated>1970-01-01T01:00:00Z</updated>
        </entry></feed>""",
    ],
    ids=["rss", "atom"],
)
def test_a_feed_lists_its_entries_own_links(body):
    assert read_sitemap(body.encode(), NOW) == Sitemap(False, [(A, 3600)], None)


@pytest.mark.parametrize(("now", "lastmod"), [(0, 86400), (90_000, 90_000), (NOW, 2 * 86400)])
def test_a_date_covers_as_much_of_its_day_as_has_passed(now, lastmod):
    assert read_sitemap(XML, now).entries[0] == (A, lastmod)


def test_an_rss_item_may_have_only_a_permalink():
    items = f'<item><guid>{A}</guid></item><item><guid isPermaLink="false">{A}/id</guid></item>'
    assert read_sitemap(f"<rss><channel>{items}</channel></rss>".encode(), NOW).entries == [
        (A, None)
    ]
