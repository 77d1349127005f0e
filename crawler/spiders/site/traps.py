"""Finds the pattern of URLs that a crawl is lost in, such as a calendar or a filter."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import NamedTuple

from w3lib.url import safe_url_string

from crawler.urls import matches, parameters_of, path_of

logger = logging.getLogger(__name__)

PAGES_TO_WARN = 100
_FEWEST_TO_NAME = 5
_SHARE_TO_NAME = 0.25
_MOST_EXITS = 0.1
"""Of a pattern's pages. Those of a list lead to its items, and are no trap."""
_NEARLY_AS_MANY = 0.8
_DEEP = 5
_MOST_PATTERNS = 2000


class Breadth(IntEnum):
    """How much of a site a pattern could match. The narrowest is named."""

    PARAMETER = auto()
    NUMBERED_PATH = auto()
    ANY_QUERY = auto()
    FOLDER = auto()


class Pattern(NamedTuple):
    """A regular expression for `deny`."""

    breadth: Breadth
    text: str


@dataclass(slots=True)
class _Yield:
    """What the pages of one pattern have given."""

    pages: int = 0
    exits: int = 0
    """Pages with a new link that leads out of the pattern."""
    loops: int = 0
    """Pages whose new links all lead further into it."""
    is_wanted: bool = False
    """One of them had a product, or was listed."""

    @property
    def is_barren(self) -> bool:
        return not self.is_wanted and self.exits <= max(1, self.pages * _MOST_EXITS)


@dataclass
class Traps:
    """Counts one domain's pages by pattern, and warns once of one that only leads to itself."""

    domain: str
    _pages: int = 0
    _has_products: bool = False
    _has_warned: bool = False
    _yields: dict[Pattern, _Yield] = field(default_factory=dict)

    def note(
        self, url: str, depth: int, links: Sequence[str], *, has_products: bool, is_listed: bool
    ) -> None:
        """`links` are those of the page that were new."""
        self._pages += 1
        self._has_products |= has_products
        for pattern in _patterns(url):
            if pattern not in self._yields and len(self._yields) >= _MOST_PATTERNS:
                self._yields = {p: y for p, y in self._yields.items() if y.pages > 2}
            given = self._yields.setdefault(pattern, _Yield())
            given.pages += 1
            given.is_wanted |= has_products or is_listed
            if given.is_wanted or not links:
                continue
            as_sent = map(safe_url_string, links)
            if not all(matches([re.compile(pattern.text)], link) for link in as_sent):
                given.exits += 1
            # A manual lives in one folder too, but it has no products and is not deep.
            elif pattern.breadth is not Breadth.FOLDER or self._has_products or depth >= _DEEP:
                given.loops += 1
                if given.loops >= PAGES_TO_WARN and given.is_barren:
                    self._warn()

    def advice(self, least_share: float = _SHARE_TO_NAME) -> str | None:
        """The pattern to deny, if one has taken that share of the crawl and given nothing."""
        least = max(_FEWEST_TO_NAME, self._pages * least_share)
        barren = {
            pattern: given.pages
            for pattern, given in self._yields.items()
            if given.is_barren and given.loops and given.pages >= least
        }
        if not barren:
            return None
        enough = max(barren.values()) * _NEARLY_AS_MANY
        pattern = min((p for p in barren if barren[p] >= enough), key=lambda p: (p[0], -barren[p]))
        quoted = pattern.text.replace("'", "''")
        return (
            f"{barren[pattern]:,} of {self._pages:,} pages had no product and led only to more of "
            f"their kind. To leave them out, set deny: ['{quoted}']"
        )

    def _warn(self) -> None:
        if not self._has_warned:
            self._has_warned = True
            logger.warning(
                "%s: the crawl may be lost in an endless calendar or filter. %s",
                self.domain,
                self.advice(least_share=0),
            )


def _patterns(url: str) -> Iterator[Pattern]:
    for name in sorted(parameters_of(url)):
        yield Pattern(Breadth.PARAMETER, f"[?&]{_escaped(name)}=")
    path = path_of(url)
    if "?" in url:
        yield Pattern(Breadth.ANY_QUERY, rf"^{_escaped(path)}\?")
    if len(pieces := re.split(r"\d+", path)) > 1:
        yield Pattern(Breadth.NUMBERED_PATH, "^" + r"\d+".join(map(_escaped, pieces)))
    folder, _, rest = path[1:].partition("/")
    if rest:
        yield Pattern(Breadth.FOLDER, f"^/{_escaped(folder)}/.")


def _escaped(text: str) -> str:
    return re.escape(text).replace(r"\-", "-")
