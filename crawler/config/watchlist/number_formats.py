"""What a workbook's number shows under its format (ECMA-376, part 1, section 18.8.31)."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

from crawler.config.watchlist.sheet import Date, Number
from crawler.currencies import sign_in

# Those that matter here. The built-in currency formats show the sign of the reader's computer.
BUILT_IN = {
    **dict.fromkeys((2, 4, 7, 8, 39, 40, 43, 44), "0.00"),
    **dict.fromkeys((*range(14, 23), *range(27, 37), *range(45, 48), *range(50, 59)), "yyyy"),
    9: "0%",
    10: "0.00%",
}
_PART = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|General|(;)|(.)', re.S)
_DATE = re.compile("[ymdhs]", re.I)
_DECIMALS = re.compile(r"\.([0#?]+)")
_SIGNIFICANT = Context(prec=15, Emax=308, Emin=-324)
"""A spreadsheet keeps 15 digits; further ones are binary noise."""
_LONGEST_ROUNDED = 15


@dataclass(frozen=True, slots=True)
class NumberFormat:
    """As much of a format as changes what a number means."""

    is_date: bool = False
    is_percentage: bool = False
    decimals: int = 0
    sign: str | None = None
    mask: tuple[str | None, ...] = ()
    """For a code, such as `000` or `"A-"0000`: its fixed texts, and None for each digit."""


@lru_cache(maxsize=1024)
def number_format(code: str) -> NumberFormat:
    symbols, texts = "", ""
    mask: list[str | None] = []
    for quoted, escaped, currency, section_end, symbol in _PART.findall(code):
        if section_end:
            break
        symbols += symbol
        texts += quoted + escaped + currency + ("" if symbol in "#?.,-" else symbol)
        mask.append(None if symbol == "0" else quoted + escaped + symbol)
    sign = sign_in(texts)
    decimals = _DECIMALS.search(symbols)
    is_code = not sign and "0" in symbols and not symbols.strip("0-/ ")
    return NumberFormat(
        is_date=not sign and bool(_DATE.search(symbols)),
        is_percentage="%" in symbols,
        decimals=min(len(decimals[1]), 9) if decimals else 0,
        sign=sign,
        mask=tuple(mask) if is_code else (),
    )


def number_cell(stored: str, form: NumberFormat, epoch: date) -> str:
    """Raises ArithmeticError or ValueError if it is no number."""
    if len(stored) < 40 and stored.isdigit():
        amount = Decimal(stored)
    else:
        amount = _SIGNIFICANT.create_decimal(stored).normalize()
    if form.is_date and 0 <= amount < 2_900_000:
        return _date_cell(amount, epoch)
    if form.is_percentage:
        return f"{_rounded(amount * 100, form.decimals):f}%"
    # A format with no cents may hide real ones, but one with cents shows the price as charged.
    if form.decimals >= 2:
        amount = _rounded(amount, form.decimals)
    text = f"{amount:f}"
    return Number(_masked(text, form.mask) if form.mask else text, amount, form.sign)


def _rounded(amount: Decimal, decimals: int) -> Decimal:
    if amount.adjusted() > _LONGEST_ROUNDED:
        return amount
    return amount.quantize(Decimal(1).scaleb(-decimals), ROUND_HALF_UP)


def _masked(digits: str, mask: tuple[str | None, ...]) -> str:
    if not digits.isdigit():
        return digits
    places = mask.count(None)
    digits = digits.zfill(places)
    first = len(digits) - places + 1
    groups = iter([digits[:first], *digits[first:]])
    return "".join(next(groups) if part is None else part for part in mask)


def _date_cell(days: Decimal, epoch: date) -> Date:
    at = datetime.combine(epoch, time()) + timedelta(seconds=round(days * 86400))
    if days < 1:
        return Date(at.time().isoformat())
    return Date(at.isoformat(" ").removesuffix(" 00:00:00"))
