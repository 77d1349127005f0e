"""What a page is about: its heading, its address and its market."""

import re
from copy import copy
from functools import cached_property
from itertools import islice
from urllib.parse import unquote, urlsplit

from selectolax.lexbor import LexborNode

from crawler.currencies import Market, market_of, sign_in
from crawler.extraction.document import Document
from crawler.extraction.products.candidates import Candidate
from crawler.extraction.products.markup.open_graph import meta_values
from crawler.extraction.products.naming import lasting_name, lasting_pieces
from crawler.extraction.products.values import text_of
from crawler.extraction.products.visible.layout import REACH, Layout
from crawler.extraction.products.visible.places import Places
from crawler.product import Product

_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
_LOCALE_IN_PATH = re.compile(r"/([a-z]{2}[-_][A-Za-z]{2})/")
_ANY_TITLE = ":is(h4, h5, [class*=title i], [class*=name i], [id*=title i]):not(a, a *)"
_PRODUCT_NAME = (
    ":is([class*=product i], [class*=artname i]):is([class$=name i], [class$=title i])"
    ":not(a, a *, :has(a))"
)
_MAX_TITLES = 150
_MAX_HEADINGS = 40
_FEWEST_CARDS = 3
_CARD_DEPTH = 4
_LONGEST_CARD = 300
ALIKE = 0.6


class ProductPage:
    """A page being searched: each fact about it is worked out once, when first asked for."""

    def __init__(self, document: Document, url: str) -> None:
        self.document = document
        self.tree = document.tree
        self.url = url
        self.weighed: list[tuple[Product, list[Candidate], bool]] = []
        """For `extract`: each product, its stated amounts, and whether the visible ones apply."""
        self._reach = REACH

    def top(self, reach: int) -> "ProductPage":
        """The same page, ending this many pieces of text after its heading."""
        top = copy(self)
        top._reach = reach
        return top

    @cached_property
    def meta(self) -> dict[str, str]:
        return meta_values(self.tree)

    @cached_property
    def address(self) -> str:
        parts = urlsplit(self.url)
        return unquote(f"{parts.path}?{parts.query}")

    @cached_property
    def canonical_url(self) -> str:
        """As written, so it may be relative or empty."""
        for link in self.tree.tags("link"):
            if (link.attrs.get("rel") or "").lower() == "canonical":
                return link.attrs.get("href") or ""
        return self.meta.get("og:url", "")

    @cached_property
    def market(self) -> Market:
        root = self.tree.root
        tags = ((root and root.attrs.get("lang")) or "", self.meta.get("og:locale", ""))
        language = tags[1] if tags[1].startswith(tags[0]) else tags[0]
        in_path = _LOCALE_IN_PATH.match(urlsplit(self.url).path)
        if in_path and in_path[1].startswith(language):
            language = in_path[1]
        return market_of((urlsplit(self.url).hostname or "").rpartition(".")[2], language[:20])

    @cached_property
    def _title_words(self) -> set[str]:
        return words(f"{self.meta.get('og:title', '')} {self.document.title or ''}")

    @cached_property
    def heading(self) -> LexborNode | None:
        """The element that names the page. Logos and dialogs are often <h1> too."""
        mains = [node for node in self.tree.tags("h1")[:_MAX_HEADINGS] if node.text().strip()]
        if len(mains) == 1 and mains[0].text() == self.document.title:
            return mains[0]
        if best := self._most_like_title(mains):
            return best
        others = self.tree.css(":is(h2, h3, [itemprop=name], [class*=product][class*=name i],"
                               " [class*=product][class*=title i])")  # fmt: skip
        least = min(3, len(self._title_words) // 3) if mains else 0
        return (
            self._most_like_title(others[:_MAX_HEADINGS], least)
            or max(mains, key=self._words_in_address, default=None)
            or self._most_like_title(self.tree.css(_ANY_TITLE)[:_MAX_TITLES], 1)
            or self._named_element()
        )

    def _words_in_address(self, node: LexborNode) -> int:
        return len(words(node.text(separator=" ")[:500]) & words(self.address))

    def _named_element(self) -> LexborNode | None:
        """The one element that is called a product's name, or else a text like the title."""
        if len(named := self.tree.css(_PRODUCT_NAME)) == 1:
            return named[0]
        layout = Layout(self.tree.body, [])
        least = max(2, len(self._title_words) // 3)
        nodes = [
            layout.element(piece)
            for piece, text in enumerate(layout.pieces)
            if 10 < len(text) < 200 and len(words(text) & self._title_words) > least
        ]
        return self._most_like_title(nodes[:_MAX_TITLES], least)

    @cached_property
    def name(self) -> str | None:
        own = self.heading and text_of(" ".join(lasting_pieces(Layout(self.heading, []).pieces)))
        name = own or text_of(self.meta.get("og:title")) or self.document.title
        return name and lasting_name(name)

    def is_about(self, name: str | None) -> bool:
        named = words(name or "")
        if _share(named, self._title_words) >= ALIKE:
            return True
        return any(
            _share(named, words(h1.text(separator=" "))) >= ALIKE for h1 in self.tree.tags("h1")[:3]
        )

    @cached_property
    def surroundings(self) -> list[LexborNode]:
        """The heading, then each element around it."""
        nodes = []
        node = self.heading or self.tree.body
        while node is not None and node.tag != "html":
            nodes.append(node)
            node = node.parent
        return nodes

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.tree.body, self.surroundings if self.heading else [], self._reach)

    @cached_property
    def places(self) -> Places:
        return Places(self.layout, self.surroundings, urlsplit(self.url).path)

    def _most_like_title(self, nodes: list[LexborNode], most: int = 0) -> LexborNode | None:
        best = None
        for node in nodes:
            named = words(node.text(separator=" ")[:500])
            shared = len(named & self._title_words)
            if shared > most and shared >= len(named) / 2 and not self._is_card_title(node, named):
                best, most = node, shared
        return best

    def _is_card_title(self, node: LexborNode, named: set[str]) -> bool:
        """One of several priced ones made alike, with a word that the page's title lacks."""
        classes = node.attrs.get("class")
        if node.tag == "h1" or not classes or named <= self._title_words:
            return False
        tags = self.tree.tags(node.tag or "")
        alike = islice((each for each in tags if each.attrs.get("class") == classes), _MAX_HEADINGS)
        return sum(map(_is_by_a_price, alike)) >= _FEWEST_CARDS


def _is_by_a_price(node: LexborNode) -> bool:
    for _ in range(_CARD_DEPTH):
        node = node.parent or node
        if len(text := node.text(separator=" ", strip=True)) > _LONGEST_CARD:
            break
        if sign_in(text):
            return True
    return False


def words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _share(named: set[str], among: set[str]) -> float:
    return len(named & among) / len(named) if named else 0
