import codecs
import gzip

import pytest

from crawler.extraction.decoding import decode, is_text_type, looks_binary

RUSSIAN = "Чайник закипает за три минуты и сам выключается, а вода остаётся горячей полчаса."


@pytest.mark.parametrize(
    ("body", "content_type", "ending"),
    [
        (codecs.BOM_UTF8 + "é".encode(), "text/html; charset=koi8-r", "é"),
        ("é".encode("utf-16"), "text/html; charset=utf-8", "é"),
        ("<html>é".encode("utf-16-be"), "text/html", "<html>é"),
        ("<meta charset=utf-8>я".encode("cp1251"), "text/html; charset=windows-1251", ">я"),
        ("<meta charset=koi8-r>я".encode("koi8-r"), "text/html; charset=nonsense", ">я"),
        ("<meta charset=utf-16>é".encode(), "text/html", ">é"),
        ("<meta charset=koi8-r>é".encode(), "text/plain", ">é"),
        (b"\x80", "text/html; charset=iso-8859-1", "€"),
        (b"a\xff", "text/html; charset=utf-8", "a\ufffd"),
        ("é€".encode()[:-1], None, "é"),
        (RUSSIAN.encode() + b"\xff!", None, RUSSIAN + "\ufffd!"),
    ],
)
def test_bom_then_header_then_meta_then_utf8(body, content_type, ending):
    text, _ = decode(body, content_type)
    assert text.endswith(ending)
    assert not text.startswith("\ufeff")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (RUSSIAN, "cp1251"),
        (RUSSIAN, "koi8-r"),
        ("このケトルは三分でお湯を沸かし、自動的に電源が切れます。", "shift_jis"),
        ("这个水壶三分钟就能把水烧开，并且会自动断电，可以保温半个小时。", "gbk"),
        ("La bouilloire s'arrête dès que l'eau est à ébullition. Très économique.", "cp1252"),
        ("Größe und Zubehör für die Küche", "cp1252"),
        ("Czajnik gotuje wodę w trzy minuty i sam się wyłącza, gdy skończy pracę.", "cp1250"),
        ("Café", "cp1252"),
        ("£10", "cp1252"),
    ],
)
def test_an_undeclared_encoding_is_detected(text, encoding):
    html = f"<script>{'var a = 1;' * 500}</script><p>{text}</p>"
    assert decode(html.encode(encoding), "text/html")[0][5000:] == html[5000:]


@pytest.mark.parametrize(
    "name", [None, "", "TEXT/Plain; x=y", "application/xhtml+xml", "application/json", "text/xml"]
)
def test_text_types(name):
    assert is_text_type(name, {})


@pytest.mark.parametrize(
    "name", ["image/png", "application/octet-stream", "application/vnd.openxmlformats.document"]
)
def test_other_types(name):
    assert not is_text_type(name, {})


@pytest.mark.parametrize(
    "body", [b"%PDF-1.7", gzip.compress(b"a", mtime=0), bytes(range(256)), bytes(99)]
)
def test_binary_bodies(body):
    assert looks_binary(body)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "iso2022_jp"])
def test_text_bodies(encoding):
    assert not looks_binary("<html><p>ケトル\0</p>".encode(encoding))
