"""A page's own content as lines of text, without the site's frame and what is laid over it."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from crawler.extraction.notices.amounts import PRICE
from crawler.extraction.notices.wording import read_data


def _tags(names: str) -> frozenset[str]:
    return frozenset(names.split())


_SKIPPED = _tags(
    "script style template noscript iframe noembed noframes title svg select textarea -comment"
    " nav footer aside"
)
_INLINE = _tags("abbr b bdi big cite code em font i kbd mark q s small span strong sub sup time u")
_CONTROLS = _tags("a button buy label")
_HEADINGS = _tags("h1 h2 h3 h4 h5 h6")
_NAMING = _CONTROLS | _HEADINGS | {"pre"}
_NOT_DISPLAYED = re.compile(r"display\s*:\s*none")
_HIDING = frozenset({"d-none", "hidden", "hide", "sr-only", "visually-hidden"})
_ON_WIDE_SCREENS = re.compile(r"\b(?:sm|md|lg|xl)[-:]")
_FRAME, _OVERLAY, _PROMOTION, _HIDDEN = "frame", "overlay", "promotion", "hidden"
_LONGEST_PROMOTION = 120


class Line(NamedTuple):
    """The text of a heading, a paragraph, a link or a button."""

    text: str
    tag: str
    """A heading's or a control's, `buy` for a buy button, `pre` for code, and otherwise `p`."""

    @property
    def is_heading(self) -> bool:
        return self.tag in _HEADINGS

    @property
    def is_control(self) -> bool:
        return self.tag in _CONTROLS


def lines_in(root: LexborNode, *, overlays: bool = False) -> Iterator[Line]:
    """In order, and lazily: most pages are told from a notice by their first few lines."""
    pieces: list[str] = []
    unfinished: list[tuple[LexborNode | None, str, bool]] = [(root.first_child, "p", True)]
    current = "p"
    while unfinished:
        node, context, breaks = unfinished.pop()
        if breaks and pieces:
            yield from _line(pieces, current)
        while node is not None:
            tag = node.tag or ""
            if tag == "-text":
                if (text := node.text_content) and (pieces or not text.isspace()):
                    pieces.append(text)
                    current = context
            elif tag == "br":
                pieces.append(" ")
            elif tag == "input":
                if node.attrs.get("type") in ("submit", "button"):
                    yield Line(node.attrs.get("value") or "", _button_tag(node))
            elif tag not in _SKIPPED and (child := node.first_child) and _is_own(node, overlays):
                # A link within a sentence is part of it.
                breaks = tag not in _INLINE and not (tag == "a" and pieces)
                unfinished.append((node.next, context, breaks))
                if breaks and pieces:
                    yield from _line(pieces, current)
                if breaks and tag in _NAMING and context not in _CONTROLS:
                    context = _button_tag(node) if tag == "button" else tag
                node = child
                continue
            node = node.next
    yield from _line(pieces, current)


def _line(pieces: list[str], tag: str) -> Iterator[Line]:
    text = " ".join("".join(pieces).split())
    pieces.clear()
    if text:
        yield Line(text, tag)


def _button_tag(button: LexborNode) -> str:
    form = button.parent
    values = [*button.attributes.values(), form.attrs.get("action") if form else None]
    names = " ".join(filter(None, values)).lower()
    return "buy" if any(word in names for word in read_data("page")["buy_words"]) else "button"


def _is_own(node: LexborNode, overlays: bool) -> bool:
    tag, attributes = node.tag, node.attributes
    part = _FRAME if tag == "header" else _OVERLAY if tag == "dialog" else None
    if attributes:
        get = attributes.get
        if "hidden" in attributes or ((style := get("style")) and _NOT_DISPLAYED.search(style)):
            return False
        part = part or _part_named(get("class"), get("id"), get("role"))
    if part == _FRAME:
        # Themes put the page's heading in a <header>, and its content in a "with-sidebar".
        heading = node.css_first("h1")
        return heading is not None and heading.css_first("a, img") is None
    if part == _PROMOTION:
        return not _only_promotes(node)
    return part is None or (overlays and part == _OVERLAY)


def _only_promotes(node: LexborNode) -> bool:
    """Whether it is a few words around an amount. A notice or a buy box may have the same class."""
    if node.css_first("h1, h2, button, input") is not None:
        return False
    text = " ".join(node.text().split())
    if len(text) > _LONGEST_PROMOTION:
        return False
    rest, amounts = PRICE.subn("", text)
    return amounts == 1 and any(map(str.isalpha, rest))


@lru_cache(maxsize=4096)
def _part_named(*names: str | None) -> str | None:
    words = " ".join(filter(None, names)).split()
    # Tailwind and Bootstrap hide on phones what they show on wider screens.
    if not _HIDING.isdisjoint(words) and not any(map(_ON_WIDE_SCREENS.search, words)):
        return _HIDDEN
    parts = set(map(_part_of, words))
    return next((part for part in (_OVERLAY, _FRAME, _PROMOTION) if part in parts), None)


@lru_cache(maxsize=16384)
def _part_of(name: str) -> str | None:
    name = name.lower()
    return next((part for part, pattern in _parts() if pattern.search(name)), None)


@cache
def _parts() -> list[tuple[str, re.Pattern[str]]]:
    parts = read_data("page")["parts"].items()
    return [(part, re.compile("|".join(names))) for part, names in parts]
