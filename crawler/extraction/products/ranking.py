"""Chooses a product's price among the candidates of every source, or none if it is unclear.

A visible amount ranks by its doubt plus the cost of its qualifiers. Markup is taken at its word,
unless the page shows its amount as something else or plainly shows another price.
"""

from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from math import inf

from crawler.currencies import Market, currencies_of, rounded
from crawler.extraction.products.candidates import Candidate, Qualifier, Source
from crawler.extraction.products.costs import BESIDE, SURE, SUSPECT, cost_among, cost_of

Q = Qualifier
_SOURCE_ORDER = {source: rank / 100 for rank, source in enumerate(Source)}
_NEEDS_SHOWING = Q.AMBIGUOUS | Q.NOT_YET_VALID
_UNPAYABLE = Q.STRUCK | Q.MEMBER
"""What rules a stated amount out even where the page shows no other."""
_DEMOTING = Q.STRUCK | Q.REGULAR | Q.MEMBER | Q.PER_MEASURE | Q.BEFORE_TAX | Q.USED
_COINCIDENCE = Q.HIDDEN | Q.DELIVERY | Q.SAVING | Q.EXTRA
"""Such an amount may equal a stated one by chance."""
_OFTEN_WRONG = Q.SOLD_OUT | Q.BEFORE_TAX | Q.EXPIRED
"""Markup says these of prices that the page shows as current."""
_SPECIAL_TERMS = Q.USED | Q.SUBSCRIPTION | Q.PAYMENT_METHOD
_NO_CORRECTION = _SPECIAL_TERMS | Q.RANGE_START | Q.CONVERTED | Q.BEFORE_TAX | Q.HIDDEN
_NOT_A_WHOLE_PRICE = Q.PER_MEASURE | Q.INSTALMENT | Q.DELIVERY | Q.OTHER_PRODUCT | Q.HIDDEN | Q.BULK
CREDIBLE = 7
"""The most doubt of a visible price."""
_CERTAIN = 1.2
"""The most doubt of one that overrules markup however far apart the two are."""
_UNSEEN = 4
"""The cost of a stated amount that the page does not show."""
_TIE = 0.35
_CLEAR = 2
"""The most doubt of one that overrules markup by more than a usual move."""
_USUAL_RATIOS = (Decimal("0.5"), Decimal(2))
_PLAUSIBLE_RATIOS = (Decimal("0.2"), Decimal(3))
# A "1.299" that was filled in for people, and a price in cents.
_SLIPS = (Decimal(1000), Decimal("0.01"))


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
    """The currency sign that the page shows with it."""
    piece: int | None
    """Where in its layout the page shows it as the price, if it does."""


class Ranking:
    """The scorer for one page, made from the amounts that the page shows."""

    def __init__(self, shown: list[Candidate], market: Market) -> None:
        self._shown = shown
        self._market = market
        self._costs = {each.position: cost_among(each, shown) for each in shown}

    def choose(self, stated: list[Candidate]) -> Price | None:
        """`stated` is what markup and scripts offer, in any order."""
        if self._is_undisputed(stated):
            return self._price(stated[0], stated)
        payable = [
            each
            for each in stated
            if cost_of(each) < inf
            and (not each.qualifiers & _NEEDS_SHOWING or self._sightings(each))
        ]
        # One source's plain price may be what another calls the list price, or a member's.
        demoted = {each.amount for each in stated if each.qualifiers & _DEMOTING}
        rank = partial(self._rank_stated, demoted=demoted)
        chosen = min(payable, key=rank, default=None)
        shown = self.best_shown(stated)
        if shown and (not chosen or self._overrules(shown, chosen)):
            agreeing = (each for each in payable if is_same(each, shown))
            chosen = min(agreeing, key=rank, default=None) or _for(chosen, shown)
        elif chosen and self._is_unpayable(chosen):
            return None
        return self._price(chosen, stated) if chosen else None

    def best_shown(self, stated: list[Candidate]) -> Candidate | None:
        """None if nothing is credible, or if two amounts are as good as each other."""
        credible = (each for each in self._shown if each.doubt <= CREDIBLE)
        ranked = [(self._rank_shown(each, stated), each) for each in credible]
        least, best = min(ranked, key=lambda pair: pair[0], default=(inf, None))
        if best is None or least == inf:
            return None
        rivals = (each for rank, each in ranked if rank - least < _TIE)
        is_tied = any(
            each.amount != best.amount and each.currency == best.currency for each in rivals
        )
        return None if is_tied else best

    def cost_of_showing(self, stated: list[Candidate]) -> float:
        """How far the page is from showing one of these amounts as its price, now or before."""
        costs = (
            cost_of(each, ignoring=Q.SOLD_OUT)
            + (CREDIBLE if Q.STRUCK in seen.qualifiers else self._total(seen))
            for each in stated
            for seen in self._sightings(each)
        )
        return min(costs, default=inf)

    def _is_undisputed(self, stated: list[Candidate]) -> bool:
        """One amount is stated and one is shown. They are the same, and nothing qualifies them."""
        if len(stated) != 1 or len(self._shown) != 1 or not is_same(stated[0], self._shown[0]):
            return False
        return not any(each.qualifiers or each.hints for each in (*stated, *self._shown))

    def _cost(self, shown: Candidate) -> float:
        return self._costs[shown.position]

    def _total(self, shown: Candidate) -> float:
        return shown.doubt + self._costs[shown.position]

    def _sightings(self, stated: Candidate) -> list[Candidate]:
        return [each for each in self._shown if is_same(stated, each)]

    def _rank_shown(self, shown: Candidate, stated: list[Candidate]) -> float:
        """Markup that states an amount vouches for it, or qualifies it on the page too."""
        rank = self._total(shown)
        if rank == inf:
            return rank
        if same := [cost_of(each) for each in stated if is_same(each, shown)]:
            rank += min(min(same) - 1, _UNSEEN)
        wanted = {each.currency for each in stated if each.currency} or self._market.currencies[:1]
        is_foreign = bool(wanted and shown.currency and shown.currency not in wanted)
        return rank + is_foreign

    def _rank_stated(self, stated: Candidate, demoted: set[Decimal]) -> tuple[object, ...]:
        """The markup's order plays no part, so that shuffled offers read the same."""
        seen = (self._cost(each) + each.doubt / 10 for each in self._sightings(stated))
        on_page = min(min(seen, default=_UNSEEN), _UNSEEN + 1)
        return (
            cost_of(stated) + on_page + _SOURCE_ORDER[stated.source] + (stated.amount in demoted),
            stated.currency not in self._market.currencies,
            stated.currency or "~",
            stated.amount,
            stated.availability or "~",
        )

    def _overrules(self, shown: Candidate, stated: Candidate) -> bool:
        if is_same(stated, shown):
            return False
        sightings = self._sightings(stated)
        own = [each for each in sightings if Q.OTHER_PRODUCT not in each.qualifiers]
        if seen := min(own, key=self._cost, default=None):
            fault = max(self._cost(seen), cost_of(stated, ignoring=_OFTEN_WRONG))
            is_near = shown.doubt <= max(SURE, seen.doubt + 1.5)
            if fault < SUSPECT or self._cost(shown) >= fault or not is_near:
                return False
            if not (seen.qualifiers & _COINCIDENCE or seen.hints):
                return True
        # What looks like a card, but is closer than `shown`, may be the product after all.
        if any(
            Q.OTHER_PRODUCT in each.qualifiers and each.doubt < shown.doubt for each in sightings
        ):
            return False
        if shown.doubt > SURE or shown.hints or shown.qualifiers & _NO_CORRECTION:
            return False
        if shown.doubt <= _CERTAIN:
            return True
        low, high = _PLAUSIBLE_RATIOS if shown.doubt <= _CLEAR else _USUAL_RATIOS
        ratio = shown.amount / stated.amount
        return low <= ratio <= high or ratio in _SLIPS or not _may_be_in(shown, stated.currency)

    def _is_unpayable(self, stated: Candidate) -> bool:
        sightings = self._sightings(stated)
        return bool(sightings) and all(
            each.qualifiers & _UNPAYABLE and Q.HIDDEN not in each.qualifiers for each in sightings
        )

    def _price(self, chosen: Candidate, stated: list[Candidate]) -> Price:
        sightings = self._sightings(chosen)
        seen = min(sightings, key=self._total, default=None)
        currency = chosen.currency or (seen.currency if seen else None)
        # Screws and fuel are priced in fractions of a cent, and then the page shows them.
        is_shown_so = seen is not None and seen.amount == chosen.amount
        amount = rounded(chosen.amount, currency)
        if is_shown_so and amount != chosen.amount:
            amount = chosen.amount
        return Price(
            amount=amount,
            currency=currency,
            source=chosen.source,
            regular=self._regular(amount, currency, sightings, stated),
            availability=chosen.availability,
            sign=seen.sign if seen else None,
            piece=seen.piece if seen and self._cost(seen) <= 0 else None,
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
            if abs(each.position - seen.position) <= BESIDE and abs(each.doubt - seen.doubt) < SURE
        ]
        listed = (rounded(each.amount, currency) for each in filter(is_regular, stated))
        regular = min(beside)[1] if beside else min(listed, default=None)
        return regular if regular and regular > amount else None


def is_same(stated: Candidate, shown: Candidate) -> bool:
    if abs(stated.amount - shown.amount) >= 1 or not _may_be_in(shown, stated.currency):
        return False
    currency = stated.currency or shown.currency
    return shown.amount == stated.amount or shown.amount == rounded(stated.amount, currency)


def _may_be_in(candidate: Candidate, currency: str | None) -> bool:
    """A sign such as $ fits any currency that writes it, wherever the page seems to be."""
    if not currency or candidate.currency == currency:
        return True
    if not candidate.sign:
        return not candidate.currency
    meant = currencies_of(candidate.sign)
    return currency in meant or not meant


def _for(stated: Candidate | None, shown: Candidate) -> Candidate:
    """The visible amount in a stale one's place. A used or bulk offer's stock is its own."""
    if not stated or stated.qualifiers & (Q.USED | Q.MINIMUM_ORDER):
        return shown
    return replace(shown, availability=stated.availability)
