"""Reads what rules match as values of their types."""

import re
from collections.abc import Mapping
from decimal import Decimal

from selectolax.lexbor import LexborNode

from crawler.config.fields import FieldRule
from crawler.currencies import currency_code, currency_in, decimals_of
from crawler.extraction.document import collapsed
from crawler.extraction.products import money
from crawler.extraction.products.availability import availability_of
from crawler.extraction.products.rules import data_values
from crawler.extraction.products.rules.scopes import Match, Medium, Scope, Unreadable, as_text
from crawler.extraction.products.values import text_of
from crawler.extraction.products.visible.amounts import first_amount
from crawler.product import BUILT_IN_FIELDS

_NO = frozenset({"false", "no", "0", "off"})
_NAMES = ("name", "sku", "gtin", "brand")
_NEGATIVE = re.compile(r"(?:^|\s)[-−]\d")
_LONGEST_PRICE_TEXT = 200


def read_fields(
    scope: Scope, rules: Mapping[str, FieldRule], currency: str | None = None
) -> dict[str, object]:
    """Each rule's first match that reads as its type. A rule with none is left out.

    `currency` is the one that amounts are in, unless a rule finds another. Raises Unreadable.
    """
    values: dict[str, object] = {}
    for name in sorted(rules, key=lambda name: name != "currency"):
        known = str(values.get("currency") or currency or "") or None
        for together in scope.matches(rules[name]):
            read = {
                value: match
                for match in together
                if (value := _typed(name, rules[name], match, known)) is not None
            }
            if not read:
                continue
            if (value := _agreed(name, list(read))) is not None:
                values[name] = value
                if name == "price" and (named := _currency_beside(read[value])):
                    values.setdefault("currency", named)
            break
    return values


def _agreed(name: str, values: list[object]) -> object:
    """One value for those of an array, whose order says nothing."""
    if len(values) == 1:
        return values[0]
    if name == "price":
        raise Unreadable(
            f"price matches {len(values)} different amounts; "
            "choose one, or read a sku or name from the same list"
        )
    is_text = name not in BUILT_IN_FIELDS and isinstance(values[0], str)
    return ", ".join(sorted(map(str, values))) if is_text else None


def _currency_beside(match: Match) -> str | None:
    if not isinstance(match.value, str):
        return None
    text = data_values.plain_text(match.value) if match.medium is Medium.DATA else match.value
    if found := currency_in(text):
        return found
    for around in match.narrowed_from:
        words = around.split() if len(around) <= _LONGEST_PRICE_TEXT else []
        if len(named := set(filter(None, map(currency_in, words)))) == 1:
            return named.pop()
    return None


def _typed(name: str, rule: FieldRule, match: Match, currency: str | None) -> object:
    is_price = name == "price" or rule.type == "price"
    if (digits := rule.minor_units) is not None:
        digits = decimals_of(currency) if digits == "currency" else digits
        amount = data_values.from_minor_units(match.value, digits)
        return None if is_price and amount is not None and amount <= 0 else amount
    if match.medium is Medium.DATA and is_price:
        # A regex such as `[\d.,]+` takes the comma or full stop that follows the figure too.
        value = match.value.rstrip(".,") if match.narrowed_from else match.value
        return data_values.price_of(value, currency, rule.type)
    if rule.json_path:
        return _from_json(name, rule, match.value)
    if match.medium is Medium.DATA and name in _NAMES:
        return text_of(match.value)
    text = collapsed(match.value)
    if not is_price:
        return _from_text(name, rule, text)
    if rule.type != "decimal" and (shown := _price_in(match.node)):
        return shown
    if match.medium is Medium.ATTRIBUTE or rule.type == "decimal":
        return money.stated_amount(text)
    return money.written_amount(text, _currency_beside(match) if rule.regex else currency_in(text))


def _price_in(node: LexborNode | None) -> Decimal | None:
    """An element's text alone would run raised cents and footnote marks into the figure."""
    shown = first_amount(node) if node is not None and any(node.iter()) else None
    return shown[0] if shown else None


def _from_json(name: str, rule: FieldRule, value: object) -> object:
    if isinstance(value, dict):
        return None
    number, text = data_values.number_of(value), collapsed(as_text(value))
    if name == "availability" or rule.type == "bool":
        answer = number > 0 if number is not None else bool(text) and text.lower() not in _NO
        if name != "availability":
            return answer
        said = availability_of(value)
        is_yes_or_no = number is not None or rule.type or text.lower() in ("yes", "no")
        return said or (availability_of(answer) if is_yes_or_no else None)
    if rule.type in ("decimal", "int") and (number is not None or not isinstance(value, str)):
        if number is None or rule.type == "decimal":
            return number
        return int(number) if number == int(number) else None
    if name in _NAMES:
        return text if number is not None else text_of(value)
    return _from_text(name, rule, text)


def _from_text(name: str, rule: FieldRule, text: str) -> object:
    if rule.type == "bool":
        answer = text.lower() not in _NO
        return availability_of(answer) if name == "availability" else answer
    if rule.type in ("decimal", "int"):
        return _number(text, whole=rule.type == "int")
    if name == "availability":
        return availability_of(text)
    return currency_code(text) if name == "currency" else text or None


def _number(text: str, *, whole: bool) -> Decimal | int | None:
    amount = None if whole else money.stated_amount(text.lstrip("-−"))
    if (amount := amount or money.written_amount(text)) is None:
        return None
    signed = -amount if _NEGATIVE.search(text) else amount
    return int(signed) if whole else signed
