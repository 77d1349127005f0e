"""The phrases that the terminal, the CSV file and the workbook share."""

import re
from collections import Counter
from decimal import Decimal
from functools import lru_cache

from crawler.db.listings.causes import NoPriceCause
from crawler.db.listings.moves import Move
from crawler.monitoring.comparison import Comparison, LeftOut, Offer, Position
from crawler.monitoring.report.contents import Report
from crawler.monitoring.words import plural

NO_URL = "the watchlist has no URL for it"
_OF_CURRENCY = (LeftOut.OTHER_CURRENCY, LeftOut.NO_CURRENCY, LeftOut.OUR_CURRENCY_UNKNOWN)


def money(amount: Decimal | None, currency: str | None = None) -> str:
    if amount is None:
        return ""
    return f"{amount:f} {currency}" if currency else f"{amount:f}"


@lru_cache(maxsize=64)
def stock(availability: str | None) -> str:
    """`InStock` as `in stock`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", availability or "").lower()
    return words.replace("pre ", "pre-")


def our_currency(product: Comparison) -> str | None:
    """The watchlist's `$` stays, where the offers do not tell whose it is."""
    return product.currency or next((o.listing.our_currency for o in product.offers), None)


def state(offer: Offer) -> str:
    """Beside a shop's price: its stock, or in a word why it has no price."""
    if offer.no_price:
        cause = offer.no_price.cause
        return "no price found" if cause is NoPriceCause.UNREADABLE else f"no price: {cause.label}"
    words = [stock(offer.availability), "not compared" if offer.left_out in _OF_CURRENCY else ""]
    return ", ".join(filter(None, words))


def why_not_compared(offer: Offer) -> str:
    """Empty if it is compared."""
    why, listing = offer.why_left_out or "", offer.listing
    if offer.left_out is LeftOut.OTHER_CURRENCY:
        return f"{why} ({listing.currency})"
    if offer.no_price and listing.price is not None and listing.checked_at:
        last = money(listing.price, listing.currency)
        if offer.no_price.cause is NoPriceCause.STALE:
            return f"{why}, at {last}"
        return f"{why}; last known {last} on {listing.checked_at:%Y-%m-%d}"
    return why


def moved(move: Move) -> str:
    """Such as `29.00 -> 27.00 EUR (-6.9%)`."""
    old, new, parts = move.old, move.new, []
    if old.price is not None and new.price is not None and old.currency == new.currency:
        if old.price != new.price:
            percent = f" ({new.price / old.price - 1:+.1%})" if old.price else ""
            parts.append(f"{money(old.price)} -> {money(new.price, new.currency)}{percent}")
    elif old.price is not None or new.price is not None:
        parts.append(" -> ".join(money(x.price, x.currency) or "no price" for x in (old, new)))
    if old.availability != new.availability:
        parts.append(" -> ".join(stock(x.availability) or "stock not stated" for x in (old, new)))
    if not parts:
        return f"back where it was, after {plural(move.changes, 'change')}"
    return ", ".join(parts) + (f", in {move.changes:,} changes" if move.changes > 1 else "")


def summary(report: Report) -> list[str]:
    positions = Counter(product.position for product in report.products)
    counts = [f"{position} on {positions[position]:,}" for position in Position]
    rest = f"; {positions[None]:,} cannot be compared" if positions[None] else ""
    offers = [offer for product in report.products for offer in product.offers]
    priced = sum(offer.price is not None for offer in offers)
    return [
        f"Of {plural(len(report.products), 'product')}, we are {', '.join(counts)}{rest}.",
        f"{priced:,} of {plural(len(offers), 'listed URL has', 'listed URLs have')} a price.",
    ]
