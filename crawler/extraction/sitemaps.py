"""Reads a sitemap or a sitemap index (sitemaps.org): XML, RSS, Atom or text, gzipped or not."""

import codecs
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from io import StringIO
from xml.parsers import expat

from w3lib.encoding import read_bom

from crawler.times import parse_timestamp

MAX_SITEMAP_BYTES = 50 * 2**20
MAX_SITEMAP_ENTRIES = 50_000

_GZIP = b"\x1f\x8b"
_USUAL_RATIO = 30
_MAX_DEPTH = 32
# Far more than 50 MiB of real entries has; millions of empty elements are slow to parse.
_MAX_TAGS = 3_000_000
_HTML = "it is an HTML page"
_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]{0,100}encoding=["']([\w-]+)""")
_STARTS_AS_HTML = re.compile(r"<(?:!doctype\s+html|html|head|body|meta|script|title)\b", re.I)
_XML_START = re.compile(
    r"<(?:\?xml\s|!DOCTYPE\s|(?:\w+:)?(?:urlset|sitemapindex|rss|feed|RDF)[\s>])"
)
_LONGEST_WARNING = 100_000
_DAY = 86400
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


def read_sitemap(body: bytes, now: float) -> Sitemap:
    """Never raises: what is readable is kept, and `problem` says what was wrong."""
    sitemap = Sitemap()
    try:
        text = _decoded(_unpacked(body, sitemap)).lstrip("\ufeff \t\r\n")
        if not text:
            raise _Stop("it is empty")
        if _STARTS_AS_HTML.match(text):
            raise _Stop(_HTML)
        if start := _XML_START.search(text, 0, _LONGEST_WARNING):
            text = text[start.start() :]  # Past any warning that the server printed first.
        if text.startswith("<"):
            _read_xml(text, sitemap, now)
        else:
            _read_lines(text, sitemap)
    except _Stop as stop:
        sitemap.note(str(stop))
    return sitemap


def likely_size(body: bytes) -> int:
    """Once it is unpacked."""
    return min(len(body) * _USUAL_RATIO, MAX_SITEMAP_BYTES) if body.startswith(_GZIP) else len(body)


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
    if declared := _DECLARED_ENCODING.search(data, 0, _LONGEST_WARNING):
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


def _read_xml(text: str, sitemap: Sitemap, now: float) -> None:
    if text.count("<") > _MAX_TAGS:
        raise _Stop(f"it has more than {_MAX_TAGS:,} XML tags")
    # An unescaped & in a query is the usual mistake, and would cost every later entry.
    if _BARE_AMPERSAND.search(text) and text.count("&") < 20 * MAX_SITEMAP_ENTRIES:
        parts = _CDATA.split(text)
        parts[::2] = [_BARE_AMPERSAND.sub("&amp;", part) for part in parts[::2]]
        text = "".join(parts)
    reader = _XmlReader(sitemap, now)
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


@dataclass(frozen=True)
class _Layout:
    """Where a kind of file has its entries, and what their fields are called."""

    depth: int
    url: str
    times: tuple[str, ...]
    entry: str | None = None


_LAYOUTS = {
    "urlset": _Layout(2, "loc", ("lastmod",)),
    "sitemapindex": _Layout(2, "loc", ("lastmod",)),
    "rss": _Layout(3, "link", ("pubdate",), "item"),
    "rdf": _Layout(2, "link", (), "item"),
    "feed": _Layout(2, "link", ("updated", "modified"), "entry"),
}


class _XmlReader:
    """Takes an entry's own children only: image:loc and the like are deeper, or prefixed."""

    def __init__(self, sitemap: Sitemap, now: float) -> None:
        self._sitemap = sitemap
        self._now = now
        self._layout = _LAYOUTS["urlset"]
        self._open: list[str] = []
        self._fields: dict[str, list[str]] = {}
        self._field: list[str] | None = None

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._open.append(tag.lower())
        depth = len(self._open)
        prefix, _, name = self._open[-1].rpartition(":")
        if depth == 1:
            self._root(name)
        elif depth == self._layout.depth + 1 and name not in self._fields:
            is_own = prefix == self._open[-2].rpartition(":")[0]
            # An Atom entry also links to its enclosures, its replies and so on.
            is_page = attributes.get("rel", "alternate") == "alternate"
            if is_own and is_page and attributes.get("isPermaLink") != "false":
                self._field = self._fields[name] = [attributes.get("href", "")]
        elif depth > _MAX_DEPTH:
            raise _Stop("its XML is nested too deeply")

    def _root(self, name: str) -> None:
        if name not in _LAYOUTS:
            raise _Stop(_HTML if name == "html" else f"it is not a sitemap but <{name[:40]}>")
        self._layout, self._sitemap.is_index = _LAYOUTS[name], name == "sitemapindex"

    def text(self, text: str) -> None:
        if self._field is not None:
            self._field.append(text)

    def end(self, _tag: str) -> None:
        name, layout = self._open.pop().rpartition(":")[2], self._layout
        self._field = None
        if len(self._open) == layout.depth - 1:
            fields = {key: "".join(pieces).strip() for key, pieces in self._fields.items()}
            self._fields = {}
            if _URL.fullmatch(fields.get("guid", "")):  # An RSS item may have only that.
                fields.setdefault("link", fields["guid"])
            if fields.get(layout.url) and layout.entry in (None, name):
                stated = next((fields[key] for key in layout.times if key in fields), "")
                self._sitemap.add(fields[layout.url], _timestamp(stated, self._now))


def _timestamp(text: str, now: float) -> float | None:
    """W3C Datetime, or RSS's form. No zone means UTC, and a year or a month its start.

    A date alone covers its whole day: the page may have changed at any time of it so far.
    """
    is_day = len(text) in (len("20260131"), len("2026-01-31"))
    text += {4: "-01-01", 7: "-01"}.get(len(text), "")
    start = parse_timestamp(text.upper())
    return max(start, min(start + _DAY, now)) if is_day and start is not None else start
