"""Whether a page offers something for sale."""

import re

from crawler.extraction.document import Document
from crawler.extraction.products.cards import is_of_own_product
from crawler.extraction.products.page import ProductPage, label_of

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
