"""What each qualifier costs a candidate. The weights are set by judgement, not fitted."""

from functools import cache
from math import inf

from crawler.extraction.products.candidates import Candidate, Qualifier

Q = Qualifier
_COSTS = {
    # Never the price.
    Q.STRUCK | Q.FORMER | Q.PER_MEASURE | Q.INSTALMENT | Q.MEMBER | Q.BULK: inf,
    Q.DELIVERY | Q.SAVING | Q.EXTRA | Q.RANGE_END | Q.OTHER_PRODUCT: inf,
    # The price only where the page has no better one.
    Q.NOT_YET_VALID | Q.EXPIRED | Q.USED | Q.MINIMUM_ORDER: 5,
    Q.SUBSCRIPTION | Q.CONVERTED: 4,
    Q.BEFORE_TAX | Q.HIDDEN | Q.PAYMENT_METHOD | Q.SOLD_OUT: 3,
    Q.PER_PIECE: 2.5,
    Q.PACK: 1,
    Q.RANGE_START: 0.5,
    # Signs of the price itself.
    Q.CURRENT | Q.WITH_TAX: -0.6,
}
SUSPECT = 2
"""The cost of a hint, and of a regular price with a lower one beside it."""
SURE = 3.5
"""The most doubt of a visible amount that is plainly the page's price."""
BESIDE = 3
"""How many amounts apart two may be, and still be shown together."""
_PIECES_OF_AN_OFFER = 8
_OTHER_NAME = 0.7
"""The cost of standing under another name, which may be just the brand's."""


def cost_of(candidate: Candidate, ignoring: Qualifier = Q.NONE) -> float:
    qualifiers = candidate.qualifiers & ~ignoring if ignoring else candidate.qualifiers
    if not candidate.hints:
        return _sum(qualifiers)
    return _sum(qualifiers) + (_OTHER_NAME if candidate.hints is Q.OTHER_PRODUCT else SUSPECT)


def cost_among(shown: Candidate, others: list[Candidate]) -> float:
    """Of a visible amount, given those beside it."""
    is_undercut = Q.REGULAR in shown.qualifiers and any(
        each.amount < shown.amount
        and each.sign == shown.sign
        and abs(each.position - shown.position) <= BESIDE
        and cost_of(each, ignoring=Q.RANGE_START) <= 0
        for each in others
    )
    cost = cost_of(shown)
    if is_undercut:
        return max(cost, 0) + SUSPECT
    # "Now" sets a price apart from its neighbours, and not a later offer from the page's first.
    is_later_offer = cost < 0 and any(
        shown.piece - each.piece > _PIECES_OF_AN_OFFER
        and each.doubt <= shown.doubt
        and each.amount != shown.amount
        and not (each.qualifiers or each.hints)
        for each in others
    )
    return 0 if is_later_offer else cost


@cache
def _sum(qualifiers: Qualifier) -> float:
    return sum(cost for kinds, cost in _COSTS.items() if qualifiers & kinds)
