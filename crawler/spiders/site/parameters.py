"""Learns which URL parameters lead nowhere new, from the canonical links of the pages."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from crawler.extraction.reading import Reading
from crawler.urls import normalised, parameters_of, without_parameters

logger = logging.getLogger(__name__)

REPEATS_TO_PUT_OFF = 3
REPEATS_TO_DROP = 20
_REMEMBERED_PAGES = 20_000
_MOST_NAMES = 1000
# Many shops name a list's first page as canonical for all its pages, and a script for all it shows.
_NEVER_USELESS = re.compile(
    r"p|pg|page\w*|\w*_?page|offset|start|from|skip|cursor|after|seite|pagina|strona|strana|sayfa"
    r"|sida|side|sivu|oldal|id|[pc]id|cat|category|(?:product|item|article|post|category)s?_?id",
    re.I,
)


@dataclass
class Parameters:
    """What one domain's parameters have led to in this run."""

    domain: str
    _repeats: Counter[str] = field(default_factory=Counter)
    """By name: the pages in a row that were only their canonical page again."""
    _useful: set[str] = field(default_factory=set)
    _products: dict[str, tuple[int, set[str]]] = field(default_factory=dict)
    """By canonical URL: a hash of the first products seen, and that page's further parameters."""

    def note(self, url: str, canonical: str | None, page: Reading, links: Sequence[str]) -> None:
        """`links` are those of the page that were new."""
        if len(self._repeats) + len(self._useful) > _MOST_NAMES:
            return
        own, kept = parameters_of(normalised(url)), parameters_of(canonical or url)
        path = urlsplit(url).path
        if canonical is not None and urlsplit(canonical).path != path:
            return  # The parameters may be all that says which page it is.
        if canonical is not None:
            self._useful |= kept
        further = own - kept
        if page.products:
            self._compare_products(normalised(canonical or url), page, further)
        elif any(urlsplit(link).path != path for link in links):
            for name in further:
                del self._repeats[name]
            return
        for name in further - self._useful:
            if not _NEVER_USELESS.fullmatch(name):
                self._count(name)

    def should_wait(self, url: str) -> bool:
        return any(self._repeats_of(name) >= REPEATS_TO_PUT_OFF for name in parameters_of(url))

    def without_useless(self, url: str) -> str:
        return without_parameters(url, lambda name, _: self._repeats_of(name) >= REPEATS_TO_DROP)

    def _repeats_of(self, name: str) -> int:
        return 0 if name in self._useful else self._repeats[name]

    def _compare_products(self, canonical: str, page: Reading, further: set[str]) -> None:
        if len(self._products) > _REMEMBERED_PAGES:
            self._products.clear()
        products = hash(repr(page.products))
        first, its_further = self._products.setdefault(canonical, (products, further))
        if first != products:
            self._useful |= further | its_further

    def _count(self, name: str) -> None:
        self._repeats[name] += 1
        if self._repeats[name] == REPEATS_TO_DROP:
            logger.warning(
                "%s: %d pages in a row with the parameter `%s` were only their canonical page "
                "again, so it is now left out of links. To skip such links from the start, "
                "add a pattern to `deny`; to keep them, name it in a pattern of `follow`",
                self.domain,
                REPEATS_TO_DROP,
                name[:50],
            )
