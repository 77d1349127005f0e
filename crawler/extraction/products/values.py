"""schema.org items in one shape, and names and identifiers cleaned of what templates leave."""

import re
from html import unescape
from typing import Any

_PLACEHOLDERS = frozenset({"", "0", "-", "n/a", "na", "null", "none", "undefined", "false"})
_LONGEST_NAME = 500
_LONGEST_SKU = 64
_SKU_LABEL = re.compile(r"^(?:[^\d:#]{2,24}(?::\s*#?|\s#)|#|(?:sku|ref\.?)\s)\s*(?=\S)", re.I)
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
Thing = dict[str, Any]
"""Keys are in lower case. Any value may be a list, and of any type."""


def text_of(value: object) -> str | None:
    """The first text in a JSON value: a string, a list of them, or a thing with a name."""
    if isinstance(value, list):
        value = value[0] if value else None
    if isinstance(value, dict):
        value = value.get("name") or value.get("@value")
    if not isinstance(value, str | int) or isinstance(value, bool):
        return None
    text = " ".join(unescape(str(value)[: 8 * _LONGEST_NAME]).split())[:_LONGEST_NAME]
    if not text.isprintable():
        text = _UNSTORABLE.sub("", text)
    return None if text.lower() in _PLACEHOLDERS or "{{" in text else text


def sku_of(value: object) -> str | None:
    text = text_of(value)
    if not text or len(text) > _LONGEST_SKU or "://" in text:
        return None
    return text_of(_SKU_LABEL.sub("", text)) if not text.isalnum() else text


def gtin_of(value: object) -> str | None:
    digits = (text_of(value) or "").replace("-", "").replace(" ", "")
    valid = len(digits) in (8, 12, 13, 14) and digits.isascii() and digits.isdigit()
    return digits if valid and digits.strip("0") else None


def types_of(thing: Thing, key: str = "@type") -> set[str]:
    stated = thing.get(key)
    names = stated if isinstance(stated, list) else [stated]
    return {last_word(name) for name in names if isinstance(name, str)}


def last_word(term: str) -> str:
    """`product` for `https://schema.org/Product` and for `schema:Product`."""
    return term.rstrip("/ ").rpartition("/")[2].rpartition(":")[2].rpartition("#")[2].lower()


def things_in(value: Any) -> list[Thing]:
    if isinstance(value, dict):
        return [value]
    if not isinstance(value, list):
        return []
    flat = (each for held in value for each in (held if isinstance(held, list) else [held]))
    return [each for each in flat if isinstance(each, dict)]


def first(value: Any) -> Any:
    if isinstance(value, list):
        value = next((each for each in value if each), None)
    return value.get("@value") or value.get("@id") if isinstance(value, dict) else value
