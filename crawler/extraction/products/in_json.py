"""Finds a known price in a JSON reply."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any

from crawler.extraction.decoding import decode
from crawler.extraction.json_text import MalformedJson, json_of_reply
from crawler.extraction.products.money import is_ambiguous
from crawler.extraction.products.rules.data_values import from_minor_units, price_of

Keys = tuple[str | int, ...]
PRICE_KEY = re.compile(r"pri[csxz]|preis|preci?o|prezzo|cena|amount|cost|value|cents|gross")
_NO_AMOUNT = re.compile(r"(?:^|_)(?:id|sku|count|qty|quantity|stock|weight|width|height|page)$")
_MINOR_DIGITS = (2, 3, 4, 6)
"""Cents, fils, and the ten-thousandths and millionths that some platforms count in."""


@dataclass(frozen=True, slots=True)
class Sighting:
    """One place where the price stands, and what a rule must say to read it."""

    keys: Keys
    minor_units: int | None = None
    type: str | None = None


def holds_price(body: bytes, price: Decimal) -> bool:
    """Whether the body is JSON with this amount as a value, in major or minor units."""
    return any(sightings(json_of(body), price))


def json_of(body: bytes) -> Any:
    """None unless the body is whole JSON."""
    try:
        return json_of_reply(decode(body, "text/plain")[0])
    except MalformedJson:
        return None


def sightings(data: Any, price: Decimal) -> Iterator[Sighting]:
    """An id or a count may equal it by chance, and so may anything at a hundred times it."""
    first_digit = str(price.as_tuple().digits[0])
    for keys, value in leaves(data):
        if first_digit not in str(value):
            continue
        words = [snake_case(key) for key in keys if isinstance(key, str)]
        if words and _NO_AMOUNT.search(words[-1]):
            continue
        if is_ambiguous(value):
            types = (each for each in ("decimal", "price") if price_of(value, None, each) == price)
            yield from (Sighting(keys, type=each) for each in types)
        elif (amount := price_of(value, None)) == price:
            yield Sighting(keys)
        elif amount and amount > price and any(map(PRICE_KEY.search, words)):
            digits = (each for each in _MINOR_DIGITS if from_minor_units(value, each) == price)
            yield from (Sighting(keys, minor_units=each) for each in digits)


@lru_cache(maxsize=1024)
def snake_case(key: str | int) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", str(key)).lower()


def leaves(data: Any) -> Iterator[tuple[Keys, Any]]:
    """Each text, number and boolean with the keys that lead to it, in the order written."""
    pending: list[tuple[Keys, Any]] = [((), data)]
    while pending:
        keys, value = pending.pop()
        if isinstance(value, dict | list):
            members = value.items() if isinstance(value, dict) else enumerate(value)
            pending += reversed([((*keys, key), member) for key, member in members])
        elif value is not None:
            yield keys, value
