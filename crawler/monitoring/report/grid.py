"""The report as tables of typed cells, for the CSV file and the workbook."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from enum import Enum, auto
from typing import NamedTuple

from crawler.monitoring.comparison import Comparison, Offer
from crawler.monitoring.report import wording
from crawler.monitoring.report.contents import Report, best_at_each_shop

MOST_SHOP_COLUMNS = 30

Cell = str | Decimal | datetime | None


class ColumnKind(Enum):
    """What a column holds, which decides how a workbook shows it."""

    TEXT = auto()
    PRICE = auto()
    GAP = auto()
    PERCENT = auto()
    TIME = auto()
    URL = auto()
    CARRIED = auto()
    """One of the watchlist's other columns."""
    SHOP_PRICE = auto()
    SHOP_CURRENCY = auto()
    """Of the price before it."""


class ReportColumn(NamedTuple):
    """`key` heads it in a CSV file, and `title` in a workbook."""

    key: str
    title: str
    kind: ColumnKind = ColumnKind.TEXT


class Row(NamedTuple):
    """Its cells by column, without the empty shops, and what a workbook marks."""

    cells: dict[int, Cell]
    is_dearer: bool
    offers: dict[int, Offer]
    """By the column of the price."""
    product: Comparison


@dataclass(frozen=True, slots=True)
class Grid:
    """A table whose rows are made as they are asked for."""

    columns: list[ReportColumn]
    rows: Callable[[], Iterator[Row]]
    length: int


_ANSWER = [
    ReportColumn("our_price", "Our price", ColumnKind.PRICE),
    ReportColumn("currency", "Currency"),
    ReportColumn("position", "We are"),
    ReportColumn("lowest_price", "Cheapest in stock", ColumnKind.PRICE),
    ReportColumn("lowest_domain", "Cheapest shop"),
    ReportColumn("gap", "Gap", ColumnKind.GAP),
    ReportColumn("gap_percent", "Gap %", ColumnKind.PERCENT),
]
_TARGET = ReportColumn("target_price", "Target price", ColumnKind.PRICE)
_NOTES = [
    ReportColumn("moved", "What moved"),
    ReportColumn("not_compared", "Not compared"),
    ReportColumn("lowest_url", "Cheapest offer", ColumnKind.URL),
]
_OFFER = [
    ReportColumn("domain", "Shop"),
    ReportColumn("price", "Price", ColumnKind.PRICE),
    ReportColumn("currency", "Currency"),
    ReportColumn("stock", "Stock"),
    ReportColumn("our_price", "Our price", ColumnKind.PRICE),
    ReportColumn("gap_percent", "Gap %", ColumnKind.PERCENT),
    ReportColumn("checked_at", "Read (UTC)", ColumnKind.TIME),
    ReportColumn("old_price", "Was", ColumnKind.PRICE),
    ReportColumn("moved", "What moved"),
    ReportColumn("moved_at", "Moved (UTC)", ColumnKind.TIME),
    ReportColumn("not_compared", "Not compared"),
    ReportColumn("shop_name", "Name at the shop"),
    ReportColumn("url", "URL", ColumnKind.URL),
]


def products_grid(report: Report) -> Grid:
    """A row for each product. Each shop has its columns, or with many shops, each rank has."""
    has_targets = any(product.target_price is not None for product in report.products)
    answer = [*_ANSWER, *[_TARGET] * has_targets]
    is_ranked = len(report.shops) > MOST_SHOP_COLUMNS
    most = max((len({o.listing.domain for o in p.offers}) for p in report.products), default=0)
    if is_ranked:
        ranks = range(1, min(most, MOST_SHOP_COLUMNS) + 1)
        shops = [_ranked_columns(rank) for rank in ranks]
    else:
        shops = [_shop_columns(shop, shop) for shop in report.shops]
    overflow = [ReportColumn("other_shops", "Other shops")] * (most > len(shops))
    columns = _with_carried(
        [*answer, *(column for group in shops for column in group), *overflow, *_NOTES], report
    )
    first_shop = 1 + len(report.columns) + len(answer)
    starts = [first_shop + n * len(group) for n, group in enumerate(shops)]
    start_of = dict(zip(report.shops, starts, strict=False))

    def row(product: Comparison) -> Row:
        carried = report.columns_of(product).values()
        cells = dict(enumerate([product.product, *carried, *_answer(product)[: len(answer)]]))
        best, offers = list(best_at_each_shop(product).items()), {}
        for rank, (shop, offer) in enumerate(best[: len(shops)]):
            if is_ranked:
                cells[starts[rank]] = shop
            at = starts[rank] + 1 if is_ranked else start_of[shop]
            currency = None if offer.price is None else offer.listing.currency
            cells.update(enumerate([offer.price, currency, wording.state(offer)], at))
            offers[at] = offer
        notes = _notes(product, report)
        if overflow:
            notes.insert(0, "; ".join(_in_words(offer) for _, offer in best[len(shops) :]))
        cells.update(enumerate(notes, len(columns) - len(notes)))
        return Row(cells=cells, is_dearer=product.is_dearer, offers=offers, product=product)

    return Grid(columns, lambda: map(row, report.products), len(report.products))


def offers_grid(report: Report) -> Grid:
    """A row for each listed URL."""

    def row(product: Comparison, offer: Offer) -> Row:
        listing, move = offer.listing, report.move_of(offer)
        percent = product.gap_percent_to(offer)
        was = move.old.price if move and move.old.currency == listing.currency else None
        cells: list[Cell] = [
            product.product,
            *map(listing.columns.get, report.columns),
            listing.domain,
            offer.price,
            listing.currency,
            wording.state(offer),
            # Beside the offer's currency, ours would be read as being in it.
            product.our_price if listing.currency in (product.currency, None) else None,
            percent,
            listing.checked_at,
            was,
            wording.moved(move) if move else None,
            move.new.at if move else None,
            wording.why_not_compared(offer),
            listing.name,
            listing.url,
        ]
        gap = product.gap_to(offer)
        return Row(
            cells=dict(enumerate(cells)),
            is_dearer=gap is not None and gap > 0,
            offers={2 + len(report.columns): offer},
            product=product,
        )

    return Grid(
        _with_carried(_OFFER, report),
        lambda: (row(product, offer) for product in report.products for offer in product.offers),
        sum(len(product.offers) for product in report.products),
    )


def _shop_columns(key: str, title: str) -> list[ReportColumn]:
    return [
        ReportColumn(f"{key} price", title, ColumnKind.SHOP_PRICE),
        ReportColumn(f"{key} currency", f"{title} currency", ColumnKind.SHOP_CURRENCY),
        ReportColumn(f"{key} stock", f"{title} stock"),
    ]


def _ranked_columns(rank: int) -> list[ReportColumn]:
    price, *others = _shop_columns(f"shop {rank}", f"Shop {rank}")
    name = ReportColumn(f"shop {rank}", f"Shop {rank}")
    return [name, price._replace(title=f"Shop {rank} price"), *others]


def _with_carried(own: list[ReportColumn], report: Report) -> list[ReportColumn]:
    """After the product, as in the watchlist. A heading that the report has too is set apart."""
    product = ReportColumn("product", "Product")
    taken = {name.lower() for column in (product, *own) for name in (column.key, column.title)}
    names = [f"{name} (watchlist)" if name.lower() in taken else name for name in report.columns]
    return [product, *(ReportColumn(name, name, ColumnKind.CARRIED) for name in names), *own]


def _answer(product: Comparison) -> list[Cell]:
    return [
        product.our_price,
        wording.our_currency(product),
        product.position,
        product.lowest_price,
        product.lowest.listing.domain if product.lowest else None,
        product.gap,
        product.gap_percent,
        product.target_price,
    ]


def _notes(product: Comparison, report: Report) -> list[Cell]:
    if not product.offers:
        return [None, wording.NO_URL, None]
    moves = ((offer, report.move_of(offer)) for offer in product.offers)
    left_out = (offer for offer in product.offers if offer.left_out)
    return [
        " | ".join(f"{o.listing.domain}: {wording.moved(move)}" for o, move in moves if move),
        " | ".join(f"{o.listing.domain}: {wording.why_not_compared(o)}" for o in left_out),
        product.lowest.listing.url if product.lowest else None,
    ]


def _in_words(offer: Offer) -> str:
    price = wording.money(offer.price, offer.listing.currency)
    return " ".join(filter(None, (offer.listing.domain, price, wording.state(offer))))
