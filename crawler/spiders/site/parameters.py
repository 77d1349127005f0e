"""Learns which URL parameters lead nowhere new, from the canonical links of the pages."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import unquote

from crawler.extraction.reading import Reading
from crawler.urls import normalised, path_of, without_parameters

logger = logging.getLogger(__name__)

REPEATS_TO_PUT_OFF = 3
REPEATS_TO_DROP = 20
_MOST_REMEMBERED = 20_000
_EXTRAS_KEPT = 3
# Many shops name a list's first page as canonical for all its pages, and a script for all it shows.
_NEVER_USELESS = re.compile(
    r"p|pg|page\w*|\w*_?page|offset|start|from|skip|cursor|after|seite|pagina|strona|strana|sayfa"
    r"|sida|side|sivu|oldal|id|[pc]id|cat|category|(?:product|item|article|post|category)s?_?id",
    re.I,
)


@dataclass(slots=True)
class _ProductPages:
    """The pages that name one canonical URL."""

    products: int
    """A hash of the first one's."""
    extras: list[dict[str, str]] = field(default_factory=list)
    """Each one's parameters beyond those of the canonical URL."""


@dataclass
class Parameters:
    """What one domain's parameters have led to in this run.

    Lists and product pages are counted apart: `size` may filter the one and choose on the other.
    """

    domain: str
    _on_lists: Counter[str] = field(default_factory=Counter)
    """By name: the pages in a row that were only their canonical page again."""
    _on_products: Counter[str] = field(default_factory=Counter)
    """The same, by name or by `name=value`."""
    _useful: set[str] = field(default_factory=set)
    _is_list: dict[str, bool] = field(default_factory=dict)
    """By path."""
    _products: dict[str, _ProductPages] = field(default_factory=dict)
    """By canonical URL."""

    def note(self, url: str, canonical: str | None, page: Reading, links: Sequence[str]) -> None:
        """`links` are those of the page that were new."""
        for memory in (self._is_list, self._products, self._on_lists, self._on_products):
            if len(memory) > _MOST_REMEMBERED:
                memory.clear()
        path = path_of(url)
        self._is_list[path] = not page.products and self._is_list.get(path, True)
        if canonical is not None and path_of(canonical) != path:
            return  # The parameters may be all that says which page it is.
        kept = dict(_pairs(canonical or url)).keys()
        if canonical is not None:
            self._useful.update(kept)
        extra = {name: value for name, value in _pairs(normalised(url)) if name not in kept}
        if page.products:
            self._note_products(normalised(canonical or url), hash(repr(page.products)), extra)
        elif extra:
            leads_on = any(_leads_out(link, path, extra) for link in links)
            for name in extra:
                if leads_on:
                    del self._on_lists[name]
                else:
                    self._count(self._on_lists, name)

    def should_wait(self, url: str) -> bool:
        return any(self._repeats(url, *pair) >= REPEATS_TO_PUT_OFF for pair in _pairs(url))

    def without_useless(self, url: str) -> str:
        def is_useless(name: str, value: str) -> bool:
            return self._repeats(url, unquote(name), unquote(value)) >= REPEATS_TO_DROP

        return without_parameters(url, is_useless)

    def _repeats(self, url: str, name: str, value: str) -> int:
        if name in self._useful:
            return 0
        on_lists = self._on_lists[name] if self._is_list.get(path_of(url)) else 0
        return max(on_lists, self._on_products[name], self._on_products[f"{name}={value}"])

    def _note_products(self, canonical: str, products: int, extra: dict[str, str]) -> None:
        """One value that makes no difference may be the default variant. It takes two."""
        seen = self._products.setdefault(canonical, _ProductPages(products))
        if seen.products != products:
            self._useful.update(extra, *seen.extras)
        elif seen.extras:
            last = seen.extras[-1]
            for name, value in (extra or last).items():
                has_other_value = any(each.get(name, value) != value for each in seen.extras)
                self._count(self._on_products, name if has_other_value else f"{name}={value}")
        seen.extras = [*seen.extras[-_EXTRAS_KEPT:], extra]

    def _count(self, repeats: Counter[str], parameter: str) -> None:
        name = parameter.partition("=")[0]
        if name in self._useful or _NEVER_USELESS.fullmatch(name):
            return
        repeats[parameter] += 1
        if repeats[parameter] == REPEATS_TO_DROP:
            logger.warning(
                "%s: %d pages in a row with the parameter `%s` were only their canonical page "
                "again, so it is now left out of links. To skip such links from the start, "
                "add a pattern to `deny`; to keep them, name it in a pattern of `follow`",
                self.domain,
                REPEATS_TO_DROP,
                parameter[:80],
            )


def _leads_out(link: str, path: str, extra: Mapping[str, str]) -> bool:
    """To another path, or on a site with one script, to a URL without these parameters."""
    names = dict(_pairs(link)).keys()
    return path_of(link) != path or (bool(names) and names.isdisjoint(extra))


def _pairs(url: str) -> Iterator[tuple[str, str]]:
    """Decoded, since a link has `f[]` where its request has `f%5B%5D`."""
    pairs = (pair.partition("=") for pair in url.partition("?")[2].split("&") if pair)
    return ((unquote(name), unquote(value)) for name, _, value in pairs)
