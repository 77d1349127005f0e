"""The price events of listed URLs.

An undercut is news if the offer did not undercut us when it was last judged. The shop's side of
that is in `listing_prices`, which a failed visit leaves alone. Our side is the listing's row,
unless `judged_terms` holds older values.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple, Self

from sqlalchemy import Connection, Engine, bindparam, exists, select, update
from sqlalchemy.orm import aliased

from crawler.config.price_rules import EventKind
from crawler.config.schema import PriceRule
from crawler.db.events.event import EventOffer, PriceEvent, changes_at_the_shop, percent_below
from crawler.db.events.queue import queue
from crawler.db.listings.causes import NoPriceCause
from crawler.db.listings.offers import OurCurrency, is_in_stock
from crawler.db.listings.read import LISTINGS, SELECT_LISTINGS, Listing
from crawler.db.models import ListingPriceRow, ListingRow
from crawler.db.sql.bulk_update import update_rows
from crawler.db.sql.columns import utc, utc_now
from crawler.db.sql.statements import chunks
from crawler.db.sql.transactions import read_rows, writing
from crawler.db.write.history.comparing import as_text
from crawler.db.write.history.listing import Step

_PER_TRANSACTION = 500
_IS_POSTPONED = ListingRow.judged_terms.is_not(None)


class _Terms(NamedTuple):
    """Our side of a comparison."""

    our_price: Decimal | None = None
    target_price: Decimal | None = None
    our_currency: str | None = None

    @classmethod
    def of(cls, listing: Listing) -> Self:
        return cls(listing.our_price, listing.target_price, listing.our_currency)

    @classmethod
    def stored_as(cls, texts: Mapping[str, Any]) -> Self:
        ours, target = (texts.get(name) and Decimal(texts[name]) for name in cls._fields[:2])
        return cls(ours, target, texts.get("our_currency"))


class _Seen(NamedTuple):
    """The shop's side, at one time."""

    price: Decimal | None
    currency: str | None
    availability: str | None

    @classmethod
    def of(cls, listing: Listing) -> Self:
        return cls(listing.price, listing.currency, listing.availability)


def note_new_terms(
    connection: Connection,
    stored: Sequence[Mapping[str, Any]],
    changes: Mapping[int, Mapping[str, Any]],
) -> None:
    """The watchlist has changed our side of these rows. Of several edits, the first counts."""
    rows = [
        {"key": old["id"], "terms": {name: as_text(old[name]) for name in _Terms._fields}}
        for old in stored
        if old["id"] in changes and not changes[old["id"]].keys().isdisjoint(_Terms._fields)
    ]
    if rows:
        chosen = update(LISTINGS).where(LISTINGS.c.id == bindparam("key"), ~_IS_POSTPONED)
        connection.execute(chosen.values(judged_terms=bindparam("terms")), rows)


def judge_postponed(engine: Engine, rules: Sequence[PriceRule], visited_since: float = 0) -> None:
    """Those whose price is current and which await no visit: else that visit judges them."""
    other = aliased(ListingRow)
    awaits_others = ListingRow.our_currency.is_(None) & exists().where(
        other.product == ListingRow.product, other.is_watched, other.cause == NoPriceCause.UNVISITED
    )
    # No condition that an index begins with, or SQLite would take that one and read every row.
    is_due = (
        _IS_POSTPONED
        & ListingRow.cause.is_(None)
        & ListingRow.claimed_at.is_(None)
        & (ListingRow.stale_at > utc_now())
        & (ListingRow.checked_at >= utc(visited_since))
        & ~awaits_others
    )
    due = read_rows(engine, select(ListingRow.id, ListingRow.is_watched).where(is_due))
    for ids in chunks(sorted(row.id for row in due if row.is_watched), _PER_TRANSACTION):
        locked = SELECT_LISTINGS.where(ListingRow.id.in_(ids), is_due).order_by(ListingRow.id)
        with writing(engine) as connection:
            rows = connection.execute(locked.with_for_update(skip_locked=True, of=LISTINGS))
            steps = [Step(each, each) for each in (Listing(*row) for row in rows)]
            queue(connection, rules, events_of_listings(connection, steps))


def events_of_listings(connection: Connection, steps: Sequence[Step]) -> list[PriceEvent]:
    """The steps have been stored, and their rows are locked."""
    now = utc_now()
    steps = [step for step in steps if _has_current_offer(step, now)]
    postponed = _postponed(connection, [step.after.id for step in steps])
    steps = [s for s in steps if s.after.id in postponed or _Seen.of(s.before) != _Seen.of(s.after)]
    histories, siblings = _histories(connection, steps), _siblings(connection, steps)
    events: list[PriceEvent] = []
    marks: dict[int, Mapping[str, Any] | None] = {}
    for step in steps:
        key, others = step.after.id, siblings[step.after.product]
        case = _Case(step, histories[key], others.currencies, postponed.get(key), now)
        events += case.changes()
        if others.has_unvisited and case.may_wait_for_currency:
            marks[key] = {} if case.is_first_sight else postponed[key]
        else:
            marks[key] = None
            events += case.new_states()
    changed = ((k, {"judged_terms": mark}) for k, mark in marks.items() if mark != postponed.get(k))
    update_rows(connection, LISTINGS, "id", changed)
    return events


def _has_current_offer(step: Step, now: datetime) -> bool:
    after = step.after
    is_read = after.is_watched and after.cause in (None, NoPriceCause.SOLD_OUT)
    return is_read and (after.checked_at != step.before.checked_at or not after.no_price(now))


class _Case:
    """One listing with a current offer, and all that it is compared with."""

    def __init__(
        self,
        step: Step,
        history: list[_Seen],
        currencies: set[str],
        judged_terms: Mapping[str, Any] | None,
        now: datetime,
    ) -> None:
        self._step, self._history, self._currencies = step, history, currencies
        self._judged_terms = judged_terms
        after = step.after
        # A price that could not be read ends nothing, unlike one that has gone with the stock.
        self._alike = [
            each
            for each in history
            if (each.price and each.currency == after.currency)
            or not (each.price or is_in_stock(each.availability))
        ]
        self.is_first_sight = not self._alike or judged_terms == {}
        self._is_visit = step.before != after
        prices = [each.price for each in self._alike if each.price]
        is_new_terms = bool(judged_terms) and not self._is_visit
        self._offer = EventOffer(
            url=after.url,
            domain=after.domain,
            product=after.product,
            name=after.name,
            sku=after.sku,
            price=after.price,
            old_price=prices[-1] if prices and (self._is_visit or is_new_terms) else None,
            our_price=after.our_price,
            target_price=after.target_price,
            currency=after.currency,
            availability=after.availability,
            at=now if is_new_terms else after.checked_at or now,
        )

    @property
    def may_wait_for_currency(self) -> bool:
        """Until the product's other shops have said theirs, or this one's second visit."""
        is_assumed = not OurCurrency.of(self._step.after.our_currency, self._currencies).is_stated
        return is_assumed and (self._step.before.checked_at is None or not self._is_visit)

    def changes(self) -> Iterator[PriceEvent]:
        if not self._step.is_shops_doing:
            return
        stock = [each.availability for each in self._history if each.availability]
        buyable = (e.price for e in self._alike if e.price and is_in_stock(e.availability))
        for event in changes_at_the_shop(
            self._offer, stock[-1] if stock else None, min(buyable, default=None)
        ):
            is_of_stock = event.kind in (EventKind.BACK_IN_STOCK, EventKind.OUT_OF_STOCK)
            if is_of_stock or not self._is_new_currency:
                yield event

    def new_states(self) -> Iterator[PriceEvent]:
        seen, terms = _Seen.of(self._step.after), _Terms.of(self._step.after)
        price = self._comparable(seen, terms)
        is_stated = OurCurrency.of(terms.our_currency, self._currencies).is_stated
        if self._is_new_currency and not (self._alike or is_stated):
            return  # Our currency is taken from this very page.
        old_terms = terms if self._judged_terms is None else _Terms.stored_as(self._judged_terms)
        old_price = None
        if not self.is_first_sight:
            # What our reading has changed is taken to have been so all along.
            was = self._alike[-1] if self._step.is_shops_doing else seen
            old_price = self._comparable(was, old_terms)
        if gap := percent_below(price, terms.our_price):
            old_gap = percent_below(old_price, old_terms.our_price)
            yield PriceEvent(EventKind.UNDERCUT, self._offer, gap, old_gap)
        was_below = percent_below(old_price, old_terms.target_price)
        if percent_below(price, terms.target_price) and not was_below:
            yield PriceEvent(EventKind.BELOW_TARGET, self._offer)

    @property
    def _is_new_currency(self) -> bool:
        return self._step.before.currency not in (None, self._step.after.currency)

    def _comparable(self, seen: _Seen, terms: _Terms) -> Decimal | None:
        is_ours = OurCurrency.of(terms.our_currency, self._currencies).is_that_of(seen.currency)
        return seen.price if is_ours and is_in_stock(seen.availability) else None


@dataclass(slots=True)
class _Siblings:
    """What the watched listings of one product say together."""

    currencies: set[str]
    has_unvisited: bool = False


def _siblings(connection: Connection, steps: Sequence[Step]) -> dict[str, _Siblings]:
    found = {step.after.product: _Siblings(set()) for step in steps}
    query = select(ListingRow.product, ListingRow.is_watched, ListingRow.currency, ListingRow.cause)
    for products in chunks([*found]):
        for row in connection.execute(query.where(ListingRow.product.in_(products))):
            if row.is_watched:
                found[row.product].currencies.update(filter(None, [row.currency]))
                found[row.product].has_unvisited |= row.cause == NoPriceCause.UNVISITED
    return found


def _postponed(connection: Connection, ids: Sequence[int]) -> dict[int, Mapping[str, Any]]:
    query = select(ListingRow.id, ListingRow.judged_terms).where(_IS_POSTPONED)
    return {
        key: terms or {}
        for some in chunks(ids)
        for key, terms in connection.execute(query.where(ListingRow.id.in_(some)))
    }


def _histories(connection: Connection, steps: Sequence[Step]) -> dict[int, list[_Seen]]:
    """What each offer was before its step, oldest first, since its reading was last corrected."""
    row, afters = ListingPriceRow, {step.after.id: step.after for step in steps}
    query = select(row.listing_id, row.at, row.price, row.currency, row.availability, row.is_change)
    found: defaultdict[int, list[_Seen]] = defaultdict(list)
    for ids in chunks([*afters]):
        for key, at, price, currency, availability, is_change in connection.execute(
            query.where(row.listing_id.in_(ids)).order_by(row.listing_id, row.at)
        ):
            if at != afters[key].checked_at:
                if found[key] and not is_change and found[key][-1].price not in (None, price):
                    found[key].clear()
                found[key].append(_Seen(price, currency, availability))
    for step in steps:
        if step.before.checked_at == step.after.checked_at:  # The step has written over that row.
            found[step.after.id].append(_Seen.of(step.before))
    return found
