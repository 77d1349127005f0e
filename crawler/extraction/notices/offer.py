"""Tells a product that is named like a notice from a notice with a banner or cards."""

import re
from itertools import takewhile

from crawler.extraction.notices.content import PRICE, Content, links_in
from crawler.extraction.notices.kinds import NoticeKind
from crawler.extraction.notices.outline import Line
from crawler.extraction.notices.wording import read_data

_LONGEST_PRICE = 40
_SHORTEST_DESCRIPTION = 70
_MOST_SENTENCES = 3
_LONGEST_APOLOGY = 200


def has_own_offer(kind: NoticeKind, content: Content) -> bool:
    """Whether a price or a buy button belongs to the page's heading."""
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
    prices = sum(lines[position].tag != "buy" for position in offers)
    is_card = headings > 1 or (links and (headings or prices > 1))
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
    return content.lines


def _is_offer(lines: list[Line], position: int) -> bool:
    """A buy button, or a line that is little more than a price and is not about delivery."""
    line = lines[position]
    if line.tag == "buy" or _is_no_price(line):
        return line.tag == "buy"
    nearby = " ".join(other.text for other in lines[max(0, position - 1) : position + 1])
    return not re.search(read_data("page")["delivery"], nearby)


def _is_no_price(line: Line) -> bool:
    if line.tag == "a" or len(line.text) > _LONGEST_PRICE:
        return True
    rest, found = PRICE.subn("", line.text)
    return not found or len(rest.split()) > 1


def _is_described(kind: NoticeKind, content: Content, from_offer: list[Line]) -> bool:
    """Whether a paragraph follows the first offer before another card starts."""
    section = takewhile(lambda line: line.tag != "a", from_offer)
    return any(
        len(line.text) >= _SHORTEST_DESCRIPTION and not content.signs_of(kind, line)
        for line in section
    )
