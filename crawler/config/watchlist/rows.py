"""Reads each row of a table by itself."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from crawler.config.url_list import PADDING
from crawler.config.watchlist.headings import (
    PRICES,
    Role,
    is_total,
    mentions,
    role_of,
    sign_in_heading,
)
from crawler.config.watchlist.layout import Table, holds_url
from crawler.config.watchlist.links import BadUrl, url_in
from crawler.config.watchlist.prices import BadCell, PriceColumn
from crawler.config.watchlist.sheet import Date, Sheet, Uncalculated
from crawler.currencies import meanings
from crawler.errors import BadInput

_WARNINGS_OF_A_KIND = 20
_BLANK = re.compile(r"[-–—?/]*|n[./]?a\.?|k\.? ?a\.?|none|null|nan|tb[acd]|\W?\s*-\s*\W?", re.I)
_ERROR_VALUE = re.compile(r"#(?:N/A|NV|[A-ZÄÖÜ/0]+[!?])|#{3,}|Err:\d+")
_EXPONENT = re.compile(r"\d[.,]\d+E\+\d\d")
_GTIN = re.compile(r"(\d{8}|\d{11,14})(?:[.,]0+)?", re.A)
_SPLIT_PRICE = re.compile(r"\D*[\d.]+,\d{1,3}(?:\.\d+)?\s?\W?")
_SPACES = PADDING + "\r\n\u202f"


@dataclass(slots=True)
class WatchlistRow:
    """One product at one URL."""

    line: int
    url: str
    url_key: str
    product: str
    """The URL itself, if the row names none."""
    our_price: Decimal | None = None
    currency: str | None = None
    target_price: Decimal | None = None
    gtin: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    currency_sign: str | None = None
    """Where `currency` is open because the sheet has only a shared sign, such as `$`."""


@dataclass(slots=True)
class Watchlist:
    """The rows of a watchlist. A product's rows agree on its prices and currency."""

    rows: list[WatchlistRow]
    columns: list[str]
    """The headings of the other columns, in order."""
    warnings: list[str]
    without_url: list[WatchlistRow] = field(default_factory=list)
    """A row for each product that has a price and no URL at all."""


class Entry(NamedTuple):
    """A row as it is written, and where. Its URL is empty if it has none."""

    sheet: Sheet
    row: WatchlistRow


class Warnings:
    """Gathers warnings, and only counts those of a kind beyond the first few."""

    def __init__(self) -> None:
        self._places: defaultdict[str, list[str]] = defaultdict(list)

    def add(self, place: str, problem: str) -> None:
        self._places[problem].append(place)

    def lines(self) -> list[str]:
        lines = []
        for problem, places in self._places.items():
            lines += [f"{place}: {problem}" for place in places[:_WARNINGS_OF_A_KIND]]
            if rest := places[_WARNINGS_OF_A_KIND:]:
                lines.append(f"{rest[0]}: {problem} ({len(rest):,} more such rows from here on)")
        return lines


def entries_of(table: Table, warnings: Warnings) -> Iterator[Entry]:
    reader = _RowReader(table, warnings)
    reader.warn_of_unread_columns()
    for line, cells in table.rows:
        try:
            for row in reader.read(line, cells):
                yield Entry(table.sheet, row)
        except (BadCell, BadUrl) as error:
            raise BadInput(f"{table.sheet.place(line)}: {error}") from None


class _RowReader:
    """Reads the rows of one table. Its errors leave it to the caller to name the row."""

    def __init__(self, table: Table, warnings: Warnings) -> None:
        self._table, self._warnings = table, warnings
        self._line = 0
        self._last_others: dict[str, str] = {}
        # Some exports end every row but the header with a separator.
        ends_in_separator = all(len(row) > len(table.header) for _, row in table.rows)
        self._usual_width = len(table.header) + (ends_in_separator and len(table.rows) > 1)
        priced = {role: table.roles[role] for role in PRICES if role in table.roles}
        self._prices = {
            role: PriceColumn(row[column] for _, row in table.rows if column < len(row))
            for role, column in priced.items()
        }
        self._heading_signs = {role: sign_in_heading(table.names[n]) for role, n in priced.items()}

    def warn_of_unread_columns(self) -> None:
        table = self._table
        others = table.others.values()
        place = f"{table.sheet.path}"
        if others and not table.roles.keys() & {Role.PRODUCT, Role.GTIN}:
            self._warnings.add(place, "no column is called product, so each URL is its own product")
        price = next((name for name in others if mentions(name, "price")), None)
        if price and Role.OUR_PRICE not in table.roles:
            self._warnings.add(place, f"if {price!r} is your own price, call it our_price")
        for name in others:
            if (claim := role_of(name)) and claim.role is Role.URL:
                watched = table.names[table.urls[0]]
                self._warnings.add(place, f"the URLs under {watched!r} are watched, not {name!r}")

    def read(self, line: int, cells: list[str]) -> list[WatchlistRow]:
        table, self._line = self._table, line
        if table.sheet.separator and table.header and self._is_split(cells):
            raise BadCell(
                "it has more cells than the header; give each column a heading, and put a cell "
                f"that holds {table.sheet.separator!r} between two quotation marks"
            )
        cells = cells + [""] * (len(table.names) - len(cells))
        urls = [url for column in table.urls if (url := url_in(self._calculated(cells, column)))]
        if not urls:
            return self._without_url(cells)
        gtin = self._gtin(cells)
        product = self._product(cells, gtin)
        return [self._row(cells, url, key, product or url, gtin) for url, key in urls]

    def _is_split(self, cells: list[str]) -> bool:
        """Whether a separator in a cell, such as a decimal comma, has moved the cells after it."""
        header = self._table.header
        if any(map(str.strip, cells[len(header) :])):
            return any(map(holds_url, cells))
        for role in self._prices if self._table.sheet.separator == "," else ():
            after = self._table.roles[role] + 1
            if _SPLIT_PRICE.fullmatch(",".join(cells[after - 1 : after + 1])):
                is_spare = after >= len(header) or not header[after].strip()
                if is_spare or after in self._table.urls or len(cells) > self._usual_width:
                    return any(map(holds_url, cells))
        return False

    def _without_url(self, cells: list[str]) -> list[WatchlistRow]:
        """Such a row may still give a product's price."""
        table = self._table
        first = next(filter(None, (cell.strip(_SPACES) for cell in cells)), "")
        if not first or is_total(first) or (first[0] == "#" and not _ERROR_VALUE.fullmatch(first)):
            return []
        for role, column in table.roles.items():
            if role is not Role.PRODUCT and holds_url(cells[column]):
                raise BadCell(f"its URL is under {table.names[column]!r}; is a cell missing?")
        self._warn("no URL, so nothing is watched for this row")
        try:
            product = self._product(cells, self._gtin(cells))
            return [self._row(cells, "", "", product, None)] if product else []
        except BadCell:
            return []

    def _row(
        self, cells: list[str], url: str, key: str, product: str, gtin: str | None
    ) -> WatchlistRow:
        written = {role: self._cell(cells, role) for role in self._prices}
        currency, sign = _currency(self._signs(cells, written))
        amounts = {}
        for role, cell in written.items():
            try:
                amounts[role] = self._prices[role].amount(cell, currency) if cell else None
            except BadCell as error:
                raise BadCell(f"{self._quoted(role, cell)} {error}") from None
        return WatchlistRow(
            line=self._line,
            url=url,
            url_key=key,
            product=product,
            our_price=amounts.get(Role.OUR_PRICE),
            currency=currency,
            target_price=amounts.get(Role.TARGET_PRICE),
            gtin=gtin,
            columns=self._others(cells),
            currency_sign=sign,
        )

    def _others(self, cells: list[str]) -> dict[str, str]:
        """A product's rows often have the same, and then share one dict."""
        others = {name: cells[n].strip(_SPACES) for n, name in self._table.others.items()}
        if others != self._last_others:
            self._last_others = others
        return self._last_others

    def _signs(self, cells: list[str], prices: dict[Role, str]) -> tuple[str, ...]:
        stated = self._cell(cells, Role.CURRENCY).strip(_SPACES)
        if stated and not meanings(stated):
            quoted = self._quoted(Role.CURRENCY, stated)
            raise BadCell(f"{quoted} is not a currency; write its code, such as EUR")
        signs: list[str | None] = [stated]
        for role, cell in prices.items():
            signs += [self._prices[role].sign(cell), self._heading_signs[role]]
        return tuple(filter(None, signs))

    def _product(self, cells: list[str], gtin: str | None) -> str:
        if Role.PRODUCT not in self._table.roles:
            return gtin or ""
        cell = self._calculated(cells, self._table.roles[Role.PRODUCT])
        product = " ".join(cell.strip(_SPACES).split())
        if (
            isinstance(cell, Date)
            or _EXPONENT.fullmatch(product)
            or _ERROR_VALUE.fullmatch(product)
        ):
            raise BadCell(
                f"{self._quoted(Role.PRODUCT, product)} is what the spreadsheet made of a code; "
                "format the column as text and type the code again"
            )
        if not product.isprintable():
            product = "".join(filter(str.isprintable, product))
        if not product and any(holds_url(cells[column]) for column in self._table.urls):
            self._warn("no product, so its URL stands for one")
        return product

    def _gtin(self, cells: list[str]) -> str | None:
        if Role.GTIN not in self._table.roles:
            return None
        cell = cells[self._table.roles[Role.GTIN]].strip(_SPACES)
        if found := _GTIN.fullmatch(cell.replace(" ", "").replace("-", "")):
            # A UPC that was kept as a number has lost its leading zero.
            return (
                (found[1].zfill(12) if len(found[1]) == 11 else found[1]) if int(found[1]) else None
            )
        if not _BLANK.fullmatch(cell):
            self._warn("its barcode is not 8, 12, 13 or 14 digits, so it picks no variant")
        return None

    def _cell(self, cells: list[str], role: Role) -> str:
        """Empty if it only says that there is no value."""
        if (column := self._table.roles.get(role)) is None:
            return ""
        cell = self._calculated(cells, column)
        if cell[:1].isdigit():
            return cell
        if _ERROR_VALUE.fullmatch(text := cell.strip(_SPACES)):
            self._warn(f"{self._quoted(role, text)} is a formula's error, and is taken as empty")
            return ""
        return "" if _BLANK.fullmatch(text) else cell

    def _calculated(self, cells: list[str], column: int) -> str:
        if isinstance(cells[column], Uncalculated):
            raise BadCell(
                f"{self._table.names[column]!r} is a formula whose result is not in the file; "
                "open the file in a spreadsheet, recalculate and save it"
            )
        return cells[column]

    def _quoted(self, role: Role, cell: str) -> str:
        shown = "a URL" if "://" in cell else repr(cell[:60])
        return f"{shown} under {self._table.names[self._table.roles[role]]!r}"

    def _warn(self, problem: str) -> None:
        self._warnings.add(self._table.sheet.place(self._line), problem)


@lru_cache(maxsize=1024)
def _currency(signs: tuple[str, ...]) -> tuple[str | None, str | None]:
    """The currency that all the signs mean, or else the sign that leaves it open."""
    if not signs:
        return None, None
    possible = set.intersection(*(set(meanings(sign)) for sign in signs))
    if not possible:
        raise BadCell(f"its currency is given as {' and as '.join(dict.fromkeys(signs))}")
    return (possible.pop(), None) if len(possible) == 1 else (None, signs[0])
