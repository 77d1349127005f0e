"""Chooses a product's price among the candidates of every source, or none if it is unclear.

A candidate's cost is its doubt plus the cost of its qualifiers, and the least cost wins. Markup is
taken at its word unless the page shows its amount as something else, or plainly shows another.
"""

from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache
from math import inf

from crawler.extraction.products.candidates import Candidate, Qualifier, Source
from crawler.extraction.products.currencies import Market, currencies_of, rounded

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
    Q.CURRENT | Q.WITH_TAX: -0.6,
}
_HINT = 2
_UNDERCUT = 2
"""The cost of a regular price with a lower one beside it."""
_FOREIGN = 1
_SOURCE_ORDER = {source: rank / 100 for rank, source in enumerate(Source)}
_NEEDS_SHOWING = Q.AMBIGUOUS | Q.NOT_YET_VALID
_UNPAYABLE = Q.STRUCK | Q.MEMBER
"""What rules a stated amount out even where the page shows no other."""
_NO_CORRECTION = (
    Q.RANGE_START
    | Q.USED
    | Q.SUBSCRIPTION
    | Q.CONVERTED
    | Q.BEFORE_TAX
    | Q.HIDDEN
    | Q.PAYMENT_METHOD
)
_NOT_A_WHOLE_PRICE = Q.PER_MEASURE | Q.INSTALMENT | Q.DELIVERY | Q.OTHER_PRODUCT | Q.HIDDEN | Q.BULK
SURE = 3.5
"""The most doubt of a visible price that overrules markup."""
_CREDIBLE = 7
_TIE = 0.35
_BESIDE = 3
_PLAUSIBLE_RATIOS = (Decimal("0.2"), Decimal(3))


@dataclass(frozen=True, slots=True)
class Price:
    """The chosen price."""

    amount: Decimal
    currency: str | None
    source: Source
    regular: Decimal | None
    availability: str | None
    """That of the offer which states it."""
    sign: str | None


class Ranking:
    """The scorer for one page, made from the amounts that the page shows."""

    def __init__(self, shown: list[Candidate], market: Market) -> None:
        self._shown = shown
        self._market = market
        self._costs = {each.position: self._cost_in_place(each) for each in shown}

    def best_shown(self, stated: list[Candidate]) -> Candidate | None:
        """None if nothing is credible, or if two amounts are as good as each other."""
        costs = [(self._cost_given(each, stated), each) for each in self._shown]
        ranked = sorted(
            (pair for pair in costs if pair[0] < inf and pair[1].doubt <= _CREDIBLE),
            key=lambda pair: pair[0],
        )
        if not ranked:
            return None
        least, best = ranked[0]
        is_tied = any(
            cost - least < _TIE and each.amount != best.amount and each.currency == best.currency
            for cost, each in ranked
        )
        return None if is_tied else best

    def cost_of_showing(self, stated: list[Candidate]) -> float:
        """How far the page is from showing one of these amounts as its price."""
        costs = (
            _cost(each.qualifiers & ~Q.SOLD_OUT)
            + seen.doubt
            + (_CREDIBLE if Q.STRUCK in seen.qualifiers else self._costs[seen.position])
            for each in stated
            for seen in self._sightings(each)
        )
        return min(costs, default=inf)

    def choose(self, stated: list[Candidate]) -> Price | None:
        payable = [
            each
            for each in stated
            if _cost(each.qualifiers) < inf
            and (not each.qualifiers & _NEEDS_SHOWING or self._sightings(each))
        ]
        chosen = min(payable, key=self._rank, default=None)
        shown = self.best_shown(stated)
        if shown and (not chosen or self._overrules(shown, chosen)):
            # Markup that agrees with the page gives the currency and the stock.
            agreeing = (each for each in payable if _is_same(each, shown))
            chosen = min(agreeing, key=self._rank, default=None) or _with_stock(shown, chosen)
        elif chosen and self._is_unpayable(chosen):
            return None
        return self._price(chosen, stated) if chosen else None

    def _cost_in_place(self, shown: Candidate) -> float:
        """Of a visible amount's qualifiers, given the amounts beside it."""
        cost = _cost(shown.qualifiers) + _HINT * bool(shown.hints)
        if Q.REGULAR in shown.qualifiers and any(
            each.amount < shown.amount
            and each.sign == shown.sign
            and abs(each.position - shown.position) <= _BESIDE
            and _cost(each.qualifiers) <= 0.5
            and not each.hints
            for each in self._shown
        ):
            cost = max(cost, 0) + _UNDERCUT
        return cost

    def _cost_given(self, shown: Candidate, stated: list[Candidate]) -> float:
        """What the markup says of an amount holds for it on the page too."""
        cost = shown.doubt + self._costs[shown.position]
        if cost == inf:
            return cost
        same = [_cost(each.qualifiers) for each in stated if _is_same(each, shown)]
        if same:
            cost += min(min(same) - 1, 4)
        wanted = {each.currency for each in stated if each.currency} or self._market.currencies[:1]
        return cost + _FOREIGN * bool(wanted and shown.currency and shown.currency not in wanted)

    def _sightings(self, stated: Candidate) -> list[Candidate]:
        return [each for each in self._shown if _is_same(stated, each)]

    def _rank(self, stated: Candidate) -> tuple[float, Decimal, str, str]:
        """The markup's order plays no part, so that shuffled offers read the same."""
        costs = [self._costs[each.position] + each.doubt / 10 for each in self._sightings(stated)]
        on_page = min(*costs, 5, 5) if costs else 4
        cost = _cost(stated.qualifiers) + _HINT * bool(stated.hints) + on_page
        cost += _SOURCE_ORDER[stated.source] + 0.1 * (Q.REGULAR in stated.qualifiers)
        local = self._market.currencies
        cost += 0.005 * (bool(local) and stated.currency not in local)
        return cost, stated.amount, stated.currency or "", stated.availability or "~"

    def _overrules(self, shown: Candidate, stated: Candidate) -> bool:
        if _is_same(stated, shown):
            return False
        cost = self._costs[shown.position]
        sightings = self._sightings(stated)
        own = [each for each in sightings if Q.OTHER_PRODUCT not in each.qualifiers]
        if own:
            seen = min(own, key=lambda each: self._costs[each.position])
            as_stated = max(
                self._costs[seen.position],
                _cost(stated.qualifiers & ~Q.SOLD_OUT & ~Q.BEFORE_TAX & ~Q.EXPIRED),
            )
            is_near = shown.doubt <= max(SURE, min(seen.doubt + 1.5, _CREDIBLE - 1))
            if as_stated < _UNDERCUT or cost >= as_stated or not is_near:
                return False
            if (
                not seen.qualifiers & (Q.HIDDEN | Q.DELIVERY | Q.SAVING | Q.EXTRA)
                and not seen.hints
            ):
                return True
        if any(each.doubt < shown.doubt for each in sightings if each not in own):
            return False
        if (
            shown.doubt + max(cost - 2.5, 0) > SURE
            or shown.qualifiers & _NO_CORRECTION
            or shown.hints
        ):
            return False
        if not _may_be_in(shown, stated.currency):
            return True
        low, high = _PLAUSIBLE_RATIOS
        ratio = shown.amount / stated.amount
        # A "1.299" that was filled in for people, or a price in cents.
        return low <= ratio <= high or ratio in (1000, Decimal("0.01"))

    def _is_unpayable(self, stated: Candidate) -> bool:
        sightings = self._sightings(stated)
        return bool(sightings) and all(
            each.qualifiers & _UNPAYABLE and Q.HIDDEN not in each.qualifiers for each in sightings
        )

    def _price(self, chosen: Candidate, stated: list[Candidate]) -> Price:
        sightings = self._sightings(chosen)
        seen = min(
            sightings, key=lambda each: self._costs[each.position] + each.doubt, default=None
        )
        currency = chosen.currency or (seen and seen.currency) or None
        if (
            seen
            and seen.sign
            and (chosen is seen or chosen.source is Source.VISIBLE or not chosen.currency)
        ):
            named = {
                each.currency
                for each in stated
                if each.currency and _may_be_in(seen, each.currency)
            }
            currency = named.pop() if len(named) == 1 else currency
        is_exact = (
            seen is not None
            and seen.amount == chosen.amount
            and seen.amount != round(seen.amount, 2)
        )
        amount = (
            chosen.amount
            if is_exact or chosen.source is Source.VISIBLE
            else rounded(chosen.amount, currency)
        )
        return Price(
            amount=amount,
            currency=currency,
            source=chosen.source,
            regular=self._regular(amount, currency, sightings, stated),
            availability=chosen.availability,
            sign=seen.sign if seen else None,
        )

    def _regular(
        self,
        amount: Decimal,
        currency: str | None,
        sightings: list[Candidate],
        stated: list[Candidate],
    ) -> Decimal | None:
        """The nearest higher amount that is struck out, or else the markup's list price."""

        def is_regular(each: Candidate) -> bool:
            is_struck = Q.STRUCK in each.qualifiers and not each.qualifiers & _NOT_A_WHOLE_PRICE
            return is_struck and each.amount > amount and _may_be_in(each, currency)

        beside = [
            (abs(each.position - seen.position), each.amount)
            for each in filter(is_regular, self._shown)
            for seen in sightings
            if abs(each.position - seen.position) <= _BESIDE and abs(each.doubt - seen.doubt) < 3
        ]
        listed = (rounded(each.amount, currency) for each in filter(is_regular, stated))
        regular = min(beside)[1] if beside else min(listed, default=None)
        return regular if regular and regular > amount else None


@cache
def _cost(qualifiers: Qualifier) -> float:
    return sum(cost for kinds, cost in _COSTS.items() if qualifiers & kinds)


def _is_same(stated: Candidate, shown: Candidate) -> bool:
    if abs(stated.amount - shown.amount) >= 1 or not _may_be_in(shown, stated.currency):
        return False
    return shown.amount in (
        stated.amount,
        rounded(stated.amount, stated.currency or shown.currency),
    )


def _may_be_in(candidate: Candidate, currency: str | None) -> bool:
    """A sign such as $ fits any currency that writes it, wherever the page seems to be."""
    if not currency or candidate.currency == currency:
        return True
    if not candidate.sign:
        return not candidate.currency
    meant = currencies_of(candidate.sign)
    return currency in meant or not meant


def _with_stock(shown: Candidate, stated: Candidate | None) -> Candidate:
    """A stale price does not make its offer's stock false. Another kind of offer has its own."""
    is_same_offer = stated and not stated.qualifiers & (Q.USED | Q.MINIMUM_ORDER)
    return replace(shown, availability=stated.availability) if stated and is_same_offer else shown
