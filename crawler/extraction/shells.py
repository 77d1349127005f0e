"""What a page with no price looks like, and so whether its scripts may put one in."""

import logging
import re
from enum import StrEnum, auto
from urllib.parse import urlsplit

from crawler.extraction.document import Document, collapsed
from crawler.extraction.products.markup.json_ld import json_ld_things
from crawler.extraction.products.markup.open_graph import declares_product
from crawler.extraction.products.markup.ownership import ARTICLES, LISTINGS, has_any
from crawler.extraction.products.page import ProductPage
from crawler.extraction.products.phrases import phrases_of
from crawler.extraction.products.selling import may_sell, says_no_product
from crawler.extraction.products.visible.codes import labelled_sku
from crawler.extraction.products.visible.stock import shown_stock
from crawler.extraction.reading import Reading
from crawler.urls import path_and_query

logger = logging.getLogger(__name__)

TRY_RENDERING = "if a script puts the price in, set `render: auto` for the domain"

_MOUNT = (
    "#root, #app, #__next, #__nuxt, #___gatsby, #svelte, #q-app, [id$=-root], [id$=-app],"
    " app-root, [ng-view], [ui-view], [data-reactroot], router-view, main, [role=main]"
)
_PRICE = ":is([class*=price i], [id*=price i], [itemprop=price], [data-price]):not(a *, nav *)"
_OWN_LINKS = "a[href]:not(:is(nav, header, footer, aside, [role=navigation]) *)"
_UNFILLED = re.compile(r"\{\{.*\}\}|\$\{.*\}|[^1-9]{0,30}")
_PRODUCT_PATH = re.compile(
    r"/(?:p|dp|pd|ip|itm|item|products?|produ[ck]t[eo]?|productos?|produits?|prodott[oi])/[^/]"
    r"|-p-?\d{4,}|[^/]/p/?$|[?&](?:products?_?id|pid|sku)=",
    re.I,
)
_OTHER_PATH = re.compile(
    r"^(?:/[a-z]{2}(?:[-_][a-z]{2})?)?/?(?:index\.\w+)?$"
    r"|/(?:c|cat|(?:product-)?categor\w+|kategorie|collections?|brands?|tags?|search|blogs?|news"
    r"|articles?|posts?|pages|help|faq|about[\w-]*|contact[\w-]*|account|login|cart|checkout)"
    r"(?:[/.?]|$)",
    re.I,
)
_PART = re.compile(r"[^\W_]+")
_NO_PART_OF_A_NAME = frozenset({"index", "default", "html", "htm", "php", "asp", "aspx", "jsp"})
_CONDITIONAL = (
    "[v-if], [v-else-if], [v-else], [v-show], [v-cloak], [x-show], [x-cloak],"
    " [ng-if], [ng-show], [ng-hide], [ng-cloak], [data-ng-if], [data-ng-show]"
)
_LONGEST_SHELL = 80
"""Characters outside the furniture: a heading and "Loading", but no paragraph."""
_LONGEST_SURROUNDINGS = 1500
_FEWEST_LINKS = 3
_FEWEST_CARDS = 4
_LONGEST_CONTROL = 30
_NEAR = 4


class Appearance(StrEnum):
    """What a page looks like. The values are stored."""

    PRODUCT = auto()
    SHELL = auto()
    """Next to nothing but scripts."""
    OTHER = auto()
    STATIC = auto()
    """It has no script, so a browser would show the same."""


def has_conditional_notice(document: Document, reading: Reading) -> bool:
    """Whether its notice is one branch of a template, which a script may or may not show."""
    if reading.notice is None or not document.has_scripts:
        return False
    branches = (node.text(separator=" ") for node in document.tree.css(_CONDITIONAL))
    return any(collapsed(reading.notice[1]) in collapsed(text) for text in branches)


def appearance_of(document: Document, url: str, reading: Reading) -> Appearance:
    if not document.has_scripts:
        return Appearance.STATIC
    try:
        if reading.products or _looks_like_product(ProductPage(document, url)):
            return Appearance.PRODUCT
    except OSError:
        raise  # Ours, and no sign of what the page shows.
    except Exception:  # As for its products: one odd page must not cost the crawl.
        logger.debug("Could not tell whether %s shows a product", url, exc_info=True)
    return Appearance.SHELL if _is_shell(document) else Appearance.OTHER


def appearance_of_body(body: bytes, url: str, reading: Reading) -> Appearance:
    return appearance_of(as_read(body, reading), url, reading)


def as_read(body: bytes, reading: Reading) -> Document:
    """Its document, with what the reading already knows."""
    document = Document(body, f"text/html; charset={reading.encoding}")
    document.title, document.text, document.hrefs = reading.title, reading.text, reading.hrefs
    return document


def lacks_its_price(appearance: Appearance, url: str) -> bool:
    """Every page of a scripted shop is the same shell, so there only the URL can tell."""
    is_shell = appearance is Appearance.SHELL
    return appearance is Appearance.PRODUCT or (is_shell and not _is_other_address(url))


def has_become_a_list(rendered: Document, url: str) -> bool:
    """Whether scripts have filled a page with links, as they do a category. A menu is no list."""
    links = rendered.tree.css(_OWN_LINKS)
    return len(links) >= _FEWEST_LINKS and not _PRODUCT_PATH.search(path_and_query(url))


def leads_elsewhere(page_url: str, routed_to: str) -> bool:
    """Whether a router shows another page, and has not just added a language or a slug."""
    old, new = (_PART.findall(urlsplit(url).path.lower()) for url in (page_url, routed_to))
    numbers = [each for each in old if any(map(str.isdigit, each))]
    return not set(numbers[-1:] or set(old) - _NO_PART_OF_A_NAME) <= set(new)


def _is_other_address(url: str) -> bool:
    """That of a home page, a category, an article or the like."""
    address = path_and_query(url)
    return bool(_OTHER_PATH.search(address) and not _PRODUCT_PATH.search(address))


def _is_shell(document: Document) -> bool:
    length = len(document.own_text())
    if length <= _LONGEST_SHELL and len(document.hrefs) < _FEWEST_LINKS:
        return True
    if length <= _LONGEST_SHELL and not document.has("main a, h1 ~ a, h1 ~ * a"):
        return True
    mounts = document.tree.css(_MOUNT) if length <= _LONGEST_SURROUNDINGS else []
    return any(len(node.text(strip=True)) <= _LONGEST_CONTROL for node in mounts)


def _looks_like_product(page: ProductPage) -> bool:
    if _is_other_address(page.url) and len(page.document.hrefs) >= _FEWEST_LINKS:
        return False
    if declares_product(page.meta):
        return True
    if not may_sell(page.document) or says_no_product(page):
        return False
    if has_any(json_ld_things(page.tree), ARTICLES | LISTINGS):
        return False
    stock = shown_stock(page)
    is_button_near = stock.button_steps is not None and stock.button_steps <= _NEAR
    is_at_product = _PRODUCT_PATH.search(path_and_query(page.url))
    if is_at_product and (stock.button_steps is not None or page.document.has(_PRICE)):
        return True
    if not page.heading or _lists_products(page):
        return False
    is_offered = stock.has_captioned_button or stock.messages or labelled_sku(page)
    if _has_unfilled_price(page, anywhere=bool(is_offered)):
        return True
    return is_button_near and page.meta.get("og:type") != "article"  # A review says "Buy" too.


def _has_unfilled_price(page: ProductPage, *, anywhere: bool) -> bool:
    """An element that is named for a price, and is empty or holds a placeholder."""
    around = page.surroundings[: None if anywhere else _NEAR][-1]
    slots = [node for node in around.css(_PRICE) if len(node.css(_PRICE)) <= 1]
    unfilled = [node for node in slots if _UNFILLED.fullmatch(node.text(strip=True))]
    return 0 < len(unfilled) == len(slots) < _FEWEST_CARDS


def _lists_products(page: ProductPage) -> bool:
    controls, layout = phrases_of("pages", "listing"), page.layout
    below = layout.pieces[layout.heading.stop :][:40]
    return any(controls.meanings(text) for text in below if len(text) <= _LONGEST_CONTROL)
