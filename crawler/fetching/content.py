"""Reads a reply: whether it is a challenge or a notice, and what the page says.

Pure, with plain data in and out. A body is parsed once, and not at all if the cache has read it.
"""

from dataclasses import dataclass, replace
from functools import cache

from crawler.cache.entry import CacheEntry, hash_of
from crawler.config.fields import hash_of_rules
from crawler.config.schema import DomainOptions
from crawler.db.write.records import PageRecord, ReadingRules
from crawler.extraction.decoding import is_text_type, looks_binary
from crawler.extraction.document import Document
from crawler.extraction.reading import Reading, hash_of_reader, is_current
from crawler.extraction.shells import has_conditional_notice
from crawler.fetching import notices
from crawler.politeness.challenge import is_marked_as_blocked, is_marked_as_content, recognise
from crawler.politeness.verdict import NoContent
from crawler.product import Product
from crawler.transport.interface import Reply
from crawler.urls import without_credentials


@dataclass(frozen=True, slots=True)
class PageContent:
    """What a page says, with what the cache keeps of it."""

    reading: Reading
    packed: bytes | None
    body_hash: str


@dataclass(frozen=True, slots=True)
class Content:
    """What was found in a reply."""

    is_text: bool = True
    challenge: str | None = None
    """Why it is one."""
    challenge_html: str = ""
    page: PageContent | None = None
    no_content: NoContent | None = None
    unread: str | None = None
    """Why nothing is known of the body."""


def read_reply(
    url: str,
    reply: Reply | None,
    options: DomainOptions,
    cached: CacheEntry | None = None,
    *,
    as_page: bool = False,
    may_render: bool = False,
) -> Content:
    """With `as_page`, text that came with a 2xx and is no challenge is read as a page too.

    With `may_render`, a page that shows nothing, or a raw template, is left for its scripts.
    """
    if reply is None:
        return Content()
    content_type = reply.headers.get("content-type")
    is_text = is_text_type(content_type, options.fields) and not looks_binary(reply.body)
    document = Document(reply.body if is_text else b"", content_type)
    recalled = _recall(document, options, cached)
    if challenge := recognise(reply.status, reply.headers, url, document, options):
        return Content(is_text, challenge, document.html)
    if as_page and is_text and 200 <= reply.status < 300:
        page = recalled or _parse(url, document, options)
        notice = notices.of_reading(page.reading)
        is_undecided = may_render and has_conditional_notice(document, page.reading)
        if notice and (is_undecided or is_marked_as_content(document, options)):
            notice = None
        may_fill = "refresh" in reply.headers or (may_render and document.has("script"))
        if page.reading.is_empty and cached and not may_fill:
            notice = None if read_entry(url, cached, options).reading.is_empty else notices.EMPTY
        return Content(page=page, no_content=notice)
    if as_page and 300 <= reply.status < 400:
        return Content(is_text, no_content=notices.of_redirect(url, reply))
    return Content(is_text)


def read_page(
    url: str, body: bytes, content_type: str | None, options: DomainOptions
) -> PageContent:
    """For a body that has been judged already, and that a middleware has changed since."""
    return _parse(url, Document(body, content_type), options)


def read_entry(url: str, entry: CacheEntry, options: DomainOptions) -> PageContent:
    document = _document_of(entry)
    return _recall(document, options, entry) or _parse(url, document, options)


def recall_without_body(entry: CacheEntry, options: DomainOptions) -> PageContent | None:
    """None unless its reading is whole and current."""
    return _recall(_document_of(entry), options, entry)


def has_current_reading(entry: CacheEntry, options: DomainOptions) -> bool:
    source = _source(_document_of(entry), entry.content_hash, options)
    return entry.reading is not None and is_current(entry.reading, source)


def rules_hash(options: DomainOptions) -> str:
    reader = _hash_of_reader(options.ignore, options.carries_cookies, options.render)
    return str(ReadingRules(hash_of_rules(options.fields), reader, options.visitor))


def with_reading(record: PageRecord, page: PageContent, options: DomainOptions) -> PageRecord:
    reading = page.reading
    return replace(
        record,
        content_hash=page.body_hash,
        title=reading.title,
        text=reading.text,
        text_hash=reading.own_text_hash,
        products=[Product.from_exported(product) for product in reading.products],
        broken=reading.broken,
        problem=reading.problem,
        is_list=reading.is_list,
        rules_hash=rules_hash(options),
    )


def is_block_page(entry: CacheEntry, options: DomainOptions) -> bool:
    """A cached page may be older than the domain's `blocked_if`."""
    if not options.blocked_if:
        return False
    document = _document_of(entry)
    _recall(document, options, entry)
    return is_marked_as_blocked(document, options)


def _document_of(entry: CacheEntry) -> Document:
    return Document(entry.body, entry.headers.get("content-type"))


def _parse(url: str, document: Document, options: DomainOptions) -> PageContent:
    reading = Reading.of(document, without_credentials(url), options.fields, options.ignore)
    body_hash = hash_of(document.body)
    return PageContent(reading, reading.packed(_source(document, body_hash, options)), body_hash)


def _recall(
    document: Document, options: DomainOptions, cached: CacheEntry | None
) -> PageContent | None:
    """Also gives `document` its title and text: which suffice for most challenge checks."""
    if not (cached and cached.reading and cached.body == document.body):
        return None
    reading = Reading.unpacked(cached.reading, _source(document, cached.content_hash, options))
    if reading is None:
        return None
    document.title, document.text = reading.title, reading.text
    return PageContent(reading, cached.reading, cached.content_hash)


def _source(document: Document, body_hash: str, options: DomainOptions) -> str:
    """With the hash, since a middleware may change the body before the cache gets it."""
    rules = f"{hash_of_rules(options.fields)} {options.ignore!a}"
    return f"{body_hash} {rules} {document.content_type!a}"


@cache
def _hash_of_reader(*settings: object) -> str:
    return hash_of(hash_of_reader() + ascii(settings).encode())[:16]
