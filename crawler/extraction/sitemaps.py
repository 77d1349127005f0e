"""Reads a sitemap or a sitemap index (sitemaps.org), in XML or text, gzipped or not."""

import codecs
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from io import StringIO
from xml.parsers import expat

from w3lib.encoding import read_bom

MAX_SITEMAP_BYTES = 50 * 2**20
MAX_SITEMAP_ENTRIES = 50_000

_GZIP = b"\x1f\x8b"
_MAX_DEPTH = 32
# Far more than 50 MiB of real entries has; millions of empty elements are slow to parse.
_MAX_TAGS = 3_000_000
_HTML = "it is an HTML page"
_DECLARED_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding=["']([\w-]+)""")
_STARTS_AS_HTML = re.compile(r"<(?:!doctype\s+html|html|head|body|meta|script|title)\b", re.I)
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)")
_CDATA = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z))", re.S)
_URL = re.compile(r"https?://\S+", re.I)


@dataclass
class Sitemap:
    """What could be read of a sitemap or an index, and the first problem with it."""

    is_index: bool = False
    entries: list[tuple[str, float | None]] = field(default_factory=list)
    """Each URL as written, with its lastmod as a timestamp."""
    problem: str | None = None

    def note(self, problem: str) -> None:
        """Keeps the first problem, since it tends to cause the later ones."""
        self.problem = self.problem or problem

    def add(self, url: str, lastmod: float | None) -> None:
        if len(self.entries) == MAX_SITEMAP_ENTRIES:
            raise _Stop(f"it has more than {MAX_SITEMAP_ENTRIES:,} entries")
        self.entries.append((url, lastmod))


class _Stop(Exception):
    """Why the rest of the file is not read."""


def read_sitemap(body: bytes) -> Sitemap:
    """Never raises: what is readable is kept, and `problem` says what was wrong."""
    sitemap = Sitemap()
    try:
        text = _decoded(_unpacked(body, sitemap)).lstrip("\ufeff \t\r\n")
        if not text:
            raise _Stop("it is empty")
        if _STARTS_AS_HTML.match(text):
            raise _Stop(_HTML)
        if text.startswith("<"):
            _read_xml(text, sitemap)
        else:
            _read_lines(text, sitemap)
    except _Stop as stop:
        sitemap.note(str(stop))
    return sitemap


def _unpacked(body: bytes, sitemap: Sitemap) -> bytes:
    # Some servers compress a .gz file again.
    for _ in range(2):
        if body.startswith(_GZIP) and len(body) <= MAX_SITEMAP_BYTES:
            body = _gunzipped(body, sitemap)
    if len(body) > MAX_SITEMAP_BYTES:
        raise _Stop(f"it is larger than {MAX_SITEMAP_BYTES // 2**20} MiB uncompressed")
    return body


def _gunzipped(body: bytes, sitemap: Sitemap) -> bytes:
    data = bytearray()
    try:
        for piece in _pieces(body):
            data += piece
            if len(data) > MAX_SITEMAP_BYTES:
                break
    except (zlib.error, EOFError):
        sitemap.note("its gzip data is damaged or cut short")
    return bytes(data)


def _pieces(body: bytes, step: int = 1024) -> Iterator[bytes]:
    """Inflates in small steps, so that a bomb is stopped early and damage loses little."""
    inflater = zlib.decompressobj(wbits=31)
    for start in range(0, len(body), step):
        rest = body[start : start + step]
        while rest:
            if inflater.eof:
                if not rest.startswith(_GZIP[: len(rest)]):
                    return
                inflater = zlib.decompressobj(wbits=31)
            yield inflater.decompress(rest)
            rest = inflater.unused_data
    if not inflater.eof:
        raise EOFError


def _decoded(data: bytes) -> str:
    if encoding := read_bom(data)[0]:
        return data.decode(encoding, "replace")
    with suppress(UnicodeDecodeError):
        return codecs.getincrementaldecoder("utf-8")().decode(data)
    if declared := _DECLARED_ENCODING.match(data):
        with suppress(LookupError, UnicodeError):
            return data.decode(declared[1].decode(), "replace")
    return data.decode("utf-8", "replace")


def _read_lines(text: str, sitemap: Sitemap) -> None:
    others = 0
    for number, line in enumerate(StringIO(text, newline=None), 1):
        if _URL.fullmatch(url := line.strip()):
            sitemap.add(url, None)
        elif url and not url.startswith("#"):
            sitemap.note(f"line {number} is not a URL")
            others += 1
        if others > MAX_SITEMAP_ENTRIES or number > 10 * MAX_SITEMAP_ENTRIES:
            raise _Stop("most of its lines are not URLs")


def _read_xml(text: str, sitemap: Sitemap) -> None:
    if text.count("<") > _MAX_TAGS:
        raise _Stop(f"it has more than {_MAX_TAGS:,} XML tags")
    # An unescaped & in a query is the usual mistake, and would cost every later entry.
    if _BARE_AMPERSAND.search(text) and text.count("&") < 20 * MAX_SITEMAP_ENTRIES:
        parts = _CDATA.split(text)
        parts[::2] = [_BARE_AMPERSAND.sub("&amp;", part) for part in parts[::2]]
        text = "".join(parts)
    reader = _XmlReader(sitemap)
    parser = expat.ParserCreate("utf-8")
    parser.buffer_text = True
    parser.StartElementHandler = reader.start
    parser.EndElementHandler = reader.end
    parser.CharacterDataHandler = reader.text
    parser.StartDoctypeDeclHandler = _check_doctype
    try:
        parser.Parse(text.encode(errors="replace"), True)
    except expat.ExpatError as error:
        raise _Stop(f"it is not valid XML: {error}") from None


def _check_doctype(name: str, _system: str | None, _public: str | None, declares: int) -> None:
    if declares:
        raise _Stop("it declares XML entities, which are not read")


class _XmlReader:
    """Takes an entry's own children only: image:loc and the like are deeper, or prefixed."""

    def __init__(self, sitemap: Sitemap) -> None:
        self._sitemap = sitemap
        self._open: list[str] = []
        self._fields: dict[str, list[str]] = {}
        self._field: list[str] | None = None

    def start(self, tag: str, _attributes: dict[str, str]) -> None:
        self._open.append(tag)
        depth = len(self._open)
        prefix, _, name = tag.lower().rpartition(":")
        if depth == 1:
            self._root(name)
        elif depth == 3 and name not in self._fields:
            if prefix == self._open[1].lower().rpartition(":")[0]:
                self._field = self._fields[name] = []
        elif depth > _MAX_DEPTH:
            raise _Stop("its XML is nested too deeply")

    def _root(self, name: str) -> None:
        if name not in ("urlset", "sitemapindex"):
            raise _Stop(_HTML if name == "html" else f"it is not a sitemap but <{name[:40]}>")
        self._sitemap.is_index = name == "sitemapindex"

    def text(self, text: str) -> None:
        if self._field is not None:
            self._field.append(text)

    def end(self, _tag: str) -> None:
        self._open.pop()
        self._field = None
        if len(self._open) == 1:
            fields, self._fields = self._fields, {}
            if url := "".join(fields.get("loc", ())).strip():
                self._sitemap.add(url, _timestamp("".join(fields.get("lastmod", ())).strip()))


def _timestamp(text: str) -> float | None:
    """W3C Datetime. A year, month or day means its start, and no zone means UTC."""
    text += {4: "-01-01", 7: "-01"}.get(len(text), "")
    try:
        moment = datetime.fromisoformat(text.upper())
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
