"""Amounts of money, as machines and as people write them."""

import re
from decimal import Decimal

from price_parser.parser import extract_price_text, parse_number

from crawler.currencies import decimals_of

_PLAIN = re.compile(r"\d{1,12}(?:\.\d{1,20})?", re.A)
_GROUPED_OR_FRACTION = re.compile(r"[1-9]\d{0,2}\.\d{3}", re.A)
_SEPARATORS = str.maketrans({"'": None, "’": None, "٬": None, "٫": ".", "，": ",", "．": "."})
_FIGURE = re.compile(
    r"(?P<whole>\d{1,12}?|(?!0)\d{1,3}(?P<group>[., ])(?:\d{2,3}(?P=group)){0,3}\d{3})"
    r"(?:(?P<mark>[.,:])(?P<fraction>\d{1,4}))?"
)
_LONGEST_TEXT = 200
_LARGEST = 10**12
_FINEST = Decimal("0.000001")


def is_ambiguous(value: object) -> bool:
    """Whether the dot in a text such as 1.299 could group thousands."""
    return isinstance(value, str) and bool(_GROUPED_OR_FRACTION.fullmatch(value.strip()))


def figure_value(figure: str, currency: str | None, decimal_mark: str | None) -> Decimal | None:
    """The value of digits and separators alone. None for a date, a version or the like.

    Three digits after a lone mark are thousands, except in a currency with three decimals.
    """
    parts = _FIGURE.fullmatch(figure.translate(_SEPARATORS))
    if not parts or (parts["mark"] and parts["mark"] == parts["group"]):
        return None
    whole, fraction = re.sub(r"\D", "", parts["whole"]), parts["fraction"]
    if fraction and len(fraction) == 3 and len(whole) <= 3 and int(whole) and "٫" not in figure:
        is_decimal = parts["mark"] in (".", decimal_mark or ",") and decimals_of(currency) == 3
        if not is_decimal:
            return Decimal(whole + fraction)
    amount = Decimal(f"{whole}.{fraction}" if fraction else whole)
    return amount if amount < _LARGEST else None


def stated_amount(value: object, currency: str | None = None) -> Decimal | None:
    """From markup meant for machines, where a dot is a decimal point and 0 means no price."""
    if isinstance(value, Decimal):
        return value or None
    if not isinstance(value, str | int | float):
        return None
    text = str(value).strip()
    grouped = is_ambiguous(text) and not decimals_of(currency)
    if _PLAIN.fullmatch(text) and not grouped:
        return _without_float_noise(Decimal(text)) or None
    if isinstance(value, str) and not text.startswith("-"):
        return written_amount(text, currency) or None
    return None


def written_amount(text: str, currency: str | None = None) -> Decimal | None:
    """The first amount in text meant for people, in any locale."""
    digits = extract_price_text(text[:_LONGEST_TEXT].translate(_SEPARATORS))
    if not digits:
        return None
    separator = None
    if decimals_of(currency) == 3 or digits.startswith(("0.", "0,")):
        separator = next((mark for mark in reversed(digits) if mark in ".,"), None)
    amount = parse_number(digits, separator)
    return _without_float_noise(amount) if amount is not None and amount < _LARGEST else None


def _without_float_noise(amount: Decimal) -> Decimal:
    rounded = amount.quantize(_FINEST)
    return amount if rounded == amount else Decimal(f"{rounded.normalize():f}")
