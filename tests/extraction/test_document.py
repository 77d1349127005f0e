import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.extraction.document import Document, collapsed
from crawler.extraction.nesting import MAX_DEPTH, with_bounded_nesting


def page(html):
    return Document(html.encode(), "text/html")


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>un<b>believ</b><i>able</i></p>", "unbelievable"),
        ("<span>9</span><span>.99</span>", "9.99"),
        ("<h1>a</h1><p>b</p>c<br>d<table><td>e<td>f</table>", "a b c d e f"),
        ("<a><div>a</div></a>b<my-card>c</my-card>", "a b c"),
        ("<title>t</title> a \n\t b&nbsp;c &amp; d ", "a b c & d"),
        ("a<script>x</script>b<!-- x -->c<style>x</style>", "abc"),
        ("<p>a<noscript><p>x</p></noscript><template>x</template><iframe>x</iframe>", "a"),
        ("<head><noscript><img src=x>x</noscript></head><p>a", "a"),
        ("<frameset><frame src=a></frameset>", ""),
        ("", ""),
    ],
)
def test_text_is_what_a_reader_sees(html, text):
    assert page(html).text == text


def test_reading_leaves_the_tree_as_parsed():
    html = '<p>a<b>b</b></p><script type="application/ld+json">{"a": 1}</script><a href=/x>x</a>'
    document = page(html)
    assert (document.text, document.hrefs) == ("ab x", ["/x"])
    assert document.tree.html == page(html).tree.html
    assert document.tree.css_first("script").text() == '{"a": 1}'


@pytest.mark.parametrize(
    ("html", "title"),
    [
        ("<title> Tea &amp;\n cake </title><title>other</title>", "Tea & cake"),
        ("<svg><title>icon</title></svg>", None),
        ("<svg><title>icon</title></svg><title>late</title>", "late"),
        ("<title> </title>", None),
    ],
)
def test_title(html, title):
    assert page(html).title == title


def test_hrefs_are_raw_in_order_and_without_nofollow():
    document = page(
        '<a href=" /a?x=1&amp;y ">a</a><iframe src="b"></iframe><a name="n"></a><a href></a>'
        '<a href="/no" rel="ugc NoFollow"></a><map><area href="c"><area href="no" rel="nofollow">'
        '</map><a href="d" rel="nofollower"></a><a href="e" rel></a><img src="no"><link href="no">'
    )
    assert document.hrefs == [" /a?x=1&y ", "b", "c", "d", "e"]
    assert page("<frameset><frame src=menu><frame></frameset>").hrefs == ["menu"]


def test_links_for_visitors_without_scripts_are_followed():
    document = page("<a href=1></a><noscript><a href=2>next</a></noscript><a href=3></a>")
    assert (document.hrefs, document.text) == (["1", "2", "3"], "")


def test_base_is_the_first_with_an_href():
    assert page("<base target=x><base href=/a/><base href=/b/>").base_href == "/a/"
    assert page("<p>a").base_href is None


@pytest.mark.parametrize(
    ("meta", "nofollow"),
    [
        ('name="ROBOTS" content="noindex,NOFOLLOW"', True),
        ('name="robots" content="none"', True),
        ('name="robots" content="noindex"', False),
        ('name="robots" content="max-image-preview:none"', False),
        ('name="robots" content="index, max-image-preview: none"', False),
        ('name="googlebot" content="nofollow"', False),
        ('name="robots" content', False),
    ],
)
def test_nofollow(meta, nofollow):
    assert page(f"<meta {meta}>").nofollow is nofollow


@pytest.mark.parametrize("content_type", ["text/plain", "application/json", None])
def test_markup_quoted_in_other_text_is_not_a_page(content_type):
    body = '{"a":\n "<title>t</title><a href=/x>x</a>"}'
    document = Document(body.encode(), content_type)
    assert (document.is_html, document.title, document.hrefs) == (False, None, [])
    assert document.text == body


@pytest.mark.parametrize("start", ["\n<!DOCTYPE html>", "<p>", '<?xml version="1.0"?>\n<html>'])
def test_html_is_sniffed_when_no_type_is_given(start):
    assert Document(f"{start}a".encode(), None).is_html


@pytest.mark.parametrize(
    "unit", ["<div>", "<ul><li>", "<span></p>", "<div/>", "<dd><li>", "<table><td>"]
)
def test_endless_nesting_is_flattened_and_loses_no_content(unit):
    document = page(unit * 20_000 + "<a href=/x>deep</a><script>'<div>'</script>")
    node, depth = document.tree.css_first("a"), 0
    while node := node.parent:
        depth += 1
    assert depth <= 5 * MAX_DEPTH
    assert (document.text, document.hrefs) == ("deep", ["/x"])
    assert document.tree.css_first("script").text() == "'<div>'"


def test_unclosed_formatting_does_not_multiply():
    document = page("".join(f"<p><font color={n}>a" for n in range(3000)))
    assert len(document.tree.tags("font")) < 3000 * 20
    assert document.text.split() == ["a"] * 3000


def test_a_large_ordinary_page_is_left_alone():
    row = b"<div><p>a<br><b>b</b><svg><path/></svg><!-- <div> --><ul><li>c<li>d</ul></div>"
    assert with_bounded_nesting(row * 2000) == row * 2000


@given(st.binary(), st.sampled_from([None, "text/html", "text/html; charset=utf-16", "text/plain"]))
def test_any_bytes_give_storable_text(noise, content_type):
    document = Document(b"<title>%s</title><a href='%s'>%s" % (noise, noise, noise), content_type)
    for text in (document.text, document.title or "", *document.hrefs):
        assert text.encode().decode() == text


@given(st.text(alphabet="ab \n\t\x1f\xa0\u2003é", max_size=40))
def test_long_text_is_collapsed_like_short_text(text):
    long = text * 40 + "x" * 500
    assert collapsed(long) == " ".join(long.split())
