"""The report as an .xlsx workbook: Products, Offers, and a sheet that says how to read them."""

import re
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from decimal import Decimal
from functools import cache
from itertools import islice
from typing import BinaryIO

from crawler.config.watchlist.headings import Role, role_of
from crawler.monitoring.report import wording
from crawler.monitoring.report.contents import Report
from crawler.monitoring.report.grid import Cell, ColumnKind, Grid, Row, offers_grid, products_grid
from crawler.monitoring.report.xlsx import (
    LONGEST_LINK,
    MOST_LINKS,
    Cells,
    Font,
    Style,
    UrlCell,
    XlsxFile,
)

_ROWS_FOR_WIDTHS = 500
_WIDEST = 72
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,6})(?:[.,](\d\d?))?", re.A)
_LINKABLE = re.compile(r"https?://[!#-;=?-\[\]_a-z~]+", re.I | re.A)
_FORMATS = {
    ColumnKind.TIME: "yyyy\\-mm\\-dd\\ hh:mm",
    ColumnKind.PERCENT: "\\+0.0%;\\-0.0%;0.0%",
}
_AMOUNTS = (ColumnKind.PRICE, ColumnKind.SHOP_PRICE, ColumnKind.GAP)
_PLAIN = Font()
_BOLD = Font(is_bold=True)
_ALARM = Font("9C0006", is_bold=True)
_LEFT_OUT = Font("666666", is_italic=True)
_LINK = Font("0B57D0", is_underlined=True)
_HEADER = Style("@", Font("FFFFFF", is_bold=True), "1F3A5F")
_DEARER_FILL = "FDE4E4"
_LEFT, _RIGHT = 'horizontal="left" indent="1"', 'horizontal="right"'
_KEY = (
    ("We are", "Our price beside the cheapest in stock. Rows where we are dearer are red."),
    ("Cheapest in stock", "The lowest current price in our currency. It is bold among the shops."),
    ("Gap", "Our price less the cheapest, and that as a share of the cheapest."),
    ("Grey prices", "Not compared: out of stock, only on order, or not in our currency."),
    ("No stock shown", "The page states none. The offer counts as in stock."),
    ("No price shown", "The last visit gave none, or it is stale. 'Not compared' says why."),
)


def write_workbook(out: BinaryIO, report: Report) -> None:
    with closing(XlsxFile(out)) as file:
        for name, grid in (("Products", products_grid(report)), ("Offers", offers_grid(report))):
            table = _Table(grid, file)
            file.add_sheet(
                name, table.rows(), widths=table.widths(), length=1 + grid.length, is_table=True
            )
        about = list(_about(report, file))
        file.add_sheet("About", about, widths=[20, 90], length=len(about), is_table=False)


class _Table:
    """A grid with its looks."""

    def __init__(self, grid: Grid, file: XlsxFile) -> None:
        self._grid, self._file = grid, file
        self._kinds = [column.kind for column in grid.columns]
        # A shop's currency is shown in its price's format, where it is not ours.
        shown = [n for n, kind in enumerate(self._kinds) if kind is not ColumnKind.SHOP_CURRENCY]
        self._places = {column: place for place, column in enumerate(shown)}
        self._sample = list(islice(grid.rows(), _ROWS_FOR_WIDTHS))
        self._numeric = set(filter(self._holds_numbers, shown))
        self._alarms = {n for n in shown if grid.columns[n].key in ("position", "gap_percent")}
        self._last_marked = max(self._alarms)
        self._style = cache(self._new_style)
        self._links = 0

    def widths(self) -> list[float]:
        return list(map(self._width, self._places))

    def rows(self) -> Iterator[Cells]:
        columns, places = self._grid.columns, self._places.items()
        yield [(place, columns[n].title, self._heading_style(n)) for n, place in places]
        yield from map(self._cells, self._grid.rows())

    def _holds_numbers(self, column: int) -> bool:
        """Whether a carried column is one of amounts, such as a cost, and not of codes."""
        claim = role_of(self._grid.columns[column].key.removesuffix(" (watchlist)"))
        is_code = claim is not None and claim.role in (Role.PRODUCT, Role.GTIN)
        cells = (cell for row in self._sample if (cell := row.cells.get(column)))
        is_carried = self._kinds[column] is ColumnKind.CARRIED
        return is_carried and not is_code and all(_PLAIN_NUMBER.fullmatch(str(x)) for x in cells)

    def _is_right_aligned(self, column: int) -> bool:
        return self._kinds[column] in (*_AMOUNTS, *_FORMATS) or column in self._numeric

    def _width(self, column: int) -> float:
        """Of its longest cell, or of its heading on two lines, with room for the filter."""
        title = self._grid.columns[column].title
        heading = max(len(title) / 2 + 2, *map(len, title.split())) + 5
        cells = (_length(row.cells.get(column)) for row in self._sample)
        sign = 4 if self._kinds[column] is ColumnKind.SHOP_PRICE else 0
        return min(max(heading, max(cells, default=0) + sign + 3), _WIDEST)

    def _heading_style(self, column: int) -> int:
        side = _RIGHT if self._is_right_aligned(column) else _LEFT
        return self._file.style(_HEADER._replace(alignment=f'{side} vertical="top" wrapText="1"'))

    def _cells(self, row: Row) -> Cells:
        places, style = self._places, self._style
        last_marked = self._last_marked if row.is_dearer else -1
        cells: Cells = []
        for column, cell in sorted(row.cells.items()):
            if (place := places.get(column)) is None:
                continue
            is_marked = column <= last_marked
            if isinstance(cell, Decimal):
                cells.append((place, *self._amount(cell, column, row, is_marked)))
            elif not cell:
                if is_marked:
                    cells.append((place, None, style(column, is_marked)))
            elif self._kinds[column] is ColumnKind.URL and self._may_link(str(cell)):
                cells.append((place, UrlCell(cell), style(column, is_marked, _LINK)))
            elif column in self._numeric and (number := _PLAIN_NUMBER.fullmatch(str(cell))):
                form = style(column, is_marked, _PLAIN, 2 if number[1] else 0)
                cells.append((place, Decimal(number[0].replace(",", ".")), form))
            else:
                cells.append((place, cell, style(column, is_marked)))
        return cells

    def _may_link(self, url: str) -> bool:
        """Excel calls a workbook damaged if it cannot parse a link."""
        if self._links == MOST_LINKS or len(url) > LONGEST_LINK or not _LINKABLE.fullmatch(url):
            return False
        self._links += 1
        return True

    def _amount(
        self, amount: Decimal, column: int, row: Row, is_marked: bool
    ) -> tuple[Decimal, int]:
        kind = self._kinds[column]
        if kind is ColumnKind.PERCENT:
            return amount.scaleb(-2), self._style(column, is_marked)
        font, currency = _PLAIN, None
        if offer := row.offers.get(column):
            font = _LEFT_OUT if offer.left_out else _BOLD if offer is row.product.lowest else _PLAIN
            if kind is ColumnKind.SHOP_PRICE and offer.listing.currency != row.product.currency:
                currency = offer.listing.currency
        decimals = max(2, len(str(amount).partition(".")[2]))
        return amount, self._style(column, is_marked, font, decimals, currency)

    def _new_style(
        self,
        column: int,
        is_marked: bool,
        font: Font = _PLAIN,
        decimals: int | None = None,
        currency: str | None = None,
    ) -> int:
        kind = self._kinds[column]
        form = _FORMATS.get(kind, "@")
        if decimals is not None:
            form = ("#,##0" if kind in _AMOUNTS else "0") + f".{'0' * decimals}".rstrip(".")
            if kind is ColumnKind.GAP:
                form = f"\\+{form};\\-{form};{form}"
            if currency and currency.isalpha():
                form += f'\\ "{currency[:3]}"'
        style = Style(
            number_format=form,
            font=_ALARM if is_marked and column in self._alarms else font,
            fill=_DEARER_FILL if is_marked else None,
            alignment=_RIGHT if self._is_right_aligned(column) else _LEFT,
        )
        return self._file.style(style)


def _length(cell: Cell) -> int:
    return len("2030-01-31 12:00") if isinstance(cell, datetime) else len(str(cell or ""))


def _about(report: Report, file: XlsxFile) -> Iterator[Cells]:
    bold = file.style(Style(font=_BOLD))
    time = file.style(Style(f'{_FORMATS[ColumnKind.TIME]}\\ "UTC"', alignment='horizontal="left"'))
    rows: list[tuple[str, Cell]] = [
        ("Made", report.now),
        ("What moved since", report.since),
        *zip(("Products", "Offers"), wording.summary(report), strict=True),
        *(("Warning", warning) for warning in report.warnings()),
        ("", None),
        *_KEY,
    ]
    for label, value in rows:
        yield [(0, label, bold), (1, value, time if isinstance(value, datetime) else 0)]
