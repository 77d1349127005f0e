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
    odd = Reading(text, text + "\ud800", [text], None, "utf-8", True, [], [])
    assert Reading.unpacked(odd.packed(""), "") == odd


def test_other_rules_do_not_get_it():
    assert Reading.unpacked(reading().packed("rules"), "other rules") is None


def test_other_code_does_not_get_it(monkeypatch):
    packed = reading().packed("rules")
    monkeypatch.setattr(module, "_sources", lambda entries: [b"edited"])
    monkeypatch.setattr(module, "_reader", module._reader.__wrapped__)
    assert Reading.unpacked(packed, "rules") is None


def test_damage_never_gives_another_reading():
    packed = reading().packed("")
    for at in range(len(packed)):
        flipped = packed[:at] + bytes([packed[at] ^ 4]) + packed[at + 1 :]
        assert Reading.unpacked(flipped, "") in (None, reading())
        assert Reading.unpacked(packed[:at], "") is None


def test_a_number_too_large_to_pack_leaves_the_page_to_be_parsed_again():
    assert (
        Reading(None, "", [], None, "utf-8", False, [{"fields": {"n": 2**70}}], []).packed("")
        is None
    )
