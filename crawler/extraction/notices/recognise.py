"""Tells a page that is only a notice from content."""

import re
from collections.abc import Sequence
from functools import cache, partial
from urllib.parse import urlsplit

from crawler.extraction.document import Document, collapsed
from crawler.extraction.notices.content import Content
from crawler.extraction.notices.kinds import Notice, NoticeKind
from crawler.extraction.notices.offer import goes_on_as_notice, has_own_offer, has_product_details
from crawler.extraction.notices.phrases import folded
from crawler.extraction.notices.rule import deciding_sign, kinds_suggested
from crawler.extraction.notices.wording import Sign, read_data, signs_in
from crawler.product import Product

__all__ = ["Notice", "NoticeKind", "notice_at", "notice_on"]

_GUESSED_SOURCES = ("visible", "script")
_LONGEST_PHRASE = 80
_MOST_PROSE_IF_MARKED = 2000
_LONG_PAGE = 3000
_WORDS_OF_A_SUBJECT = 3


def notice_on(document: Document, url: str, products: Sequence[Product]) -> Notice | None:
    """The notice that a page served with 200 has in place of its content, if it is one.

    `products` are those that the product reader found on it.
    """
    if not document.is_html or any(_is_declared(product, document) for product in products):
        return None
    marked = _marked_notice(document, url)
    if not marked and _has_own_subject(document):
        return None
    content = Content(document)
    is_offered = partial(has_own_offer, content=content, has_product=bool(products))
    if marked and content.prose <= _MOST_PROSE_IF_MARKED:
        return None if is_offered(marked.kind) else marked
    for kind in kinds_suggested(content):
        if kind is NoticeKind.NOT_FOUND and re.search(read_data("page")["search_url"], url):
            continue
        sign = deciding_sign(kind, content)
        if sign and not is_offered(kind) and _outweighs(sign, products, content):
            return Notice(kind, sign.sentence[:_LONGEST_PHRASE])
    return None


def notice_at(url: str) -> NoticeKind | None:
    """The notice that a URL leads to, by its host or path alone."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    address = f"{parts.hostname or ''}{parts.path or '/'}"
    return next((kind for kind, pattern in _addresses() if pattern.match(address)), None)


def _has_own_subject(document: Document) -> bool:
    """Whether a long page's title and heading agree on something that is no notice.

    This spares most pages a walk through their content.
    """
    if len(document.text) < _LONG_PAGE or not (heading := document.tree.css_first("h1")):
        return False
    title, subject = document.title or "", collapsed(heading.text())
    shared = set(folded(title).split()).intersection(folded(subject).split())
    is_logo = heading.css_first("a, img") is not None or subject == title
    if len(shared) < (_WORDS_OF_A_SUBJECT * 2 if is_logo else _WORDS_OF_A_SUBJECT):
        return False
    return not any(sign.is_claim for text in {title, subject} for sign in signs_in(text))


def _is_declared(product: Product, document: Document) -> bool:
    """Whether markup or the user's rules say that this page is the product's."""
    if product.price_source in _GUESSED_SOURCES:
        return False
    # Of all markup only these two are commonly on the cards of a "not found" page.
    if product.price_source in ("microdata", "rdfa") and product.name:
        heading = document.tree.css_first("h1")
        headlines = f"{document.title or ''} {heading.text() if heading else ''}"
        return folded(product.name) in folded(headlines)
    return True


def _outweighs(sign: Sign, products: Sequence[Product], content: Content) -> bool:
    """Whether the products that the reader guessed at are only a banner or cards."""
    if not products:
        return True
    names = (other for product in products for other in signs_in(product.name or ""))
    is_named_alike = any(other.kind is sign.kind for other in names)
    if not sign.is_sure or not (is_named_alike or sign.kind is NoticeKind.NOT_FOUND):
        return False
    return goes_on_as_notice(sign.kind, content) or not has_product_details(sign.kind, content)


def _marked_notice(document: Document, url: str) -> Notice | None:
    """By what a platform puts on its notices in every language."""
    head, body, data = document.tree.head, document.tree.body, read_data("page")
    if head is None or body is None:
        return None
    canonical = head.css_first('link[rel="canonical"]')
    href = (canonical.attrs.get("href") or "") if canonical else ""
    if href and notice_at(href) is NoticeKind.NOT_FOUND and notice_at(url) is None:
        return Notice(NoticeKind.NOT_FOUND, f"canonical {urlsplit(href).path}")
    attributes = body.attributes
    for name in f"{attributes.get('class') or ''} {attributes.get('id') or ''}".split():
        if kind := data["body_names"].get(name):
            return Notice(NoticeKind(kind), f"body {name}")
    if "data-pageid" in attributes and document.has(data["queue"]):
        return Notice(NoticeKind.WAITING_ROOM, "Queue-it")
    return None


@cache
def _addresses() -> list[tuple[NoticeKind, re.Pattern[str]]]:
    addresses = read_data("addresses").items()
    return [(NoticeKind(kind), _address_pattern(**known)) for kind, known in addresses]


def _address_pattern(hosts: Sequence[str] = (), pages: Sequence[str] = ()) -> re.Pattern[str]:
    on_hosts = [rf"(?:[^/]*\.)?{host}/" for host in hosts]
    # Only at the root or under a language: /blog/age-gate is an article.
    at_root = [rf"[^/]*(?:/\w\w(?:[-_]\w\w)?){{0,2}}/{page}(?:\.\w+|/)?$" for page in pages]
    return re.compile("|".join(on_hosts + at_root), re.I)
