"""A price event, and those that follow from an offer's earlier and present values. Pure."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Decimal
from uuid import uuid4

from crawler.config.price_rules import EventKind
from crawler.config.schema import PriceRule
from crawler.db.listings.offers import is_in_stock
from crawler.db.write.history.comparing import as_text, says_unavailable
from crawler.urls import host_and_parents, host_of, without_credentials

_TAKE_A_PERCENT = (EventKind.UNDERCUT, EventKind.PRICE_DROP, EventKind.PRICE_RISE)


@dataclass(frozen=True, slots=True, kw_only=True)
class EventOffer:
    """What an event tells of one product at one shop."""

    url: str
    domain: str
    name: str | None
    sku: str | None
    price: Decimal | None
    currency: str | None
    availability: str | None
    at: datetime
    old_price: Decimal | None = None
    """The last one before this visit, in the same currency."""
    old_low: Decimal | None = None
    product: str | None = None
    our_price: Decimal | None = None
    target_price: Decimal | None = None


@dataclass(frozen=True, slots=True)
class PriceEvent:
    """Something that has happened to an offer."""

    kind: EventKind
    offer: EventOffer
    gap: Decimal = Decimal(0)
    """In percent: how far the price has moved, or lies below ours."""
    old_gap: Decimal | None = None
    """Of an undercut that was there already. It is news only to a rule that it did not meet."""
    id: str = field(default_factory=lambda: uuid4().hex)

    def meets(self, rule: PriceRule) -> bool:
        least = rule.percent if self.kind in _TAKE_A_PERCENT else 0
        is_news = self.gap >= least and (self.old_gap is None or self.old_gap < least)
        return self.kind in rule.when and is_news and self._is_on(rule.domains)

    def _is_on(self, domains: tuple[str, ...]) -> bool:
        return not domains or any(n in domains for n in host_and_parents(host_of(self.offer.url)))

    def payload(self) -> dict[str, str | None]:
        offer = self.offer
        texts = ("product", "name", "sku", "domain", "currency", "availability")
        prices = ("price", "old_price", "our_price", "target_price", "old_low")
        return {
            "id": self.id,
            "event": self.kind.value,
            "url": without_credentials(offer.url),
            **{name: getattr(offer, name) for name in texts},
            **{name: as_text(getattr(offer, name)) for name in prices},
            "at": offer.at.isoformat(timespec="microseconds"),
        }


def changes_at_the_shop(
    offer: EventOffer, old_availability: str | None, low: Decimal | None
) -> Iterator[PriceEvent]:
    """`low` is the lowest earlier price."""
    price, old = offer.price, offer.old_price
    is_there = _is_there(offer.availability)
    if old_availability and offer.availability and is_there != _is_there(old_availability):
        yield PriceEvent(EventKind.BACK_IN_STOCK if is_there else EventKind.OUT_OF_STOCK, offer)
    if price and old and price != old:
        kind = EventKind.PRICE_DROP if price < old else EventKind.PRICE_RISE
        yield PriceEvent(kind, offer, abs(100 * (price - old) / old))
    if price and low and is_there and price < low:
        yield PriceEvent(EventKind.RECORD_LOW, replace(offer, old_low=low))


def percent_below(price: Decimal | None, limit: Decimal | None) -> Decimal | None:
    """None unless it is below."""
    return 100 * (limit - price) / limit if price and limit and price < limit else None


def _is_there(availability: str | None) -> bool:
    return is_in_stock(availability) and not says_unavailable(availability)
