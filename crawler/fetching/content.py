"""Reads a reply: whether it is a challenge, and what the page says.

Pure, with plain data in and out. A body is parsed once, and not at all if the cache has read it.
"""

from dataclasses import dataclass

from crawler.cache.entry import CacheEntry, hash_of
from crawler.config.fields import hash_of_rules
from crawler.config.schema import DomainOptions
from crawler.extraction.decoding import is_text_type, looks_binary
from crawler.extraction.document import Document
from crawler.extraction.reading import Reading
from crawler.politeness.challenge import is_marked_as_blocked, recognise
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


def read_reply(
    url: str,
    reply: Reply | None,
    options: DomainOptions,
    cached: CacheEntry | None = None,
    *,
    as_page: bool = False,
) -> Content:
    """With `as_page`, text that came with a 2xx and is no challenge is read as a page too."""
    if reply is None:
        return Content()
    content_type = reply.headers.get("content-type")
    is_text = is_text_type(content_type) and not looks_binary(reply.body)
    document = Document(reply.body if is_text else b"", content_type)
    recalled = _recall(document, options, cached)
    if challenge := recognise(reply.status, reply.headers, url, document, options):
        return Content(is_text, challenge, document.html)
    if as_page and is_text and 200 <= reply.status < 300:
        return Content(page=recalled or _parse(url, document, options))
    return Content(is_text)


def read_page(
    url: str,
    body: bytes,
    content_type: str | None,
    options: DomainOptions,
    cached: CacheEntry | None = None,
) -> PageContent:
    """For a body that has been judged already: the cache's, or a middleware's."""
    document = Document(body, content_type)
    return _recall(document, options, cached) or _parse(url, document, options)


def is_block_page(entry: CacheEntry, options: DomainOptions) -> bool:
    """A cached page may be older than the domain's `blocked_if`."""
    if not options.blocked_if:
        return False
    document = Document(entry.body, entry.headers.get("content-type"))
    _recall(document, options, entry)
    return is_marked_as_blocked(document, options)


def _parse(url: str, document: Document, options: DomainOptions) -> PageContent:
    reading = Reading.of(document, without_credentials(url), options.fields)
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
    return f"{body_hash} {hash_of_rules(options.fields)} {document.content_type!a}"
