"""What a rule matches in a page, in one of its elements, or in a JSON value."""

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any

import regex
from cssselect import SelectorError
from parsel import Selector, css2xpath
from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.config.fields import FieldRule
from crawler.extraction.document import Document, collapsed
from crawler.extraction.json_text import MalformedJson, json_in_script, json_of_reply

REGEX_SECONDS = 1.0
"""For all the patterns of one page."""
LONGEST_LIST = 10_000
_MOST_REGEX_MATCHES = 1000


class Unreadable(Exception):
    """The rules cannot be applied to this page, for the reason given."""


class Medium(Enum):
    """Whom a value was written for, which decides how its figures are read."""

    SHOWN = auto()
    ATTRIBUTE = auto()
    DATA = auto()


@dataclass(frozen=True, slots=True)
class Match:
    """A text, or a value from JSON."""

    value: Any
    medium: Medium
    node: LexborNode | None = None
    """The element, if the text is all that it holds."""
    narrowed_from: tuple[str, ...] = ()
    """All that a regex matched, then the text in which it did."""


class Searcher:
    """Runs one page's regexes, and gives up when they have had their time."""

    def __init__(self) -> None:
        self._left = REGEX_SECONDS

    def find(self, pattern: regex.Pattern[str], text: str) -> Iterator[tuple[str, str]]:
        """For each match, its first group that took part or else the whole; and the whole."""
        at = 0
        for _ in range(_MOST_REGEX_MATCHES):
            if at > len(text) or not (found := self._search(pattern, text, at)):
                return
            yield next((each for each in found.groups() if each is not None), found[0]), found[0]
            at = max(found.end(), found.start() + 1)

    def _search(self, pattern: regex.Pattern[str], text: str, at: int) -> regex.Match[str] | None:
        started = time.thread_time()
        try:
            # With the GIL held, since the timeout counts the CPU time of every thread.
            return pattern.search(text, at, concurrent=False, timeout=max(self._left, 0))
        except (TimeoutError, MemoryError):
            raise Unreadable(f"the regex {pattern.pattern!r} takes too long") from None
        finally:
            self._left -= time.thread_time() - started


class Scope:
    """The part of a page in which rules are looked for."""

    def __init__(self, searcher: Searcher) -> None:
        self.searcher = searcher
        self._parsed: dict[str, list[Any]] = {}

    def source(self) -> str:
        """What a regex alone searches."""
        raise NotImplementedError

    def own_json(self) -> list[Any]:
        """What `json` with no selector searches."""
        return self._json_in(self.source())

    def selected(self, rule: FieldRule) -> Iterator[Match]:
        return iter(())

    def matches(self, rule: FieldRule) -> Iterator[list[Match]]:
        """In order. Values that come together, as a JSON array's do, have no first."""
        if rule.value:
            yield [Match(rule.value, Medium.ATTRIBUTE)]
            return
        if rule.query:
            for documents, is_narrowed in self.documents(rule):
                found = [rule.query.search(each) for each in documents]
                yield self.json_matches(found, None if is_narrowed else rule.pattern)
            return
        for match in self.selected(rule) if rule.selector else [Match(self.source(), Medium.DATA)]:
            if rule.pattern:
                yield from ([each] for each in self._narrowed(match, rule.pattern))
            else:
                yield [match]

    def documents(self, rule: FieldRule) -> Iterator[tuple[list[Any], bool]]:
        """The JSON in each match of the selector, and whether the regex has served to find it."""
        if not rule.selector:
            yield self.own_json(), False
            return
        for match in self.selected(rule):
            parts = self.searcher.find(rule.pattern, match.value) if rule.pattern else ()
            literals = (part for part, _ in parts if part.lstrip().startswith(("{", "[")))
            located = [data for literal in literals for data in self._json_in(literal)]
            yield located or self._json_in(match.value), bool(located)

    def json_matches(self, found: Any, pattern: regex.Pattern[str] | None) -> list[Match]:
        if len(values := flattened(found)) > LONGEST_LIST:
            raise Unreadable(f"a path matches more than {LONGEST_LIST:,} values")
        matches = [Match(each, Medium.DATA) for each in values]
        if not pattern:
            return matches
        narrowed = (next(self._narrowed(match, pattern), None) for match in matches)
        return list(filter(None, narrowed))

    def _narrowed(self, match: Match, pattern: regex.Pattern[str]) -> Iterator[Match]:
        text = as_text(match.value)
        if match.medium is Medium.SHOWN:
            text = collapsed(text)
        for part, whole in self.searcher.find(pattern, text):
            is_whole_number = part == text and not isinstance(match.value, str)
            yield match if is_whole_number else Match(part, match.medium, None, (whole, text))

    def _json_in(self, code: str) -> list[Any]:
        if code not in self._parsed:
            self._parsed[code] = json_in_script(code)
        return self._parsed[code]


class DataScope(Scope):
    """One element of a JSON list."""

    def __init__(self, data: Any, searcher: Searcher) -> None:
        super().__init__(searcher)
        self._data = data

    def source(self) -> str:
        return as_text(self._data)

    def own_json(self) -> list[Any]:
        return [self._data]


class ElementScope(Scope):
    """One element, cut out of its page so that `//` in XPath cannot reach its neighbours."""

    def __init__(self, element: LexborNode | Selector, searcher: Searcher) -> None:
        super().__init__(searcher)
        self._element = element

    def source(self) -> str:
        element = self._element
        return element.get() if isinstance(element, Selector) else element.html or ""

    def own_json(self) -> list[Any]:
        return self._json_in(self._root.xpath("string()").get(""))

    def selected(self, rule: FieldRule) -> Iterator[Match]:
        if isinstance(self._element, LexborNode) and not rule.path:
            return _by_css(self._element, rule)
        try:
            return _by_path(self._root, rule.path or css2xpath(rule.css or ""), rule)
        except SelectorError:
            raise Unreadable(f"{rule.css!r} cannot be used in a list that XPath names") from None

    @cached_property
    def _root(self) -> Selector:
        page = Selector(text=self.source(), type="html")
        return next(iter(page.xpath("/html/*/*")), page)


class PageScope(Scope):
    """A whole reply."""

    def __init__(self, document: Document) -> None:
        super().__init__(Searcher())
        self._document = document

    def source(self) -> str:
        return self._document.html

    def own_json(self) -> list[Any]:
        return self._json

    def selected(self, rule: FieldRule) -> Iterator[Match]:
        if rule.path:
            return _by_path(self._root, rule.path, rule)
        return _by_css(self._document.tree, rule)

    def elements(self, rule: FieldRule) -> list[Scope]:
        found: list[Any] = (
            [each for each in _at(self._root, rule.path) if hasattr(each.root, "tag")]
            if rule.path
            else self._document.tree.css(rule.elements)
        )
        return [ElementScope(each, self.searcher) for each in found]

    @cached_property
    def _json(self) -> list[Any]:
        if self._document.is_html:
            return []
        try:
            data = json_of_reply(self.source())
        except MalformedJson as error:
            raise Unreadable(str(error)) from None
        return json_in_script(self.source()) if data is None else [data]

    @cached_property
    def _root(self) -> Selector:
        # From the tree, so that a path copied from a browser, with its <tbody>, matches.
        return Selector(text=self._document.tree.html or "<p>", type="html")


def flattened(found: Any) -> list[Any]:
    """The values in arrays of any depth, without nulls."""
    values, pending = [], [found]
    while pending:
        if isinstance(value := pending.pop(), list):
            pending += reversed(value)
        elif value is not None:
            values.append(value)
    return values


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _by_css(root: LexborHTMLParser | LexborNode, rule: FieldRule) -> Iterator[Match]:
    for node in root.css(rule.elements):
        if rule.attribute:
            if rule.attribute in node.attrs:
                yield Match(node.attrs[rule.attribute] or "", Medium.ATTRIBUTE)
        elif rule.own_text_only:
            yield Match(node.text(deep=False), _medium(node.tag, rule))
        else:
            yield Match(node.text(), _medium(node.tag, rule), node)


def _by_path(root: Selector, path: str, rule: FieldRule) -> Iterator[Match]:
    attribute = rule.attr and rule.attribute
    for match in _at(root, path):
        if not hasattr(match.root, "tag"):
            # lxml gives bare text, so only the path tells where it stood.
            tag = "script" if "script" in path else None
            yield Match(match.get(), Medium.ATTRIBUTE if rule.attribute else _medium(tag, rule))
        elif not attribute:
            node = LexborHTMLParser(match.get()).body if len(match.root) else None
            yield Match(match.xpath("string()").get(""), _medium(match.root.tag, rule), node)
        elif attribute in match.attrib:
            yield Match(match.attrib[attribute], Medium.ATTRIBUTE)


def _at(root: Selector, path: str) -> list[Selector]:
    try:
        return root.xpath(path)
    except ValueError:  # an unknown function in a predicate shows only once it is reached
        return []


def _medium(tag: str | None, rule: FieldRule) -> Medium:
    return Medium.DATA if tag == "script" and rule.regex else Medium.SHOWN
