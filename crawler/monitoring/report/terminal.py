"""The report as text: a row for each product, what moved, and what was not compared."""

import shutil
import sys
import textwrap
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
    """A terminal gets lines that fit it. A pipe gets one line for each row, to be searched."""
    width = shutil.get_terminal_size().columns if out.isatty() else sys.maxsize
    for line in _lines(report, width):
        out.writelines(f"{part}\n" for part in _wrapped(line, width))


def _lines(report: Report, width: int) -> Iterator[str]:
    yield from _comparison(report, width)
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
    yield from ("", f"Moved {since}" if moves else f"Nothing has moved {since}.")
    yield from _notes(moves, width)
    left_out = [
        (product.product, offer.listing.url, wording.why_not_compared(offer))
        for product, offer in offers
        if offer.left_out
    ]
    left_out += ((each.product, "-", wording.NO_URL) for each in report.products if not each.offers)
    if left_out:
        yield from ("", "Not compared")
        yield from _notes(left_out, width)
    yield from ("", " ".join(wording.summary(report)))


def _comparison(report: Report, width: int) -> Iterator[str]:
    """The table of products. If it is too wide, the shops go below their product's row, and
    then as many of the watchlist's other columns as must."""
    rows = _products(report, len(report.columns))
    lines = _table([(*row, *shops) for row, shops in zip(rows, _shops(report), strict=True)])
    if _fits(lines, width):
        yield from lines
        return
    for kept in reversed(range(len(report.columns) + 1)):
        if _fits(lines := _table(_products(report, kept)), width):
            break
    yield lines[0]
    for line, product in zip(lines[1:], report.products, strict=True):
        below = [*list(report.columns_of(product).items())[kept:], *_cells(product).items()]
        yield line
        yield from _table([(label, cell) for label, cell in below if cell], indent="  ")


def _notes(rows: Sequence[Sequence[str]], width: int) -> Iterator[str]:
    """A table whose last column goes below each row, if it is too wide."""
    if _fits(lines := _table(rows, indent="  "), width):
        yield from lines
        return
    for line, row in zip(_table([row[:-1] for row in rows], indent="  "), rows, strict=True):
        yield from (line, f"    {one_line(row[-1])}")


def _products(report: Report, columns: int) -> list[Sequence[str]]:
    """The heading and the rows, with the first `columns` of the watchlist's other columns."""
    return [
        ("Product", *report.columns[:columns], "Ours", "Cheapest", "Gap"),
        *(
            (
                product.product,
                *list(report.columns_of(product).values())[:columns],
                wording.money(product.our_price, wording.our_currency(product)) or "-",
                _cheapest(product.lowest, product) if product.lowest else "-",
                _gap(product),
            )
            for product in report.products
        ),
    ]


def _shops(report: Report) -> Iterator[Sequence[str]]:
    """The shops' part of the heading, and of each row."""
    has_columns = len(report.shops) <= _MOST_SHOP_COLUMNS
    yield report.shops if has_columns else ["Shops"]
    for cells in map(_cells, report.products):
        if has_columns:
            yield [cells.get(shop, "") for shop in report.shops]
        else:
            yield ["; ".join(map(" ".join, cells.items()))]


def _cells(product: Comparison) -> dict[str, str]:
    return {shop: _cell(offer, product) for shop, offer in best_at_each_shop(product).items()}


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


def _table(rows: Sequence[Sequence[str]], indent: str = "") -> list[str]:
    widths = [min(max(map(len, column)), _WIDEST_COLUMN) for column in zip(*rows, strict=True)]
    return [indent + one_line("  ".join(map(str.ljust, row, widths))).rstrip() for row in rows]


def _fits(lines: Sequence[str], width: int) -> bool:
    return all(len(line) <= width for line in lines)


def _wrapped(line: str, width: int) -> list[str]:
    """Broken only at spaces, so that a domain or a URL stays whole."""
    if len(line) <= width:
        return [line]
    indent = line.removesuffix(line.lstrip()) + "    "
    return textwrap.wrap(
        line, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
