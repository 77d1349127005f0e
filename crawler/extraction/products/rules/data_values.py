"""Amounts as JSON and scripts state them: numbers, digits in quotes, or formatted prices."""

import re
from decimal import Decimal
from html import unescape

from crawler.currencies import currency_in, decimals_of, sign_in
from crawler.extraction.products import money

_NUMBER = re.compile(r"-?\d{1,30}(?:\.\d{1,30})?(?:[eE][-+]?\d{1,2})?", re.A)
_ONE_FIGURE = re.compile(r"(?P<before>\D*?)(?P<figure>\d(?:[\d.,'’ ٬٫]*\d)?)(?P<after>\D*)")
_NO_CENTS = re.compile(r"(?:[.,:][-–]+)?")
_SIGNED_OR_CUT = re.compile(r"[-−–]\s?\D{0,4}$|(?<![^\W\d])[.,]$")
_TAG = re.compile(r"<[^<>]*>")
_LONGEST_TEXT = 1000
_LARGEST = 10**18


def number_of(value: object) -> Decimal | None:
    """A JSON number, or one in quotes. A float's shortest form is what the site wrote."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    if not _NUMBER.fullmatch(text := str(value).strip()) or abs(Decimal(text)) >= _LARGEST:
        return None
    if isinstance(value, float) and value.is_integer():
        return Decimal(int(value))
    return Decimal(f"{Decimal(text):f}")


def price_of(value: object, currency: str | None, stated_type: str | None = None) -> Decimal | None:
    """None unless it is one amount above 0, with one reading. A type settles a text like 1.299."""
    if money.is_ambiguous(value) and stated_type != "decimal":
        is_settled = stated_type == "price" or decimals_of(currency) != 2
        return money.figure_value(str(value).strip(), currency, None) if is_settled else None
    if (number := number_of(value)) is not None:
        return money.stated_amount(f"{number:f}") if 0 < number < 10**12 else None
    if not isinstance(value, str) or len(value) > _LONGEST_TEXT:
        return None
    text = plain_text(value)
    if not (parts := _ONE_FIGURE.fullmatch(text)) or _SIGNED_OR_CUT.search(parts["before"]):
        return None
    if (parts["before"] or not _NO_CENTS.fullmatch(parts["after"])) and not sign_in(text):
        return None
    return money.figure_value(parts["figure"], currency_in(text) or currency, None) or None


def from_minor_units(value: object, digits: int) -> Decimal | None:
    """None for a fraction, which shows that the site does not count in minor units after all."""
    number = number_of(value)
    if number is None or number != int(number) or (isinstance(value, str) and "." in value):
        return None
    return Decimal(int(number)).scaleb(-digits)


def plain_text(value: str) -> str:
    """APIs often give a price as the HTML that shows it."""
    return " ".join(unescape(_TAG.sub("", value[:_LONGEST_TEXT])).split())
