from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.config.fields import FieldRule
from crawler.extraction import reading as module
from crawler.extraction.document import Document
from crawler.extraction.reading import Reading

PAGE = b'<title>Pot</title><base href="/b/"><a href="1">one</a><p class="n">12</p><i>9.50</i>'
RULES = {"price": FieldRule(css="i"), "left": FieldRule(css=".n", type="int")}


def reading():
    return Reading.of(Document(PAGE, "text/html"), "http://shop.test/", RULES)


def test_a_reading_comes_back_whole():
    back = Reading.unpacked(reading().packed("rules"), "rules")
    assert back == reading()
    assert (back.title, back.hrefs, back.base_href) == ("Pot", ["1"], "/b/")
    assert (back.products[0]["price"], back.products[0]["fields"]) == ("9.50", {"left": 12})


@given(st.text(st.characters()))
def test_any_text_comes_back_whole(text):
    odd = replace(reading(), title=text, text=text + "\ud800", hrefs=[text])
    assert Reading.unpacked(odd.packed(""), "") == odd


def test_other_rules_do_not_get_it():
    assert Reading.unpacked(reading().packed("rules"), "other rules") is None


def test_other_code_does_not_get_it(monkeypatch):
    packed = reading().packed("rules")
    monkeypatch.setattr(module, "_sources", lambda entries: [b"edited"])
    monkeypatch.setattr(module, "hash_of_reader", module.hash_of_reader.__wrapped__)
    assert Reading.unpacked(packed, "rules") is None


def test_damage_never_gives_another_reading():
    packed = reading().packed("")
    for at in range(len(packed)):
        flipped = packed[:at] + bytes([packed[at] ^ 4]) + packed[at + 1 :]
        assert Reading.unpacked(flipped, "") in (None, reading())
        assert Reading.unpacked(packed[:at], "") is None


def test_a_number_too_large_to_pack_leaves_the_page_to_be_parsed_again():
    assert replace(reading(), products=[{"fields": {"n": 2**70}}]).packed("") is None


def own_text_hash(body, ignored=()):
    page = Document(f"<title>Terms</title>{body}".encode(), "text/html")
    return Reading.of(page, "http://shop.test/", {}, ignored).own_text_hash


@pytest.mark.parametrize(
    "furniture",
    [
        "<header>{}</header>",
        "<main><footer><p>{}</p></footer></main>",
        "<nav><a href=/cart>{}</a></nav>",
        "<article>Posted <time>{}</time></article>",
        "<div role=contentinfo>{}</div>",
        "<div id=footer>{}</div>",
        "<p><script>{0}</script><!--{0}--><b><!--{0}--></b></p>",
        "<p>Seen by <span class=visitors>{}</span></p>",
    ],
)
def test_furniture_is_no_part_of_a_pages_own_text(furniture):
    assert (
        len({own_text_hash(f"<p>Text</p>{furniture.format(n)}", [".visitors"]) for n in "12"}) == 1
    )


@pytest.mark.parametrize(
    "content",
    [
        "<article><header><h1>{}</h1></header></article>",
        "<header>Never closed<main>{}</main>",
        "<body class=footer><p>{}</p>",
        "<p class=visitors>{}</p>",
    ],
)
def test_content_is(content):
    assert own_text_hash(content.format(1)) != own_text_hash(content.format(2))


@pytest.mark.parametrize(
    ("head", "canonical"),
    [
        ('<link rel="Canonical" href=" /a ">', "/a"),
        ('<link rel="canonical" href="/a"><link rel="canonical" href="/a">', "/a"),
        ('<link rel="canonical" href="/a"><link rel="canonical" href="/b">', None),
        ('<link rel="canonical" href="">', None),
    ],
)
def test_a_page_has_one_canonical_link_or_none(head, canonical):
    assert Document(head.encode(), "text/html").canonical == canonical
