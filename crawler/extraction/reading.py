import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache
from importlib import metadata, resources
from importlib.resources.abc import Traversable
from operator import attrgetter
from typing import Any, Self

import msgpack

from crawler import __version__
from crawler.config.fields import FieldRule
from crawler.extraction.document import Document
from crawler.extraction.notices.recognise import notice_on
from crawler.extraction.products.extract import as_rules_see_it, extract, is_read_as_json
from crawler.extraction.session_ids import session_names
from crawler.zstd import zstd

_LIBRARIES = (
    "babel",
    "charset-normalizer",
    "chompjs",
    "cssselect",
    "jmespath",
    "lxml",
    "parsel",
    "price-parser",
    "regex",
    "selectolax",
    "w3lib",
)
_READING_CODE = (
    "extraction",
    "currencies.py",
    "currencies.toml",
    "product.py",
    "config/fields.py",
    "config/json_paths.py",
)
_STAMP_SIZE = 16
_compressor = zstd.ZstdCompressor(
    options={
        zstd.CompressionParameter.compression_level: 1,
        zstd.CompressionParameter.checksum_flag: 1,
    }
)


@dataclass(slots=True)
class Reading:
    """All that a crawl takes from a page. The cache keeps it, so an unchanged one is not parsed."""

    title: str | None
    text: str
    hrefs: list[str]
    base_href: str | None
    encoding: str
    nofollow: bool
    products: list[dict[str, Any]]
    """As `Product.exported` gives them."""
    broken: list[str]
    own_text_hash: str | None
    """Of the text without furniture, for a page that has no product to be watched by."""
    canonical: str | None
    notice: Sequence[str] | None
    """The fields of a `Notice`, if the page is only that."""
    is_empty: bool
    """It shows nothing, and leads nowhere."""
    problem: str | None = None
    """Why the domain's `fields` could not be applied."""
    is_list: bool = False
    """Its products are those of a list, and not variants of one."""
    is_json_reply: bool = False
    """It is JSON, and the domain has rules for such replies."""
    session_names: Sequence[str] = ()
    """The parameters that its links show to be sessions, unless it was asked for with them."""
    may_get_price_by_script: bool = False
    """It has scripts, and no price."""

    @classmethod
    def of(
        cls, page: Document, url: str, rules: Mapping[str, FieldRule], ignored: Sequence[str] = ()
    ) -> Self:
        page = as_rules_see_it(page, rules)
        found = extract(page, url, rules)
        notice = notice_on(page, url, found.products)
        has_content = page.text.strip() or found.products or page.hrefs
        is_priced = any(product.price for product in found.products)
        return cls(
            title=page.title,
            text=page.text,
            hrefs=page.hrefs,
            base_href=page.base_href,
            encoding=page.encoding,
            nofollow=page.nofollow,
            products=[product.exported() for product in found.products],
            broken=found.broken,
            own_text_hash=None if found.products else _hash_of(page.own_text(ignored)),
            canonical=page.canonical,
            notice=notice and [notice.kind.value, notice.phrase],
            is_empty=not (has_content or page.has("meta[http-equiv=refresh i]")),
            problem=found.problem,
            is_list=found.is_list,
            is_json_reply=is_read_as_json(page, rules),
            session_names=sorted(session_names("", page.hrefs)),
            may_get_price_by_script=not is_priced and page.has_scripts,
        )

    def packed(self, source: str) -> bytes | None:
        """`source` stands for all that it was read from: the body, its type and the rules."""
        try:
            values = msgpack.packb(_values(self), unicode_errors="surrogatepass")
        except OverflowError:  # A field holds a number of over 64 bits.
            return None
        return _stamp(source) + _compressor.compress(values, _compressor.FLUSH_FRAME)

    @classmethod
    def unpacked(cls, packed: bytes, source: str) -> Self | None:
        """None if it is damaged, or was read from another source or by other code."""
        if not is_current(packed, source):
            return None
        frame = zstd.ZstdDecompressor()
        try:
            values = frame.decompress(packed[_STAMP_SIZE:])
        except zstd.ZstdError:
            return None
        return cls(*msgpack.unpackb(values, unicode_errors="surrogatepass")) if frame.eof else None


_values = attrgetter(*(field.name for field in fields(Reading)))


def is_current(packed: bytes, source: str) -> bool:
    """Whether a packed reading is of this source, and by this code."""
    return packed[:_STAMP_SIZE] == _stamp(source)


def _hash_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _stamp(source: str) -> bytes:
    return hashlib.blake2b(hash_of_reader() + source.encode(), digest_size=_STAMP_SIZE).digest()


@cache
def hash_of_reader() -> bytes:
    """From the source itself, since a checkout changes without a new version number."""
    versions = " ".join([__version__, *map(metadata.version, _LIBRARIES)])
    sources = b"".join(_sources(resources.files("crawler") / name for name in _READING_CODE))
    return hashlib.blake2b(versions.encode() + sources).digest()


def _sources(entries: Iterable[Traversable]) -> Iterator[bytes]:
    for entry in sorted(entries, key=attrgetter("name")):
        if entry.is_dir():
            yield from _sources(entry.iterdir())
        elif entry.name.endswith((".py", ".toml")):
            yield entry.read_bytes()
