"""Tells the page's own product, and whether it is for sale, from other products' cards."""

import re

from selectolax.lexbor import LexborNode

from crawler.extraction.document import Document
from crawler.extraction.products.money import sign_in
from crawler.extraction.products.page import PRICE_TAGS, ProductPage, label_of

_TITLE_LINK = ":is(h2, h3, h4) a[href], a[href] :is(h2, h3, h4)"
_CARD_DEPTH = 10
_LEVELS_THAT_VARY = 2
# Nearly every shop's markup has one of these in English, whatever language it shows.
_TRADE_WORDS = (b"price", b"cart", b"basket")
_MAX_MENTIONS = 30
_CONTROLS = (
    ":is(button, input[type=submit], input[type=image], input[type=button], form, [role=button],"
    " a[class], a[id], a[onclick], [class*=cart i], [class*=buy i])"
)
_BUYING = re.compile(
    r"add.{0,4}(?:cart|bag|basket|trolley)|(?:cart|basket).{0,2}add|to.?(?:cart|basket)"
    r"|(?<![a-z])buy(?!ing|er)|btn.?cart|(?:button|btn).?buy|button.cart|order now"
    r"|place.?bid|pre-?order|sold.?out"
    r"|out of stock|warenkorb|kaufen|au panier|acheter|a[lo] carr|a la cesta|comprar|acquista"
    r"|winkelwagen|bestellen|do ko[sš]|kup[iuj ]|koupit|kúpiť|ko[sš]ar|kosárba|[îi]n co[sș]|sepete"
    r"|varukorg|köp|kurv|kjøp|ostoskoriin|groz[āa]|krepšel|корзин|купит|кошик|καλάθι|カート|購入"
    r"|[购購]物[车車]|[购購][买買]|구매|장바구니|mua ngay|beli"
)
_MAX_CONTROLS = 600


def is_of_own_product(page: ProductPage, node: LexborNode) -> bool:
    """Whether the element is neither in the page's furniture nor on another product's card."""
    place = page.route_to(node)
    return place is not None and not is_on_card(place[1])


def is_on_card(route: list[LexborNode]) -> bool:
    """`route` leads from an element up to, but not into, the one that holds the heading."""
    for depth, node in enumerate(route[:_CARD_DEPTH], 1):
        if node.tag == "a" and node.css_first("img, h2, h3, h4"):
            return True
        if _has_priced_twin(route[:depth]) and node.css_first("a[href], img, h2, h3, h4"):
            return True
    return any(node.css_first(_TITLE_LINK) for node in route[:3])


def _has_priced_twin(route: list[LexborNode]) -> bool:
    """Whether a sibling of the route's last element comes from the same template."""
    *inner, node = route
    twins = [each for each in (_neighbour(node, "next"), _neighbour(node, "prev")) if each]
    twins = [twin for twin in twins if _kind(twin) == _kind(node)]
    # Next to the amount, a reduced price is marked up unlike a regular one.
    for step in reversed(inner[_LEVELS_THAT_VARY:]):
        kind = _kind(step)
        twins = [child for twin in twins for child in twin.iter() if _kind(child) == kind]
    return any(
        twin.css_first(PRICE_TAGS) or sign_in(twin.text(separator=" ", strip=True))
        for twin in twins
    )


def _kind(node: LexborNode) -> tuple[str | None, str]:
    classes = (node.attrs.get("class") or "") if node.is_element_node else ""
    return node.tag, classes.strip().partition(" ")[0].rstrip("0123456789")


def _neighbour(node: LexborNode, side: str) -> LexborNode | None:
    other: LexborNode | None = getattr(node, side)
    while other is not None and not other.is_element_node:
        other = getattr(other, side)
    return other


def may_sell(document: Document) -> bool:
    """Far cheaper than a look at the tree, and enough to clear most other pages."""
    utf16 = 0 in document.body[:12]
    markup = (document.html.encode(errors="replace") if utf16 else document.body).lower()
    return any(_is_in_code(word, markup) for word in _TRADE_WORDS)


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


def has_buy_control(page: ProductPage, steps: int) -> bool:
    """Within `steps` of the heading, and not on another product's card."""
    for node in page.surroundings[: steps + 1][-1].css(_CONTROLS)[:_MAX_CONTROLS]:
        attrs = node.attributes
        said = f"{label_of(node)} {attrs.get('action')} {attrs.get('value')} {attrs.get('name')}"
        text = node.text(separator=" ", strip=True)[:40]
        if _BUYING.search(f"{said} {text}".lower()) and is_of_own_product(page, node):
            return True
    return False
