"""Whether a body is text, and in which encoding."""

import codecs
import re
from collections.abc import Mapping

import w3lib.encoding

from crawler.config.fields import FieldRule

_HTML_TYPES = frozenset({"text/html", "application/xhtml+xml"})
# What servers send when they do not know (MIME Sniffing Standard, section 7).
_UNKNOWN_TYPES = frozenset({"", "*/*", "unknown/unknown", "application/unknown"})
_TEXT_ENDINGS = ("/xml", "+xml", "/json", "+json")
_SCRIPT_ENDINGS = ("/x-json", "/javascript", "/x-javascript")
_SNIFFED_BYTES = 1024
_DETECTED_BYTES = 65536
_WEB_ENCODINGS = ["cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp874",
                  "iso8859_2", "koi8_r", "cp932", "euc_jp", "cp949", "gb18030", "big5"]  # fmt: skip
_CLEARLY_MORE_COHERENT = 0.02
_BINARY_SIGNATURES = (b"%PDF-", b"\x89PNG", b"GIF87a", b"GIF89a", b"\xff\xd8\xff", b"PK\x03\x04",
                      b"\x1f\x8b")  # fmt: skip
_CONTROL_BYTES = bytes([*range(9), 11, *range(14, 26), *range(28, 32)])
_ADJACENT_HIGH_BYTES = re.compile(rb"[\x80-\xff]{2}")
_STARTS_AS_HTML = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*(?=<!doctype html|<html)|<(?:!doctype html|!--|[a-z][a-z0-9]*[\s/>]))",
    re.I,
)


def media_type(content_type: str | None) -> str:
    """`text/html` for `Text/HTML; charset=utf-8`, and empty when the server does not say."""
    name = (content_type or "").partition(";")[0].partition(",")[0].strip().lower()
    return "" if name in _UNKNOWN_TYPES else name


def is_text_type(content_type: str | None, fields: Mapping[str, FieldRule]) -> bool:
    """A script counts only where a rule reads whole bodies, which may then be JSONP."""
    name = media_type(content_type)
    if name.startswith("application/") and name.endswith(_SCRIPT_ENDINGS):
        return any(not (rule.selector or rule.value) for rule in fields.values())
    return not name or name.startswith("text/") or name.endswith(_TEXT_ENDINGS)


def is_html(text: str, content_type: str | None) -> bool:
    name = media_type(content_type)
    return name in _HTML_TYPES if name else bool(_STARTS_AS_HTML.match(text))


def looks_binary(body: bytes) -> bool:
    """Judged by its start. Real pages do hold the odd NUL or control byte."""
    start = body[:_SNIFFED_BYTES]
    if start.startswith(_BINARY_SIGNATURES):
        return True
    controls = len(start) - len(start.translate(None, _CONTROL_BYTES))
    if controls <= max(2, len(start) // 32):
        return False
    return not (w3lib.encoding.read_bom(start)[0] or _unmarked_utf16(start))


def decode(body: bytes, content_type: str | None) -> tuple[str, str]:
    """The text and its encoding: by the BOM, the header, the page's own word, or detection."""
    encoding, bom = w3lib.encoding.read_bom(body)
    encoding = (
        encoding or w3lib.encoding.http_content_type_encoding(content_type) or _unmarked_utf16(body)
    )
    if not encoding and media_type(content_type) != "text/plain":
        encoding = w3lib.encoding.html_body_declared_encoding(body)
    if encoding:
        return w3lib.encoding.to_unicode(body[len(bom or b"") :], encoding), encoding
    try:
        # Not final: a body cut short in the middle of a character is still UTF-8.
        text, used = codecs.utf_8_decode(body, "strict", False)
        if used == len(body) or not text.isascii():
            return text, "utf-8"
    except UnicodeDecodeError:
        pass
    encoding = _detected_encoding(body)
    return w3lib.encoding.to_unicode(body, encoding), encoding


def _unmarked_utf16(body: bytes) -> str | None:
    """Markup is ASCII, so in UTF-16 every other byte of its start is zero."""
    start = body[:12]
    if len(start) == 12 and 0 in start:
        for encoding, low, high in (("utf-16-le", 0, 1), ("utf-16-be", 1, 0)):
            if not any(start[high::2]) and all(9 <= byte < 127 for byte in start[low::2]):
                return encoding
    return None


def _detected_encoding(body: bytes) -> str:
    from charset_normalizer import from_bytes  # slow to import, and seldom needed

    # Markup and scripts would drown the few words that tell encodings apart.
    runs = (run for run in re.split(rb"[<>\n]", body) if not run.isascii())
    sample = b"\n".join(runs)
    if len(sample) > _DETECTED_BYTES:
        sample = sample[:_DETECTED_BYTES].rpartition(b"\n")[0] or sample
    if _is_damaged_utf8(sample):
        return "utf-8"
    matches = from_bytes(sample, cp_isolation=_WEB_ENCODINGS, preemptive_behaviour=False)
    best = matches.best()
    # A lone £ or é is no evidence of anything.
    if best is None or not (best.coherence or _ADJACENT_HIGH_BYTES.search(sample)):
        return "cp1252"
    # Latin encodings score much alike, so the web's default wins unless another is clearly better.
    for match in matches:
        if (
            "cp1252" in match.could_be_from_charset
            and match.chaos <= best.chaos
            and match.coherence >= best.coherence - _CLEARLY_MORE_COHERENT
            and not best.multi_byte_usage
        ):
            return "cp1252"
    return best.encoding


def _is_damaged_utf8(sample: bytes) -> bool:
    text = sample.decode("utf-8", "replace")
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return text.count("\ufffd") * 10 <= beyond_ascii
