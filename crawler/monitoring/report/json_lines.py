"""The report as JSON Lines: one object for each product."""

from datetime import datetime
from decimal import Decimal
from typing import TextIO

from crawler.cells import json_line
from crawler.db.listings.moves import Move
from crawler.monitoring.comparison import Comparison, Offer
from crawler.monitoring.report.contents import Report


def write_json_lines(out: TextIO, report: Report) -> None:
    for product in report.products:
        out.write(json_line(_product(product, report)) + "\n")


def _product(product: Comparison, report: Report) -> dict[str, object]:
    lowest, percent = product.lowest, product.gap_percent
    return {
        "product": product.product,
        "our_price": _amount(product.our_price),
        "currency": product.currency,
        "is_currency_assumed": product.is_currency_assumed,
        "target_price": _amount(product.target_price),
        "lowest_price": _amount(product.lowest_price),
        "lowest_domain": lowest and lowest.listing.domain,
        "lowest_url": lowest and lowest.listing.url,
        "gap": _amount(product.gap),
        "gap_percent": None if percent is None else float(percent),
        "position": product.position,
        "columns": report.columns_of(product),
        "offers": [_offer(offer, report.move_of(offer)) for offer in product.offers],
    }


def _offer(offer: Offer, move: Move | None) -> dict[str, object]:
    listing, no_price = offer.listing, offer.no_price
    last_price = listing.price if no_price else None
    return {
        "domain": listing.domain,
        "url": listing.url,
        "name": listing.name,
        "price": _amount(offer.price),
        "currency": listing.currency,
        "availability": offer.availability,
        "checked_at": _time(listing.checked_at),
        "visited_at": _time(listing.visited_at),
        "problem": no_price and offer.why_left_out,
        "cause": no_price and no_price.cause,
        "last_price": _amount(last_price),
        "last_price_at": None if last_price is None else _time(listing.checked_at),
        "left_out": offer.left_out,
        "moved": move and _move(move),
        "columns": listing.columns,
    }


def _move(move: Move) -> dict[str, object]:
    return {
        "at": _time(move.new.at),
        "changes": move.changes,
        "old_price": _amount(move.old.price),
        "old_currency": move.old.currency,
        "old_availability": move.old.availability,
        "new_price": _amount(move.new.price),
        "new_currency": move.new.currency,
        "new_availability": move.new.availability,
    }


def _amount(amount: Decimal | None) -> str | None:
    return None if amount is None else f"{amount:f}"


def _time(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="milliseconds") if moment else None
