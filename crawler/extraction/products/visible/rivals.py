"""What tells apart two amounts that no word or name qualifies."""

from decimal import Decimal
from itertools import pairwise

from crawler.extraction.products.candidates import Candidate, Qualifier
from crawler.extraction.products.phrases import phrases_of
from crawler.extraction.products.visible.amounts import Amount
from crawler.extraction.products.visible.layout import Layout
from crawler.extraction.products.visible.wording import qualifiers_named

_ALIKE = 0.6
"""The most by which the doubts of two rivals differ."""
_DEEPEST_CUT = Decimal("0.3")
_HIGHEST_TAX = Decimal("1.28")
_NEARBY = 60
_TAX = Qualifier.BEFORE_TAX | Qualifier.WITH_TAX


def qualify_rivals(found: list[Candidate], layout: Layout, amounts: list[Amount]) -> None:
    plain = [each for each in found if not (each.qualifiers or each.hints)]
    for one, other in pairwise(plain):
        if one.amount == other.amount or abs(one.doubt - other.doubt) > _ALIKE:
            continue
        first, second = amounts[one.position], amounts[other.position]
        low, high = sorted((one, other), key=lambda each: each.amount)
        gone = [each for each in (one, other) if _is_sold_out(layout, amounts[each.position])]
        if len(gone) == 1 and layout.line_around(first.start) != layout.line_around(second.start):
            gone[0].qualifiers |= Qualifier.SOLD_OUT
        elif low.amount >= high.amount * _DEEPEST_CUT and _are_a_pair(layout, first, second):
            around = layout.text[max(0, first.start - _NEARBY) : second.end + _NEARBY]
            may_be_tax = high.amount < low.amount * _HIGHEST_TAX and qualifiers_named(around) & _TAX
            if not may_be_tax:
                high.qualifiers |= Qualifier.REGULAR


def _is_sold_out(layout: Layout, amount: Amount) -> bool:
    start, end = layout.line_around(amount.start)
    line = layout.text[start:end]
    return len(line) <= _NEARBY and "OutOfStock" in phrases_of("pages", "stock").meanings(line)


def _are_a_pair(layout: Layout, first: Amount, second: Amount) -> bool:
    """Alone in one element and styled differently, as a reduced price and the old one are."""
    if first.sign != second.sign or second.start - first.end > 1:
        return False
    opening, middle = layout.piece_at(first.start), layout.piece_at(second.start)
    closing = layout.piece_at(second.end - 1)
    if layout.starts[opening] != first.start or layout.end_of(closing) != second.end:
        return False
    is_boxed = layout.joint(middle) > max(layout.joint(opening), layout.joint(closing + 1))
    one, other = layout.element(first.piece), layout.element(second.piece)
    return is_boxed and (one.tag, one.attrs.get("class")) != (other.tag, other.attrs.get("class"))
