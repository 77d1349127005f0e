"""Tells a product that is named like a notice from a notice with a banner or cards."""

import re
from itertools import takewhile

from crawler.extraction.notices.amounts import LIKE_A_PRICE, PRICE
from crawler.extraction.notices.content import Content, links_in
from crawler.extraction.notices.kinds import NoticeKind
from crawler.extraction.notices.outline import Line
from crawler.extraction.notices.wording import read_data, signs_in
from crawler.extraction.products.phrases import phrases_of

_LONGEST_PRICE = 60
_SHORTEST_DESCRIPTION = 70
_MOST_SENTENCES = 3
_LONGEST_APOLOGY = 200
_ON_A_BUY_BUTTON = frozenset({"buy", "OutOfStock", "PreOrder"})


def has_own_offer(kind: NoticeKind, content: Content, *, has_product: bool) -> bool:
    """Whether a price or a buy button belongs to the page's heading.

    One link before it may be the brand's, if the product reader has found a product too.
    """
    lines = _below_headline(kind, content)
    offers = [position for position in range(len(lines)) if _is_offer(lines, position)]
    if not offers:
        return False
    between = lines[: offers[0]]
    links, headings = links_in(between), sum(line.is_heading for line in between)
    if not (links or headings):
        return True
    if any(sign.is_sure for line in between for sign in content.signs_of(kind, line)):
        return False
    if any(line.is_heading and "other_products" in _meanings("headings", line) for line in between):
        return False
    prices = sum(not lines[position].is_control for position in offers)
    is_card = headings > 1 or (links and (headings or prices > 1 or not has_product))
    return not is_card or _is_described(kind, content, lines[offers[0] :])


def goes_on_as_notice(kind: NoticeKind, content: Content) -> bool:
    """Whether more than the heading says so. A product is only named like a notice."""
    lines = (line for line in content.opening if line != content.heading and not line.is_control)
    return any(sign.is_sure for line in lines for sign in content.signs_of(kind, line))


def has_product_details(kind: NoticeKind, content: Content) -> bool:
    """Whether it has more than a sentence, a banner and cards, or content that cannot be told."""
    details = [
        line.text
        for line in content.lines
        if line.tag == "p" and not (PRICE.search(line.text) or content.signs_of(kind, line))
    ]
    is_long = len(details) > _MOST_SENTENCES or sum(map(len, details)) > _LONGEST_APOLOGY
    return is_long or not content.lines


def _below_headline(kind: NoticeKind, content: Content) -> list[Line]:
    """Where the notice comes first, the heading is that of the recommendations."""
    for position, line in enumerate(content.opening):
        if line == content.heading:
            return content.lines[position + 1 :]
        if any(sign.is_sure for sign in content.signs_of(kind, line)):
            return content.lines[position:]
    # The heading may come after a description, and so after the opening.
    tags = [line.tag for line in content.lines]
    return content.lines[tags.index("h1") + 1 :] if "h1" in tags else content.lines


def _is_offer(lines: list[Line], position: int) -> bool:
    """A buy button, or a line that is little more than a price and is no banner's."""
    line = lines[position]
    if line.tag == "buy" or len(line.text) > _LONGEST_PRICE:
        return line.tag == "buy"
    before = lines[position - 1].text[-_LONGEST_PRICE:] if position else ""
    if line.is_control:
        # A link to the shop says "Buy now" too, but follows neither a price nor the heading.
        is_pressed = line.tag == "button" or not position or bool(PRICE.search(before))
        return is_pressed and _says_buy(line)
    rest, found = PRICE.subn("", line.text)
    is_brief = found and (len(rest.split()) <= 1 or _is_called_a_price(line))
    if not (is_brief or LIKE_A_PRICE.fullmatch(line.text)):
        return False
    data = read_data("page")
    is_saving = found == 1 and re.search(data["saving"], rest)
    return not (is_saving or re.search(data["delivery"], f"{before} {line.text}"))


def _says_buy(line: Line) -> bool:
    if any(sign.kind is NoticeKind.NOT_FOUND for sign in signs_in(line.text)):
        return False  # "Continue shopping", which some languages say with "buy".
    said = _meanings("stock", line)
    return "other" not in said and not _ON_A_BUY_BUTTON.isdisjoint(said)


def _is_called_a_price(line: Line) -> bool:
    return "price" in phrases_of("qualifiers", "label_words").meanings(line.text)


def _meanings(table: str, line: Line) -> tuple[str, ...]:
    """By the product reader's phrases."""
    return phrases_of("pages", table).meanings(line.text[:_LONGEST_PRICE])


def _is_described(kind: NoticeKind, content: Content, from_offer: list[Line]) -> bool:
    """Whether a paragraph follows the first offer before another card starts."""
    section = takewhile(lambda line: line.tag != "a" or _says_buy(line), from_offer)
    return any(
        len(line.text) >= _SHORTEST_DESCRIPTION and not content.signs_of(kind, line)
        for line in section
    )
