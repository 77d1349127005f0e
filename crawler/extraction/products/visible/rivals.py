"""What tells apart two amounts that no word or name qualifies."""

from decimal import Decimal
from itertools import pairwise

from crawler.extraction.products.candidates import Candidate, Qualifier
from crawler.extraction.products.phrases import phrases_of
from crawler.extraction.products.visible.amounts import Amount
from crawler.extraction.products.visible.layout import Layout

_ALIKE = 0.6
"""The most by which the doubts of two rivals differ."""
_DEEPEST_CUT = Decimal("0.3")
_LONGEST_LINE = 60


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
            is_small_print = layout.element(low.piece).tag in ("small", "sub", "sup")
            if not (is_small_print or differ_by_tax(low.amount, high.amount)):
                high.doubt += 1  # Not a qualifier: a guess must not overrule markup.


def differ_by_tax(low: Decimal, high: Decimal) -> bool:
    """Whether one is the other plus a whole rate of VAT, to the cent."""
    rate = round(100 * high / low)
    return 105 <= rate <= 127 and abs(low * rate - 100 * high) <= 1


def _is_sold_out(layout: Layout, amount: Amount) -> bool:
    start, end = layout.line_around(amount.start)
    line = layout.text[start:end]
    return len(line) <= _LONGEST_LINE and "OutOfStock" in phrases_of("pages", "stock").meanings(
        line
    )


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
