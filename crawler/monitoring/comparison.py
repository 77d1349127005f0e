"""Compares our price for one product with its offers. Pure: the caller supplies the time."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from enum import StrEnum, auto

from crawler.db.listings.causes import NoPrice, NoPriceCause
from crawler.db.listings.offers import IN_STORE_ONLY, ON_ORDER, SOLD_OUT, OurCurrency
from crawler.db.listings.read import Listing

_HUNDREDTH = Decimal("0.01")


class LeftOut(StrEnum):
    """Why an offer cannot be the cheapest. The values are shown in JSON."""

    NO_PRICE = auto()
    OUT_OF_STOCK = auto()
    ON_ORDER = auto()
    IN_STORE_ONLY = auto()
    OTHER_CURRENCY = auto()
    NO_CURRENCY = auto()
    OUR_CURRENCY_UNKNOWN = auto()

    @property
    def label(self) -> str:
        return _LABELS.get(self) or self.value.replace("_", " ")


_LABELS = {
    LeftOut.ON_ORDER: "only on order",
    LeftOut.OTHER_CURRENCY: "in another currency",
    LeftOut.NO_CURRENCY: "the page states no currency",
    LeftOut.OUR_CURRENCY_UNKNOWN: "the shops' currencies differ, and the watchlist states none",
}
_NOT_IN_STOCK = {
    **dict.fromkeys(SOLD_OUT, LeftOut.OUT_OF_STOCK),
    **dict.fromkeys(ON_ORDER, LeftOut.ON_ORDER),
    **dict.fromkeys(IN_STORE_ONLY, LeftOut.IN_STORE_ONLY),
}


class Position(StrEnum):
    """Our price beside the cheapest offer."""

    DEARER = auto()
    LEVEL = auto()
    CHEAPER = auto()


@dataclass(slots=True)
class Offer:
    """A listing as it stands now. Its last known price stays in `listing`."""

    listing: Listing
    price: Decimal | None
    """None unless it is current."""
    availability: str | None
    """None unless it is current."""
    no_price: NoPrice | None
    left_out: LeftOut | None

    @property
    def why_left_out(self) -> str | None:
        if self.no_price:
            return self.no_price.problem or self.no_price.cause.label
        return self.left_out.label if self.left_out else None


@dataclass(slots=True)
class Comparison:
    """One product: our price, its offers in the order given, and the cheapest that counts."""

    product: str
    our_price: Decimal | None
    target_price: Decimal | None
    currency: str | None
    """Of our prices and of `lowest`."""
    is_currency_assumed: bool
    """It is the offers', since the watchlist states none."""
    offers: list[Offer]
    lowest: Offer | None

    @property
    def lowest_price(self) -> Decimal | None:
        return self.lowest.price if self.lowest else None

    @property
    def gap(self) -> Decimal | None:
        return self.gap_to(self.lowest) if self.lowest else None

    @property
    def gap_percent(self) -> Decimal | None:
        return self.gap_percent_to(self.lowest) if self.lowest else None

    @property
    def position(self) -> Position | None:
        if (gap := self.gap) is None:
            return None
        return Position.DEARER if gap > 0 else Position.CHEAPER if gap else Position.LEVEL

    @property
    def is_dearer(self) -> bool:
        return self.position is Position.DEARER

    def gap_to(self, offer: Offer) -> Decimal | None:
        """Above zero where we are dearer. Our price of 0 is a placeholder, and has none."""
        if offer.left_out or not offer.price or not self.our_price:
            return None
        return self.our_price - offer.price

    def gap_percent_to(self, offer: Offer) -> Decimal | None:
        """Of the offer's price."""
        if (gap := self.gap_to(offer)) is None or not offer.price:
            return None
        return (100 * gap / offer.price).quantize(_HUNDREDTH, ROUND_HALF_UP)


def compare(listings: Sequence[Listing], now: datetime) -> Comparison:
    """Takes all the watched listings of one product, of which there must be one."""
    ours = next((each for each in listings if each.line is not None), listings[0])
    currency = OurCurrency.of(ours.our_currency, {e.currency for e in listings if e.currency})
    offers = [_offer(each, now) for each in listings]
    for offer in offers:
        theirs = offer.listing.currency
        if offer.left_out or currency.is_that_of(theirs):
            continue
        if theirs is None:
            offer.left_out = LeftOut.NO_CURRENCY
        elif theirs in currency.candidates:
            offer.left_out = LeftOut.OUR_CURRENCY_UNKNOWN
        else:
            offer.left_out = LeftOut.OTHER_CURRENCY
    counted = (offer for offer in offers if not offer.left_out)
    return Comparison(
        product=ours.product,
        our_price=ours.our_price,
        target_price=ours.target_price,
        currency=currency.code,
        is_currency_assumed=currency.code is not None and not currency.is_stated,
        offers=offers,
        lowest=min(counted, key=lambda offer: offer.price or 0, default=None),
    )


def why_not_in_stock(availability: str | None) -> LeftOut | None:
    return _NOT_IN_STOCK.get(availability or "")


def _offer(listing: Listing, now: datetime) -> Offer:
    no_price = listing.no_price(now)
    is_current = not no_price or no_price.cause is NoPriceCause.SOLD_OUT
    return Offer(
        listing=listing,
        price=None if no_price else listing.price,
        availability=listing.availability if is_current else None,
        no_price=no_price,
        left_out=LeftOut.NO_PRICE if no_price else why_not_in_stock(listing.availability),
    )
