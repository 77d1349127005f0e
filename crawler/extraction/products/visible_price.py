"""The price that a visitor sees by the page's heading."""

import re
from dataclasses import dataclass
from decimal import Decimal

from selectolax.lexbor import LexborNode

from crawler.extraction.products.cards import is_on_card
from crawler.extraction.products.money import currency_in, sign_in, written_amount
from crawler.extraction.products.page import PRICE_TAGS, ProductPage, label_of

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
_STRUCK_TAGS = frozenset({"del", "s", "strike"})
_UNREAD_TAGS = frozenset({"script", "style", "svg", "select", "button", "-comment"})
_FORMER = re.compile(
    r"(?<![a-z])(?:old|was|before|rrp|msrp|uvp|prev|previous|antes|alt|barre|crossed|retail)"
    r"(?:price|(?![a-z]))|price.?(?:old|was|list|standard|before|original|de\b)|strike|compare"
    r"|line-?through|(?:list|original|market|pseudo|non-sale).?price|streich|anterior|preco-?de\b"
)
_CENTS = re.compile(r"cent|decimal|fraction|pence|penny")
_ENDS_IN_WHOLE_NUMBER = re.compile(r"(?<![.,]\d)(\d)(?:\s*[.,])?(\s*[€$£]?)\s*$")
_MAX_DEPTH = 8
_MAX_LENGTH = 200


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


def is_struck(node: LexborNode) -> bool:
    return (
        node.tag in _STRUCK_TAGS
        or bool(_FORMER.search(label_of(node)))
        or "line-through" in (node.attrs.get("style") or "")
    )


def is_former(node: LexborNode) -> bool:
    parent = node.parent
    return is_struck(node) or bool(parent and parent.is_element_node and is_struck(parent))


def current_text(node: LexborNode, depth: int = _MAX_DEPTH) -> str:
    """Without what is struck out, and with raised cents joined to their amount."""
    text = ""
    for child in node.iter(include_text=True):
        if len(text) > _MAX_LENGTH:
            break
        if child.is_text_node:
            text += " ".join(f"|{child.text_content}|".split())[1:-1]
        elif depth and child.tag not in _UNREAD_TAGS and not is_struck(child):
            text = _joined(text, current_text(child, depth - 1), child)
    return " ".join(text.split())


def _joined(text: str, more: str, child: LexborNode) -> str:
    if re.fullmatch(r"[.,]?\d\d(?: ?\D{1,3})?", more) and (
        whole := _ENDS_IN_WHOLE_NUMBER.search(text)
    ):
        raised = child.tag in ("sup", "small") or _CENTS.search(label_of(child))
        if (raised or more[0] in ".," or whole[0].rstrip()[-1] in ".,") and not re.search(
            r"[.,]\d\d$", text.rstrip()
        ):
            mark = "," if "." in text[: whole.start()] else "."
            return f"{text[: whole.end(1)]}{mark}{more.lstrip('.,')}{whole[2]}"
    # Two numbers side by side must not run together.
    return (
        f"{text} | {more}" if text.rstrip()[-1:].isdigit() and more[:1].isdigit() else text + more
    )
