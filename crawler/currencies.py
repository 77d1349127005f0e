"""Currencies and locales, from the Unicode CLDR data in Babel, which is loaded on first use."""

import re
from contextlib import suppress
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from functools import cache, lru_cache
from typing import Any

from crawler.package_data import read_toml

# Shops went on showing these for years after they were replaced.
_WITHDRAWN_SINCE = (2022,)
_TOKEN = re.compile(r"[A-Za-z]{0,3}\$|[Ss]/|[^\W\d_]+(?:\.[^\W\d_]|\.)?|[^\w\s.,]")
_DIRECTION_MARKS = "\u200e\u200f"


@dataclass(frozen=True, slots=True, eq=False)
class Market:
    """Where a page seems to sell, which tells whose dollar or krone it means."""

    currencies: tuple[str, ...] = ()
    """The likeliest first."""
    signs: tuple[tuple[str, str], ...] = ()
    """Signs that mean a currency only here, such as the rand's R, each with its code."""
    decimal_mark: str | None = None


ANYWHERE = Market()


@lru_cache(maxsize=512)
def market_of(domain_ending: str, language_tag: str) -> Market:
    from babel import Locale, UnknownLocaleError

    language, *rest = re.split("[-_]", language_tag.strip())
    language = language.lower()
    usual = _cldr("likely_subtags").get("_".join([language, *rest[:1]]))
    usual = usual or _cldr("likely_subtags").get(language, "")
    ending = "" if domain_ending in _setting("generic_domains") else domain_ending
    countries = ["GB" if ending == "uk" else ending.upper(), *map(str.upper, rest[-1:])]
    if language != "en":  # English says nothing of the country.
        countries.append(usual.rpartition("_")[2])
    local = {country: code for country in countries if (code := _currency_of(country))}
    signs, marks = [], []
    for country, code in local.items():
        with suppress(ValueError, UnknownLocaleError):
            locale = Locale.parse(f"und_{country}")
            signs.append((_key(locale.currency_symbols.get(code, code)), code))
            marks.append(locale.number_symbols["latn"]["decimal"])
    return Market(tuple(local.values()), tuple(signs), marks[0] if len(set(marks)) == 1 else None)


@cache
def _cldr(key: Any) -> Any:
    from babel.core import get_global

    return get_global(key)


@cache
def _data() -> dict[str, Any]:
    return read_toml("crawler", "currencies.toml")


@cache
def _setting(name: str) -> frozenset[str]:
    return frozenset(_data()[name].split(", "))


def _currency_of(country: str) -> str | None:
    history = _cldr("territory_currencies").get(country, ())
    return next((code for code, _, end, is_tender in history if is_tender and not end), None)


@cache
def codes() -> frozenset[str]:
    """The ISO 4217 codes in use."""
    return frozenset(
        code
        for history in _cldr("territory_currencies").values()
        for code, _, end, is_tender in history
        if is_tender and (not end or end >= _WITHDRAWN_SINCE)
    )


@cache
def _signs() -> dict[str, tuple[str, ...]]:
    from babel import Locale

    symbols = Locale("en").currency_symbols.items()
    signs: dict[str, tuple[str, ...]] = {
        _key(sign): (code,)
        for code, sign in symbols
        if code in codes() and not sign.rstrip(".").isalpha()
    }
    for meant, spellings in _data()["signs"].items():
        signs |= dict.fromkeys(map(_key, spellings.split(", ")), tuple(meant.split()))
    return signs


def _key(sign: str) -> str:
    """One letter is a sign only in its own case."""
    bare = sign.strip(_DIRECTION_MARKS).rstrip(".")
    return bare.lower() if len(bare) > 1 else bare


@lru_cache(maxsize=4096)
def currencies_of(sign: str, market: Market = ANYWHERE) -> tuple[str, ...]:
    """Those that a sign or a code can mean. None, if it is not one."""
    key = _key(sign)
    local = tuple(code for own, code in market.signs if own == key)
    if known := _signs().get(key):
        return known if len(known) == 1 else (*known, *local)
    if sign in codes() and (sign not in _setting("also_words") or sign in market.currencies):
        return (sign,)
    return local


@lru_cache(maxsize=1024)
def meanings(sign: str) -> tuple[str, ...]:
    """As `currencies_of`, for what is known to name a currency, such as `gel` beside a price."""
    return (sign.upper(),) if sign.upper() in codes() else currencies_of(sign)


def currency_of(sign: str, market: Market = ANYWHERE) -> str | None:
    """A sign that several currencies share counts only where the market settles it."""
    meant = currencies_of(sign, market)
    if len(meant) == 1:
        return meant[0]
    return next((code for code in market.currencies if code in meant), None)


def sign_in(text: str) -> str | None:
    """The first sign or code in a text, preferring one that means a single currency."""
    tokens = (
        token[0] if token[0] in "円元원" else token.rstrip(".")
        for token in _TOKEN.findall(text[:200])
    )
    signs = list(filter(currencies_of, tokens))
    return min(signs, key=lambda sign: len(currencies_of(sign)) > 1, default=None)


def currency_in(text: str) -> str | None:
    sign = sign_in(text)
    return currency_of(sign) if sign else None


def currency_code(value: object) -> str | None:
    """For a value that should be a code, and is sometimes a sign."""
    if not isinstance(value, str):
        return None
    code = value.strip().upper()
    return code if code in codes() else currency_in(value)


@lru_cache(maxsize=512)
def decimals_of(currency: str | None) -> int:
    """The digits of the minor unit: 2 for euros, 0 for yen and 3 for Kuwaiti dinars."""
    fractions = _cldr("currency_fractions")
    return int(fractions.get(currency, fractions["DEFAULT"])[0])


def rounded(amount: Decimal, currency: str | None) -> Decimal:
    """To the minor unit, unless nothing would be left. An unknown currency may have 3 decimals."""
    if not currency and amount == round(amount, 3):
        return amount
    near = amount.quantize(Decimal(1).scaleb(-decimals_of(currency)), ROUND_HALF_UP)
    if near == amount:
        return min(amount, near, key=lambda each: len(str(each)))
    return near or amount
