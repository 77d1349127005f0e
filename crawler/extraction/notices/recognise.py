"""Tells a page that is only a notice from content.

A notice opens the page, and little follows it. The weaker its wording, the less may follow.
"""

import re
from collections.abc import Sequence
from functools import cache
from urllib.parse import urlsplit

from crawler.extraction.document import Document
from crawler.extraction.notices.content import Content
from crawler.extraction.notices.kinds import Notice, NoticeKind
from crawler.extraction.notices.outline import Line
from crawler.extraction.notices.phrases import folded
from crawler.extraction.notices.wording import Role, Sign, is_filler, read_data
from crawler.product import Product

__all__ = ["Notice", "NoticeKind", "notice_at", "notice_on"]

_GUESSED_SOURCES = (None, "visible", "script")
_WALLS = (NoticeKind.CONSENT, NoticeKind.AGE, NoticeKind.COUNTRY)
_LONGEST_PHRASE = 80
# Characters of paragraphs, and links, that may go with a notice.
_MOST_PROSE = dict.fromkeys(NoticeKind, 900) | {NoticeKind.CONSENT: 3000}
_OTHER_TEXT_BESIDE_ONE_SIGN = 100
_OTHER_TEXT_BESIDE_TWO_SIGNS = 300
_FEW_LINKS = 2
_MOST_LINKS = 12


def notice_on(document: Document, url: str, products: Sequence[Product]) -> Notice | None:
    """The notice that a page served with 200 has in place of its content, if it is one.

    `products` are those that the product reader found on it.
    """
    if not document.is_html or any(_is_declared(product, document) for product in products):
        return None
    content = Content(document)
    marked = _marked_notice(document)
    texts = [document.title or "", *(line.text for line in content.opening if not line.is_control)]
    signs = [sign for text in texts for sign in content.signs(text)]
    kinds = {sign.kind for sign in signs if sign.is_sure or sign.role is Role.HINT}
    if not (marked or kinds) or content.states_a_price:
        return None
    if marked and content.prose <= _MOST_PROSE[marked.kind] * 2:
        return marked
    kinds -= {sign.kind for sign in signs if sign.role is Role.VETO}
    if _pattern("search_url").search(url):
        kinds.discard(NoticeKind.NOT_FOUND)
    for kind in filter(kinds.__contains__, NoticeKind):
        sign = _deciding_sign(kind, document.title or "", content)
        if sign and _has_little_else(kind, content) and not _is_offered(kind, products, content):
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


def _is_declared(product: Product, document: Document) -> bool:
    """Whether markup or the user's rules say that this page is the product's."""
    if product.price is not None and product.price_source in _GUESSED_SOURCES:
        return False
    # Of all markup only these two are commonly on the cards of a "not found" page.
    if product.price_source in ("microdata", "rdfa") and product.name:
        heading = document.tree.css_first("h1")
        headlines = f"{document.title or ''} {heading.text() if heading else ''}"
        return folded(product.name) in folded(headlines)
    return True


def _is_offered(kind: NoticeKind, products: Sequence[Product], content: Content) -> bool:
    """Whether a product that the reader guessed at is real, and not a banner or a card."""
    if not products:
        return False
    if kind is not NoticeKind.NOT_FOUND and not any(
        sign.kind is kind for product in products for sign in content.signs(product.name or "")
    ):
        return True
    # A product may be named like a notice, but does not go on like one.
    if any(sign.is_sure for line in _lead_text(content) for sign in content.signs_of(kind, line)):
        return False
    has_button = any(line.tag == "button" for line in content.lead)
    is_headed = any(sign.is_sure for sign in content.signs_of(kind, content.heading))
    is_borne_out = any(sign.role is Role.CUE for sign in content.all_signs_of(kind))
    return not is_borne_out and (has_button or not is_headed)


def _lead_text(content: Content) -> list[Line]:
    return [line for line in content.lead if line is not content.heading and not line.is_control]


def _marked_notice(document: Document) -> Notice | None:
    """By what a platform puts on its notices in every language."""
    head, body = document.tree.head, document.tree.body
    canonical = head.css_first('link[rel="canonical"]') if head else None
    if canonical and notice_at(href := canonical.attrs.get("href") or "") is NoticeKind.NOT_FOUND:
        return Notice(NoticeKind.NOT_FOUND, f"canonical {urlsplit(href).path}")
    if body is None:
        return None
    data = read_data("page")
    for name in f"{body.attrs.get('class') or ''} {body.attrs.get('id') or ''}".split():
        if kind := data["body_names"].get(name):
            return Notice(NoticeKind(kind), f"body {name}")
    return None


def _deciding_sign(kind: NoticeKind, title: str, content: Content) -> Sign | None:
    headed = content.signs_of(kind, content.heading)
    titled = content.signs_of(kind, Line(title, "title"))
    if sure := next((sign for sign in headed if sign.is_sure), None):
        return sure
    if sure := next((s for s in titled if s.is_sure and _is_worded(s, content)), None):
        return sure
    hint = next((s for s in (*headed, *titled) if s.is_sure or s.role is Role.HINT), None)
    return _borne_out(hint, content) if hint else _said_below(kind, content)


def _is_worded(sign: Sign, content: Content) -> bool:
    """Whether it says more than 404, which in a title may be a model or a page number."""
    return any(other.is_sure for other in content.signs(sign.sentence.replace("404", "")))


def _borne_out(hint: Sign, content: Content) -> Sign | None:
    """A headline that content could have too, if the rest of the page agrees or is blank."""
    signs = [s for s in content.all_signs_of(hint.kind) if s.sentence != hint.sentence]
    if sure := next((sign for sign in signs if sign.is_sure), None):
        return sure
    if hint.is_sure and not content.heading:
        return hint
    if any(sign.role is Role.CUE for sign in signs):
        limit = _MOST_PROSE[hint.kind] if hint.kind is NoticeKind.CONSENT else None
        is_short = content.other_text(hint.kind) <= (limit or _OTHER_TEXT_BESIDE_TWO_SIGNS)
        return hint if is_short else None
    is_blank = all(line is content.heading for line in content.lines)
    return hint if is_blank and content.is_bare else None


def _said_below(kind: NoticeKind, content: Content) -> Sign | None:
    """A notice in a paragraph or a lower heading, where the headline is none."""
    lines = [line for line in content.opening if not line.is_control]
    for position, line in enumerate(lines):
        signs = content.signs_of(kind, line)
        if sign := next((sign for sign in signs if sign.is_sure), None):
            break
        if signs and signs[0].role is Role.HINT and (line.is_heading or not content.heading):
            is_first = not any(before.tag == "p" for before in lines[:position])
            if is_first and not content.is_overlay and (sign := _borne_out(signs[0], content)):
                break
    else:
        return None
    if content.heading in lines[position + 1 :] and content.heading.tag == "h1":
        return None  # A banner above the content.
    before = (line for line in lines[:position] if line.tag == "p" and not is_filler(line.text))
    if kind in _WALLS and any(not content.signs_of(kind, line) for line in before):
        return None
    signs = content.all_signs_of(kind)
    is_repeated = len({sign.sentence for sign in signs}) > 1
    is_unheaded = content.heading is None or content.heading not in lines[:position]
    most = _OTHER_TEXT_BESIDE_TWO_SIGNS if is_repeated else _OTHER_TEXT_BESIDE_ONE_SIGN
    if kind is NoticeKind.NOT_FOUND and (is_unheaded or is_repeated):
        return sign if content.prose <= 2 * _OTHER_TEXT_BESIDE_TWO_SIGNS else None
    has_links = content.links > _FEW_LINKS + len(signs) and kind is not NoticeKind.COUNTRY
    return None if has_links or content.other_text(kind) > most else sign


def _has_little_else(kind: NoticeKind, content: Content) -> bool:
    if content.prose > _MOST_PROSE[kind] or content.is_article:
        return False
    if kind is NoticeKind.NOT_FOUND:
        return True
    later = (line for line in content.lines[1:] if line.tag == "h1")
    if kind in _WALLS and any(not content.signs_of(kind, line) for line in later):
        return False
    return kind is NoticeKind.COUNTRY or (content.links <= _MOST_LINKS and content.prices <= 1)


@cache
def _pattern(name: str) -> re.Pattern[str]:
    return re.compile(read_data("page")[name], re.I)


@cache
def _addresses() -> list[tuple[NoticeKind, re.Pattern[str]]]:
    addresses = read_data("addresses").items()
    return [(NoticeKind(kind), _address_pattern(**known)) for kind, known in addresses]


def _address_pattern(hosts: Sequence[str] = (), pages: Sequence[str] = ()) -> re.Pattern[str]:
    on_hosts = [rf"(?:[^/]*\.)?{host}/" for host in hosts]
    # Only at the root or under a language: /blog/age-gate is an article.
    at_root = [rf"[^/]*(?:/\w\w(?:[-_]\w\w)?){{0,2}}/{page}(?:\.\w+|/)?$" for page in pages]
    return re.compile("|".join(on_hosts + at_root), re.I)
