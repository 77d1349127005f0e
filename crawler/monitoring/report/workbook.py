"""The report as an .xlsx workbook: Products, Offers, and a sheet that says how to read them."""

import re
from datetime import datetime
from decimal import Decimal
from functools import cache
from itertools import islice
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from crawler.config.watchlist.headings import Role, role_of
from crawler.monitoring.report import wording
from crawler.monitoring.report.contents import Report
from crawler.monitoring.report.grid import Cell, Grid, Kind, Row, offers_grid, products_grid
from crawler.monitoring.words import one_line

# Excel's limits.
_MOST_LINKS = 65_530
_LONGEST_LINK = 2079
_MOST_ROWS = 1_048_575
_LONGEST_TEXT = 16_000
"""Even if each character takes two UTF-16 units."""

_ROWS_FOR_WIDTHS = 500
_WIDEST = 60
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,6})(?:[.,](\d\d?))?", re.A)
_HEADER = {
    "bold": True,
    "font_color": "#FFFFFF",
    "bg_color": "#1F3A5F",
    "text_wrap": True,
    "valign": "top",
}
_LOOKS: dict[str, dict[str, object]] = {
    "": {},
    "alarm": {"bold": True, "font_color": "#9C0006"},
    "cheapest": {"bold": True},
    "left out": {"italic": True, "font_color": "#666666"},
    "link": {"font_color": "#0B57D0", "underline": 1},
}
_DEARER_FILL = {"bg_color": "#FDE4E4"}
_KEY = (
    ("We are", "Our price beside the cheapest in stock. Rows where we are dearer are red."),
    ("Cheapest in stock", "The lowest current price in our currency. It is bold among the shops."),
    ("Gap", "Our price less the cheapest, and that as a share of the cheapest."),
    ("Grey prices", "Not compared: out of stock, only on order, or not in our currency."),
    ("No stock shown", "The page states none. The offer counts as in stock."),
    ("No price shown", "The last visit gave none, or it is stale. 'Not compared' says why."),
)


def write_workbook(out: BinaryIO, report: Report) -> None:
    with TemporaryDirectory(prefix="treadlight-report-") as folder:
        book = Workbook(out, {"constant_memory": True, "tmpdir": folder, "remove_timezone": True})
        book.set_properties({"title": "Price report", "created": report.now})
        styles = _Styles(book)
        _SheetWriter(book.add_worksheet("Products"), products_grid(report), styles).write()
        _SheetWriter(book.add_worksheet("Offers"), offers_grid(report), styles).write()
        _write_about(book, report)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None


class _Styles:
    """A workbook's cell formats, each made once."""

    def __init__(self, book: Any) -> None:
        self._book = book
        self.header = book.add_format(_HEADER)
        self.of = cache(self._make)

    def _make(self, number_format: str, look: str, is_dearer: bool) -> Any:
        fill = _DEARER_FILL if is_dearer else {}
        # Set off from a number in the column before.
        indent = {"indent": 1} if number_format == "@" else {}
        return self._book.add_format({"num_format": number_format} | _LOOKS[look] | fill | indent)


class _SheetWriter:
    """Writes one grid. Only `write_string` gets text, so none becomes a formula."""

    def __init__(self, sheet: Any, grid: Grid, styles: _Styles) -> None:
        self._sheet, self._grid, self._styles = sheet, grid, styles
        self._kinds = [column.kind for column in grid.columns]
        # A shop's currency is shown in its price's format, where it is not ours.
        shown = [n for n, kind in enumerate(self._kinds) if kind is not Kind.SHOP_CURRENCY]
        self._places = {column: place for place, column in enumerate(shown)}
        self._sample = list(islice(grid.rows(), _ROWS_FOR_WIDTHS))
        self._numeric = set(filter(self._holds_numbers, shown))
        self._alarms = {n for n in shown if grid.columns[n].key in ("position", "gap_percent")}
        self._marked = [n for n in shown if n <= max(self._alarms)]
        self._links = 0

    def write(self) -> None:
        sheet = self._sheet
        sheet.set_row(0, 32)
        for column, place in self._places.items():
            sheet.set_column(place, place, self._width(column))
            title = one_line(self._grid.columns[column].title)[:255]
            sheet.write_string(0, place, title, self._styles.header)
        line = 0
        for line, row in enumerate(islice(self._grid.rows(), _MOST_ROWS), 1):
            self._write_row(line, row)
        sheet.freeze_panes(1, 1)
        sheet.autofilter(0, 0, line, len(self._places) - 1)
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        sheet.set_landscape()
        sheet.repeat_rows(0)
        sheet.repeat_columns(0)

    def _holds_numbers(self, column: int) -> bool:
        """Whether a carried column is one of amounts, such as a cost, and not of codes."""
        claim = role_of(self._grid.columns[column].key.removesuffix(" (watchlist)"))
        is_code = claim is not None and claim.role in (Role.PRODUCT, Role.GTIN)
        cells = (cell for row in self._sample if (cell := row.cells.get(column)))
        is_carried = self._kinds[column] is Kind.CARRIED
        return is_carried and not is_code and all(_PLAIN_NUMBER.fullmatch(str(x)) for x in cells)

    def _width(self, column: int) -> float:
        """Of its longest cell, or its heading's longest word with room for the filter's button."""
        title = self._grid.columns[column].title
        heading = max(len(title) / 2 + 2, *map(len, title.split() or [""])) + 4
        cells = (_length(row.cells.get(column)) for row in self._sample)
        sign = 4 if self._kinds[column] is Kind.SHOP_PRICE else 0
        return min(max(heading, max(cells, default=0) + sign + 3), _WIDEST)

    def _write_row(self, line: int, row: Row) -> None:
        for column, cell in row.cells.items():
            if (place := self._places.get(column)) is None:
                continue
            is_marked = row.is_dearer and column <= self._marked[-1]
            if cell is None or cell == "":
                if is_marked:
                    self._sheet.write_blank(line, place, None, self._styles.of("General", "", True))
            elif isinstance(cell, str):
                self._write_text(line, column, cell, is_marked)
            elif isinstance(cell, datetime):
                style = self._styles.of("yyyy-mm-dd hh:mm", "", is_marked)
                self._sheet.write_datetime(line, place, cell, style)
            else:
                self._write_amount(line, column, cell, row, is_marked)

    def _write_text(self, line: int, column: int, text: str, is_marked: bool) -> None:
        sheet, place, style = self._sheet, self._places[column], self._styles.of
        if self._kinds[column] is Kind.URL and self._may_link(text):
            self._links += 1
            sheet.write_url(line, place, text, style("@", "link", is_marked), text)
        elif column in self._numeric and (number := _PLAIN_NUMBER.fullmatch(text)):
            form = style("0.00" if number[1] else "0", "", is_marked)
            sheet.write_number(line, place, float(text.replace(",", ".")), form)
        else:
            look = "alarm" if is_marked and column in self._alarms else ""
            sheet.write_string(
                line, place, one_line(text[:_LONGEST_TEXT]), style("@", look, is_marked)
            )

    def _may_link(self, url: str) -> bool:
        is_short = len(url) * 3 <= _LONGEST_LINK or len(url.encode()) <= _LONGEST_LINK
        return self._links < _MOST_LINKS and is_short and url.startswith(("http://", "https://"))

    def _write_amount(
        self, line: int, column: int, amount: Decimal, row: Row, is_marked: bool
    ) -> None:
        kind, look, value = self._kinds[column], "", float(amount)
        decimals = "0" * max(2, min(len(f"{amount:f}".partition(".")[2]), 6))
        form = f"#,##0.{decimals}"
        if kind is Kind.PERCENT:
            form, value = "+0.0%;-0.0%;0.0%", float(amount / 100)
            look = "alarm" if is_marked else ""
        elif kind is Kind.GAP:
            form = f"+{form};-{form};{form}"
        elif offer := row.offers.get(column):
            look = "left out" if offer.left_out else "cheapest" * (offer is row.product.lowest)
            currency = offer.listing.currency or ""
            if kind is Kind.SHOP_PRICE and currency != row.product.currency and currency.isalpha():
                form += f' "{currency[:3]}"'
        style = self._styles.of(form, look, is_marked)
        self._sheet.write_number(line, self._places[column], value, style)


def _length(cell: Cell) -> int:
    return len("2030-01-31 12:00") if isinstance(cell, datetime) else len(str(cell or ""))


def _write_about(book: Any, report: Report) -> None:
    sheet = book.add_worksheet("About")
    bold = book.add_format({"bold": True})
    time = book.add_format({"num_format": 'yyyy-mm-dd hh:mm "UTC"', "align": "left"})
    sheet.set_column(0, 0, 20)
    sheet.set_column(1, 1, 90)
    sheet.set_landscape()
    rows = [
        ("Made", report.now),
        ("What moved since", report.since),
        *zip(("Products", "Offers"), wording.summary(report), strict=True),
        *(("Warning", warning) for warning in report.warnings()),
        ("", ""),
        *_KEY,
    ]
    for line, (label, value) in enumerate(rows):
        sheet.write_string(line, 0, label, bold)
        if isinstance(value, datetime):
            sheet.write_datetime(line, 1, value, time)
        else:
            sheet.write_string(line, 1, value)
