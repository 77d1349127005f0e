"""Whether a page without product markup sells a product of its own."""

from urllib.parse import urlsplit

from crawler.extraction.document import Document
from crawler.extraction.products.candidates import Candidate, Qualifier
from crawler.extraction.products.costs import SURE
from crawler.extraction.products.markup.open_graph import declares_product
from crawler.extraction.products.markup.ownership import ARTICLES, LISTINGS, has_any
from crawler.extraction.products.page import ProductPage
from crawler.extraction.products.phrases import phrases_of
from crawler.extraction.products.values import Thing
from crawler.extraction.products.visible.codes import labelled_sku
from crawler.extraction.products.visible.stock import ShownStock

# Nearly every shop's markup has one of these in English, whatever language it shows.
_TRADE_WORDS = (b"price", b"cart", b"basket")
_SIGNS = (*"€£₽₺₴₹₩円원", "zł", "Kč", "SKU")
_MAX_MENTIONS = 30
_NEAR = 3
_BEYOND_DOUBT = 1.2
_CERTAIN = 2.5
_CREDIBLE = 6
_LONGEST_CONTROL = 30
_PIECES_TO_A_DESCRIPTION = 6
_SHORTEST_DESCRIPTION = 70
_OF_A_PRICE = Qualifier.CURRENT | Qualifier.REGULAR | Qualifier.RANGE_START
_PAIRED = Qualifier.STRUCK | Qualifier.REGULAR | Qualifier.BEFORE_TAX | Qualifier.WITH_TAX
_NOT_OWN = Qualifier.OTHER_PRODUCT | Qualifier.DELIVERY | Qualifier.SAVING | Qualifier.EXTRA


def may_sell(document: Document) -> bool:
    """Far cheaper than a look at the tree, and enough to clear most other pages."""
    if any(sign in document.text for sign in _SIGNS):
        return True
    utf16 = 0 in document.body[:12]
    markup = (document.html.encode(errors="replace") if utf16 else document.body).lower()
    return any(_is_in_code(word, markup) for word in _TRADE_WORDS) or _has_buy_button(document)


def _has_buy_button(document: Document) -> bool:
    find = phrases_of("pages", "stock").meanings
    buttons = (*document.tree.tags("button"), *document.tree.tags("input"))[:_MAX_MENTIONS]
    captions = (node.text(strip=True) or node.attrs.get("value") or "" for node in buttons)
    return any({"buy", "OutOfStock"} & set(find(text[:_LONGEST_CONTROL])) for text in captions)


def _is_in_code(word: bytes, markup: bytes) -> bool:
    """In a tag or a script, and not just in prose."""
    at = 0
    for _ in range(_MAX_MENTIONS):
        if (at := markup.find(word, at + 1)) < 0:
            return False
        opened = markup.rfind(b"<", 0, at)
        if opened > markup.rfind(b">", 0, at) or markup.startswith(b"<script", opened):
            return True
    return True


def says_no_product(page: ProductPage) -> bool:
    """Whether the heading is that of a missing page, a search, a cart or the delivery terms."""
    name = (page.name or "")[:100]
    if phrases_of("pages", "whole").covering(name) == ["no_product"]:
        return True
    return name == "404" or "no_product" in phrases_of("pages", "headings").meanings(name)


def is_plainly_offered(page: ProductPage, shown: list[Candidate], stock: ShownStock) -> bool:
    """So plainly that it outweighs its heading: a "404 Not Found" T-shirt."""
    own = (each for each in shown if not each.qualifiers & ~_OF_A_PRICE)
    price = next((each for each in own if each.doubt < _BEYOND_DOUBT), None)
    if not (price and stock.has_captioned_button):
        return False
    below = page.layout.pieces[price.piece :][:_PIECES_TO_A_DESCRIPTION]
    is_described = any(len(text) >= _SHORTEST_DESCRIPTION for text in below)
    return bool(is_described or stock.messages or stock.remarks or labelled_sku(page))


def sells(
    page: ProductPage, things: list[Thing], shown: list[Candidate], stock: ShownStock
) -> bool:
    """It takes a price of its own with a way to buy, a stock message or a code beside it.

    `things` is all of the page's JSON-LD.
    """
    own = [each for each in shown if not each.qualifiers & _NOT_OWN]
    best = min(own, key=lambda each: each.doubt, default=None)
    near = [each for each in own if each.doubt <= _CERTAIN]
    # Only a shop sets a price beside its old one, or beside itself without tax.
    is_paired = len({each.amount for each in near}) > 1 and any(
        each.qualifiers & _PAIRED for each in near
    )
    is_button_near = stock.button_steps is not None and stock.button_steps <= _NEAR
    is_declared = declares_product(page.meta)
    if not best:
        is_stocked = stock.messages or (stock.remarks and labelled_sku(page))
        return is_declared or is_button_near or bool(is_stocked)
    if is_declared:
        return not _is_listing(page, shown, best, stock)
    if not page.heading or best.doubt > _CREDIBLE or _is_listing(page, shown, best, stock):
        return False
    if has_any(things, ARTICLES | LISTINGS) or _is_home(page):
        return best.doubt <= _CERTAIN and is_button_near
    if page.meta.get("og:type") == "article":  # WordPress calls its shops' pages that too.
        is_offered = stock.has_captioned_button or bool(stock.messages) or is_paired
        return best.doubt <= SURE and (is_offered or (is_button_near and best.doubt <= _CERTAIN))
    is_plain = not best.qualifiers & ~_OF_A_PRICE
    if stock.button_steps is not None or is_paired or (best.doubt < _BEYOND_DOUBT and is_plain):
        return True
    return best.doubt <= SURE and bool(stock.messages or stock.remarks or labelled_sku(page))


def _is_home(page: ProductPage) -> bool:
    return urlsplit(page.url).path in ("", "/") and len(page.layout.pieces) > 100


def _is_listing(
    page: ProductPage, shown: list[Candidate], best: Candidate, stock: ShownStock
) -> bool:
    """Cards, or a way to sort them, come between the heading and the likeliest price."""
    cards = [each for each in shown if Qualifier.OTHER_PRODUCT in each.qualifiers]
    is_plainly_sold = best.doubt <= SURE and stock.has_captioned_button
    if sum(each.doubt < best.doubt for each in cards) >= 2 and not is_plainly_sold:
        return True
    layout = page.layout
    controls = phrases_of("pages", "listing")
    between = layout.pieces[layout.heading.stop : best.piece][:200]
    return any(controls.meanings(text) for text in between if len(text) <= _LONGEST_CONTROL)
