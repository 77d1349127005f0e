"""The report as text: a row for each product, what moved, and what was not compared."""

from collections.abc import Iterator, Sequence
from typing import TextIO

from crawler.monitoring.comparison import Comparison, Offer
from crawler.monitoring.report import wording
from crawler.monitoring.report.contents import Report, best_at_each_shop
from crawler.monitoring.words import from_now, one_line

_MOST_SHOP_COLUMNS = 5
_WIDEST_COLUMN = 48
"""A longer cell pushes the rest of its own line along, and widens no other."""


def write_text(out: TextIO, report: Report) -> None:
    out.writelines(f"{line}\n" for line in _lines(report))


def _lines(report: Report) -> Iterator[str]:
    yield from _table(_products(report))
    offers = [(product, offer) for product in report.products for offer in product.offers]
    since = f"since {report.since:%Y-%m-%d %H:%M} UTC"
    moves = [
        (
            product.product,
            offer.listing.domain,
            from_now(move.new.at, report.now),
            wording.moved(move),
        )
        for product, offer in offers
        if (move := report.move_of(offer))
    ]
    yield f"\nMoved {since}" if moves else f"\nNothing has moved {since}."
    yield from _table(moves, indent="  ")
    left_out = [
        (product.product, offer.listing.url, wording.why_not_compared(offer))
        for product, offer in offers
        if offer.left_out
    ]
    left_out += ((each.product, "-", wording.NO_URL) for each in report.products if not each.offers)
    if left_out:
        yield "\nNot compared"
        yield from _table(left_out, indent="  ")
    yield "\n" + " ".join(wording.summary(report))


def _products(report: Report) -> list[Sequence[str]]:
    has_columns = len(report.shops) <= _MOST_SHOP_COLUMNS
    shops = report.shops if has_columns else ["Shops"]
    rows: list[Sequence[str]] = [("Product", *report.columns, "Ours", "Cheapest", "Gap", *shops)]
    for product in report.products:
        cells = {shop: _cell(offer, product) for shop, offer in best_at_each_shop(product).items()}
        if not has_columns:
            cells = {"Shops": "; ".join(map(" ".join, cells.items()))}
        lowest = product.lowest
        rows.append(
            (
                product.product,
                *report.columns_of(product).values(),
                wording.money(product.our_price, wording.our_currency(product)) or "-",
                _cheapest(lowest, product) if lowest else "-",
                _gap(product),
                *(cells.get(shop, "") for shop in shops),
            )
        )
    return rows


def _cheapest(lowest: Offer, product: Comparison) -> str:
    currency = product.currency if product.our_price is None else None
    return f"{wording.money(lowest.price, currency)} {lowest.listing.domain}"


def _gap(product: Comparison) -> str:
    if not product.gap:
        return product.position or "-"
    mark = " DEARER" if product.is_dearer else ""
    return f"{product.gap:+f} ({product.gap_percent:+.1f}%){mark}"


def _cell(offer: Offer, product: Comparison) -> str:
    currency = offer.listing.currency
    price = wording.money(offer.price, None if currency == product.currency else currency)
    return f"{price} {wording.state(offer)}".strip()


def _table(rows: Sequence[Sequence[str]], indent: str = "") -> Iterator[str]:
    widths = [min(max(map(len, column)), _WIDEST_COLUMN) for column in zip(*rows, strict=True)]
    for row in rows:
        yield indent + one_line("  ".join(map(str.ljust, row, widths))).rstrip()
