"""The price that a visitor sees by the page's heading."""

import re
from dataclasses import dataclass
from decimal import Decimal

from selectolax.lexbor import LexborNode

from crawler.extraction.products.amounts import written_amount
from crawler.extraction.products.cards import is_on_card
from crawler.extraction.products.currencies import currency_in, sign_in
from crawler.extraction.products.page import ProductPage, label_of
from crawler.extraction.products.price_tags import PRICE_TAGS, current_text, is_struck

_PLAIN_TAGS = ":is(span, b, strong, p, div, td, dd, h2, h3, h4, font, li)"
_NOT_THE_PRICE = re.compile(
    r"ship(?:ping|ment)|deliver|versand|saving|(?<![a-z])save|you.?save|install?ment|parcel|cuota"
    r"|monthly|financ|per.?unit|unit.?price|price.?(?:unit|per\b|diff)|base.?unit|tier|reward|points"
    r"|percent|discount.?(?:amount|value)|warranty|subtotal|econom|ahorr|deposit"
)
_NOT_PRICE_TEXT = re.compile(
    r"\D*\b(?:save|savings?|was|rrp|msrp|uvp|statt|antes|over|shipping|delivery|list price|sparen"
    r"|ahorr\w+|[ée]conom\w+)\b|[-−]|\D*\+\s?\D{0,3}\d"
    r"|\D*[\d.,]+\s*(?:%|x\b|\W{0,3}(?:off|(?:per |a )?mo(?:nth)?)\b)",
    re.I,
)
_CURRENT = re.compile(r"special|sale|final|current|now|new|actual|our.?price|offer|promo|main|sell")
_SECOND_BEST = re.compile(r"regular|normal|(?:ex|excl|excluding|no|without).?(?:vat|tax)|netto")
_HIDDEN = re.compile(r"(?:^|\s)(?:hidden|hide|d-none)(?:\s|$)|modal|popup")
_BARE_AMOUNT = re.compile(r"(?:\D{0,20}:|\D{0,4})\s*(?!\d{7})\d[\d., –]*\D{0,6}")
_MAX_TAGS = 400
_MAX_TEXT = 60
_NEAR = 4


@dataclass(slots=True)
class ShownPrice:
    """An amount shown on the page, with its place and how doubtful it is as the price."""

    amount: Decimal
    currency: str | None
    route: list[LexborNode]
    steps: int
    doubt: float


def shown_prices(page: ProductPage) -> list[ShownPrice]:
    """The likeliest first. None is struck out or on another product's card."""
    found = _read_all(page, page.tree.css(PRICE_TAGS), labelled=True)
    if not found and page.heading:
        around = page.surroundings[: _NEAR + 1][-1]
        found = _read_all(page, around.css(_PLAIN_TAGS), labelled=False)
    return sorted(found, key=lambda shown: shown.doubt)


def struck_amounts(shown: ShownPrice) -> set[Decimal | None]:
    """The former prices beside this one."""
    holder = shown.route[:3][-1].parent if shown.route else None
    nodes = holder.css("*")[:_MAX_TAGS] if holder else []
    return {written_amount(node.text().strip()) for node in nodes if is_struck(node)}


def _read_all(page: ProductPage, nodes: list[LexborNode], *, labelled: bool) -> list[ShownPrice]:
    found = list(filter(None, (_read(page, node, labelled) for node in nodes[:_MAX_TAGS])))
    # The innermost tag says most, unless it holds only the whole part of its parent's amount.
    by_node = {shown.route[0].mem_id: shown for shown in found}
    dropped = set()
    for inner in found:
        for outer in filter(None, (by_node.get(node.mem_id) for node in inner.route[1:4])):
            is_part = inner.amount != outer.amount and inner.amount in (
                int(outer.amount),
                outer.amount % 1 * 100,
            )
            inner.currency = inner.currency or outer.currency
            dropped.add(id(inner if is_part else outer))
    return [shown for shown in found if id(shown) not in dropped]


def _read(page: ProductPage, node: LexborNode, labelled: bool) -> ShownPrice | None:
    if not labelled and len(node.text(strip=True)) > _MAX_TEXT:
        return None
    if not labelled and node.css_first("label, input"):  # an option's surcharge
        return None
    text = current_text(node)
    if not 0 < len(text) <= _MAX_TEXT or _NOT_PRICE_TEXT.match(text):
        return None
    signed = bool(sign_in(text))
    if not (signed or (labelled and _BARE_AMOUNT.fullmatch(text))):
        return None
    currency = currency_in(text, page.places)
    if not (amount := written_amount(text, currency)) or not (place := page.route_to(node)):
        return None
    steps, route = place
    label = " ".join(map(label_of, route[:3]))
    if not route or any(map(is_struck, route[:3])) or _NOT_THE_PRICE.search(label):
        return None
    if is_on_card(route):
        return None
    doubt = (
        steps
        + (not signed)
        + 0.6 * bool(_SECOND_BEST.search(label))
        - 0.5 * bool(_CURRENT.search(label))
        + 2 * any(map(_is_hidden, route))
        + 4 * any(at.tag == "a" or at.tag == "header" for at in route)
    )
    return ShownPrice(amount, currency, route, steps, doubt)


def _is_hidden(node: LexborNode) -> bool:
    style = (node.attrs.get("style") or "").replace(" ", "")
    return "hidden" in node.attrs or "display:none" in style or bool(_HIDDEN.search(label_of(node)))
