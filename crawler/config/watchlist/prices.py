"""Reads a column of prices, whose cells between them tell a decimal mark from a thousands mark."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from crawler.config.watchlist.sheet import Date, Number
from crawler.currencies import decimals_of, meanings

_PRICE = re.compile(r"([^\d.,+(-][^\d+(-]*)?([.,]?\d(?:[\d.,' ]*\d)?)([.,]-{1,2})?(\D*)", re.A)
_EXPONENT = re.compile(r"\d[.,]\d+e[+-]\d\d?", re.A | re.I)
_MARKS = str.maketrans({"’": "'", "–": "-", "—": "-", "−": "-", "\u200e": None, "\u200f": None})
_FIGURE = {
    mark: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}([{other}' ])(?:\d{{3}}\2)*\d{{3}}"
        rf"|[1-9]\d?(?:{other}\d\d)+{other}\d{{3}})"
        rf"(?:[{mark}](\d+))?"
    )
    for mark, other in ((".", ","), (",", r"\."))
}
_LONGEST = 60
_LARGEST = 10**12
_FINEST = Decimal("0.000001")
_CENT = Decimal("0.01")


class BadCell(Exception):
    """A cell that cannot be read, or could mean two things. The message follows its text."""


class _Written(NamedTuple):
    amounts: dict[str, Decimal]
    """Under each decimal mark that it could have been written with."""
    sign: str | None


class PriceColumn:
    """The prices of one column."""

    def __init__(self, cells: Iterable[str]) -> None:
        texts = {cell for cell in cells if not isinstance(cell, Number | Date)}
        self._written = {cell: written for cell in texts if (written := _written(cell))}
        marks: set[str] = set()
        for written in self._written.values():
            if len(written.amounts) == 1:
                marks |= written.amounts.keys()
        self._mark = marks.pop() if len(marks) == 1 else None

    def amount(self, cell: str, currency: str | None) -> Decimal:
        if isinstance(cell, Date):
            raise BadCell("is a date; format the cell as a number and type the price again")
        if isinstance(cell, Number):
            return _tidy(cell.amount, currency)
        if not (written := self._written.get(cell)):
            raise BadCell("is not a price; write one such as 19.90, or leave the cell empty")
        amounts = set(written.amounts.values())
        if len(amounts) == 1:
            return _tidy(amounts.pop(), currency)
        if self._mark:
            return _tidy(written.amounts[self._mark], currency)
        if currency and not decimals_of(currency):
            return _tidy(max(amounts), currency)
        small, large = sorted(amounts)
        raise BadCell(
            f"could be {large} or {small}, and the column does not tell; write {large} or {small}0"
        )

    def sign(self, cell: str) -> str | None:
        """The currency's sign or code in a price's cell."""
        if isinstance(cell, Number):
            return cell.sign
        return written.sign if (written := self._written.get(cell)) else None


def _written(cell: str) -> _Written | None:
    text = unicodedata.normalize("NFKC", cell).translate(_MARKS).strip()
    if len(text) <= _LONGEST and _EXPONENT.fullmatch(text):
        amount = Decimal(text.replace(",", "."))
        # A number with an exponent may have lost digits, unless it still reaches the cents.
        has_cents = int(amount.as_tuple().exponent) <= -2
        return _Written(dict.fromkeys(_FIGURE, amount), None) if has_cents else None
    if len(text) > _LONGEST or not (parts := _PRICE.fullmatch(text)):
        return None
    before, figure, no_cents, after = parts.groups("")
    signs = [sign for side in (before, after) if (sign := side.strip())]
    signs.sort(key=lambda sign: len(meanings(sign)))
    if signs and not (meanings(signs[0]) and set(meanings(signs[0])) <= set(meanings(signs[-1]))):
        return None
    amounts = {}
    for mark, pattern in _FIGURE.items():
        if found := pattern.fullmatch(f"{figure}{no_cents[0]}00" if no_cents else figure):
            whole = re.sub(r"\D", "", found[1]) or "0"
            amounts[mark] = Decimal(f"{whole}.{found[3]}" if found[3] else whole)
    return _Written(amounts, signs[0] if signs else None) if amounts else None


def _tidy(amount: Decimal, currency: str | None) -> Decimal:
    """Without binary noise, and with cents, however the file happened to be saved."""
    if not 0 <= amount < _LARGEST:
        raise BadCell("is below zero" if amount < 0 else "is too large for a price")
    amount = amount.quantize(_FINEST)
    if not decimals_of(currency) and amount == (whole := amount.quantize(1)):
        return whole
    return cents if (cents := amount.quantize(_CENT)) == amount else amount.normalize()
