"""Rules and URLs are compared octet by octet (RFC 9309, section 2.2.2), UTF-8 or not."""

import re
from urllib.parse import quote

_NOT_UTF8 = re.compile("[\udc80-\udcff]")
# Outside a path they are noise: a stray mark before a field, a no-break space around a value.
_BEFORE_PATH = re.compile(r"(?<![^\r\n])[^/*\r\n]+")
_TRAILING_SPACE = re.compile("\udca0(?=[ \t]*(?:[\r\n#]|\\Z))")
_HIGH_OCTETS = re.compile(r"[^\x00-\x7f\s]+")
_HIGH_ESCAPE = re.compile(r"%([89a-f][0-9a-f])", re.I)


def as_text(body: bytes) -> str:
    """Bytes that are not UTF-8 are percent-encoded: without them, `/поиск` would read `/`."""
    if body[:2] in (b"\xff\xfe", b"\xfe\xff"):
        return body.decode("utf-16", errors="replace")
    text = body.decode("utf-8-sig", errors="surrogateescape")
    if not _NOT_UTF8.search(text):
        return text
    text = _BEFORE_PATH.sub(lambda start: _NOT_UTF8.sub("", start[0]), text)
    return _NOT_UTF8.sub(lambda odd: f"%{ord(odd[0]) - 0xDC00:02X}", _TRAILING_SPACE.sub("", text))


def comparable(text: str) -> str:
    """Gives each octet past ASCII its own character. Protego takes all invalid UTF-8 for one."""
    if not text.isascii():
        text = _HIGH_OCTETS.sub(lambda run: quote(run[0], errors="surrogatepass"), text)
    return _HIGH_ESCAPE.sub(lambda escape: quote(chr(int(escape[1], 16))), text)
