import re
from functools import cached_property
from urllib.parse import unquote, urlsplit

from selectolax.lexbor import LexborNode

from crawler.extraction.document import Document
from crawler.extraction.products.open_graph import meta_values
from crawler.extraction.products.values import text_of

_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
_ASIDE_TAGS = frozenset({"nav", "footer", "template", "option", "select"})
_ASIDE = re.compile(
    r"related|recomm|up-?sell|cross-?sell|similar|also-|recently|viewed|suggest|bestsell|accessories"
    r"|mini.?(?:cart|basket)|(?:header|top|block|dropdown).?cart|cart.?(?:drawer|total|block)"
    r"|layer_cart|footer|mega.?menu|navbar|breadcrumb|product.?(?:card|tile|miniature)|filter"
)
# `has-old-price` says what an element holds, not what it is.
_STATE_CLASS = re.compile(r"(?<![a-z])(?:has|with(?!out)(?!.?(?:tax|vat)))\S*")
_ANY_TITLE = ":is(h4, h5, [class*=title i], [class*=name i], [id*=title i]):not(a, a *)"
PRICE_WORDS = ("pric", "preis", "prix", "precio", "preco", "prezzo", "prijs", "pris", "cena",
               "fiyat", "pret", "cost", "money")  # fmt: skip
PRICE_TAGS = ":is({}, [id*=price i], [data-testid*=price i], [data-price])".format(
    ", ".join(f"[class*={word} i]" for word in PRICE_WORDS)
)
_MAX_TITLES = 150
_MAX_HEADINGS = 40
ALIKE = 0.6


class ProductPage:
    """A page being searched: what it is about, and how far elements are from its heading."""

    def __init__(self, document: Document, url: str) -> None:
        self.document = document
        self.tree = document.tree
        self.url = url

    @cached_property
    def meta(self) -> dict[str, str]:
        return meta_values(self.tree)

    @cached_property
    def address(self) -> str:
        parts = urlsplit(self.url)
        return unquote(f"{parts.path}?{parts.query}")

    @cached_property
    def places(self) -> tuple[str, ...]:
        """Country and language codes that may tell whose dollar or krone is meant."""
        root = self.tree.root
        language = (root and root.attrs.get("lang")) or self.meta.get("og:locale") or ""
        codes = re.split("[-_]", language.lower())[::-1]
        country = (urlsplit(self.url).hostname or "").rpartition(".")[2]
        return (country, *codes)

    @cached_property
    def _title_words(self) -> set[str]:
        return words(f"{self.meta.get('og:title', '')} {self.document.title or ''}")

    @cached_property
    def heading(self) -> LexborNode | None:
        """The element that names the page. Logos and dialogs are often <h1> too."""
        mains = [node for node in self.tree.tags("h1")[:_MAX_HEADINGS] if node.text().strip()]
        if best := self._most_like_title(mains):
            return best
        others = self.tree.css(":is(h2, h3, [itemprop=name], [class*=product][class*=name i],"
                               " [class*=product][class*=title i])")  # fmt: skip
        least = min(3, len(self._title_words) // 3) if mains else 0
        return (
            self._most_like_title(others[:_MAX_HEADINGS], least)
            or next(iter(mains), None)
            or self._most_like_title(self.tree.css(_ANY_TITLE)[:_MAX_TITLES], 1)
        )

    @cached_property
    def name(self) -> str | None:
        own = self.heading and text_of(self.heading.text(separator=" "))
        return own or text_of(self.meta.get("og:title")) or self.document.title

    def is_about(self, name: str | None) -> bool:
        named = words(name or "")
        if _share(named, self._title_words) >= ALIKE:
            return True
        return any(
            _share(named, words(h1.text(separator=" "))) >= ALIKE for h1 in self.tree.tags("h1")[:3]
        )

    def route_to(self, node: LexborNode) -> tuple[int, list[LexborNode]] | None:
        """Steps up from the heading to the element that holds both, and the way there from `node`.

        None for what is in the page's furniture or among other products.
        """
        route = []
        at: LexborNode | None = node
        while at is not None and at.mem_id not in self._steps:
            if at.tag in _ASIDE_TAGS or _ASIDE.search(label_of(at)):
                return None
            route.append(at)
            at = at.parent
        return None if at is None else (self._steps[at.mem_id], route)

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
    def _steps(self) -> dict[int, int]:
        return {node.mem_id: steps for steps, node in enumerate(self.surroundings)}

    def _most_like_title(self, nodes: list[LexborNode], most: int = 0) -> LexborNode | None:
        best = None
        for node in nodes:
            named = words(node.text(separator=" ")[:500])
            shared = len(named & self._title_words)
            if shared > most and shared >= len(named) / 2:
                best, most = node, shared
        return best


def label_of(node: LexborNode) -> str:
    """The names that the page's author gave the element."""
    attrs = node.attributes
    names = (attrs.get("class"), attrs.get("id"), attrs.get("data-testid"),
             attrs.get("data-price-type"))  # fmt: skip
    label = " ".join(filter(None, names)).lower()
    return _STATE_CLASS.sub("", label) if "has" in label or "with" in label else label


def words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _share(named: set[str], among: set[str]) -> float:
    return len(named & among) / len(named) if named else 0
