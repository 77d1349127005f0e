"""Finds the JSON reply that gave a rendered page its price, and the `fields` that read it."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

from pydantic import TypeAdapter

from crawler.config.fields import FieldRule, FieldRules
from crawler.currencies import currency_code, decimals_of
from crawler.diagnosis.extract.sale_prices import SalePair, Siblings
from crawler.extraction.document import Document
from crawler.extraction.products.extract import extract
from crawler.extraction.products.in_json import (
    PRICE_KEY,
    Keys,
    Sighting,
    json_of,
    leaves,
    sightings,
    snake_case,
)
from crawler.extraction.products.values import text_of
from crawler.product import Product

Rules = dict[str, dict[str, Any]]

_CURRENT = re.compile(r"current|sale|final|special|selling|now|actual|discounted|gross|incl")
_NOT_CURRENT = re.compile(
    r"regular|compare|original|rrp|msrp|before|previous|strike|lowest|highest|excl|member"
    r"|(?:^|_)(?:old|was|list|base|min|max|net|unit)(?:_|price|$)"
)
_OTHERS = re.compile(
    r"related|recommend|similar|upsell|cross_?sell|accessor|also|recent|suggest|bundle|cart"
    r"|basket|shipping|delivery|review|histor"
)
_KEYS = {
    "name": ("name", "title", "productname", "producttitle", "displayname"),
    "sku": ("sku", "skucode", "productcode", "articlenumber", "itemnumber"),
    "gtin": ("gtin", "gtin13", "ean", "upc", "barcode"),
    "currency": ("currency", "currencycode", "pricecurrency", "currencyiso"),
    "availability": ("availability", "instock", "isinstock", "available", "availableforsale"),
}
_KIND_KEY = re.compile(r"type|kind|label", re.I)
_LABEL_KEY = re.compile(r"sku|id$|type|kind|code|currency|name|label|title")
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_MOST_SIGHTINGS = 500
_MOST_TRIED = 20
_DEEPEST = 30
_RULES = TypeAdapter[dict[str, FieldRule]](FieldRules)


@dataclass(frozen=True, slots=True)
class JsonRule:
    """A reply, and rules that have been seen to read the page's price from it."""

    url: str
    fields: Rules
    """As the config's `fields` takes them."""
    products: list[Product]
    """What they read."""
    unclear: list[str]
    """The keys beside the price that may decide it on another day."""


def find_json_rule(
    products: Sequence[Product], replies: Iterable[tuple[str, bytes]]
) -> JsonRule | None:
    """For the first of a page's products that has a price. `replies` are URLs with bodies."""
    ours = next((each for each in products if each.price), None)
    if ours is None or ours.price is None:
        return None
    places = []
    for url, body in replies:
        data = json_of(body)
        for sighting in islice(sightings(data, ours.price), _MOST_SIGHTINGS):
            if len(sighting.keys) <= _DEEPEST:
                places.append(_Place(url, body, data, sighting, ours))
    for place in sorted(places, key=_Place.merit, reverse=True)[:_MOST_TRIED]:
        if not place.is_anothers() and (rule := place.verified()):
            return rule
    return None


class _Place:
    """One sighting of the price, with what stands around it."""

    def __init__(self, url: str, body: bytes, data: Any, sighting: Sighting, ours: Product) -> None:
        self._url = url
        self._body = body
        self._sighting = sighting
        self._ours = ours
        self._keys = keys = sighting.keys
        self._holders = [data]
        """The object or array in which each key is looked up."""
        for key in keys[:-1]:
            self._holders.append(self._holders[-1][key])
        self._words = [snake_case(key) for key in keys if isinstance(key, str)] or [""]

    def is_anothers(self) -> bool:
        """A recommended product or a delivery may cost the same by chance."""
        is_aside = any(map(_OTHERS.search, self._words))
        return is_aside and not any(self._has_our(field) for field in ("sku", "name"))

    def _has_our(self, field: str) -> bool | None:
        """None if the page or the reply does not say."""
        keys = self._nearest(field) if getattr(self._ours, field) else None
        return self._is_ours(field, self._at(keys)) if keys else None

    def merit(self) -> float:
        near = [*self._words[-2:], *self._kinds()]
        merit = 4.0 * any(map(PRICE_KEY.search, near)) + any(map(_CURRENT.search, near))
        merit -= 4 * any(map(_NOT_CURRENT.search, near))
        merit -= 8 * any(map(_OTHERS.search, self._words))
        merit -= 4 * bool(_OTHERS.search(self._url.lower().split("/", 3)[-1]))
        merit += sum({True: 5, False: -3, None: 0}[self._has_our(f)] for f in ("sku", "name"))
        return merit - 0.5 * bool(self._sighting.minor_units) - 0.1 * len(self._keys)

    def _kinds(self) -> list[str]:
        """What the amount is called beside its key, as in `{"type": "sale", "value": 9}`."""
        holder = self._holders[-1]
        pairs = holder.items() if isinstance(holder, dict) else ()
        return [snake_case(v) for k, v in pairs if isinstance(v, str) and _KIND_KEY.search(k)]

    def verified(self) -> JsonRule | None:
        """The most general rules that work: for a whole list, for one element, by position."""
        found = {field: keys for field in _KEYS if (keys := self._nearest(field))}
        siblings = Siblings(self._holders, self._keys)
        for steps, pair in product(self._ways(found), dict.fromkeys((siblings.pair(), None))):
            path = self._either(pair, steps) if pair else self._path(self._keys, steps)
            rules = {"price": self._price_rule(path, found)}
            rules |= {field: {"json": self._path(keys, steps)} for field, keys in found.items()}
            read = extract(Document(self._body, None), self._url, _RULES.validate_python(rules))
            ours = [each for each in read.products if each.price == self._ours.price]
            if ours:
                kept = {f: rule for f, rule in rules.items() if getattr(ours[0], f) is not None}
                return JsonRule(self._url, kept, read.products, siblings.unclear(pair))
        return None

    def _either(self, pair: SalePair, steps: dict[int, str]) -> str:
        """The sale price if there is one, and else the regular one."""
        outer, inner = self._keys[: pair.depth], self._keys[pair.depth + 1 :]
        # Outside a projection, `||` would choose once for all its elements.
        start = () if steps else outer
        sale, regular = (self._path((*start, key, *inner), {}) for key in (pair.sale, pair.regular))
        if pair.may_be_zero:  # JMESPath takes 0 for true.
            number = f"to_number({sale})" if isinstance(self._at(self._keys), str) else sale
            sale = f"{number} != `0` && {sale}"
        either = f"{sale} || {regular}"
        return f"{self._path(outer, steps)}.[{either}]" if steps else either

    def _price_rule(self, path: str, found: dict[str, Keys]) -> dict[str, Any]:
        rule: dict[str, Any] = {"json": path}
        if digits := self._sighting.minor_units:
            code = currency_code(self._at(found["currency"])) if "currency" in found else None
            rule["minor_units"] = True if code and decimals_of(code) == digits else digits
        if self._sighting.type:
            rule["type"] = self._sighting.type
        return rule

    def _ways(self, found: dict[str, Keys]) -> Iterator[dict[int, str]]:
        """What to write for the key at each depth, where not the key itself."""
        arrays = [depth for depth, key in enumerate(self._keys) if isinstance(key, int)]
        named = [found[field] for field in ("sku", "gtin") if field in found]
        if "name" in found and self._has_our("name") is not False:  # Prices have names too.
            named.append(found["name"])
        chosen = {depth: step for depth in arrays if (step := self._filter(depth))}
        listed = {
            depth: "[*]"
            for depth in arrays
            if any(keys[: depth + 1] == self._keys[: depth + 1] for keys in named)
        }
        yield from (chosen | listed, chosen, {})

    def _filter(self, depth: int) -> str | None:
        """Picks the element by a value that only it has, since its position may change."""
        array, element = self._holders[depth], self._holders[depth][self._keys[depth]]
        if len(array) == 1 or not isinstance(element, dict):
            return None
        for key, value in element.items():
            if isinstance(value, str | int) and _LABEL_KEY.search(key.lower()):
                same = [each for each in array if isinstance(each, dict) and each.get(key) == value]
                if len(same) == 1:
                    return f"[?{_name(key)}=={_literal(value)}]"
        return None

    def _path(self, keys: Keys, steps: dict[int, str]) -> str:
        path = ""
        for depth, key in enumerate(keys):
            if isinstance(key, str):
                path += f".{_name(key)}"
            else:
                is_shared = keys[: depth + 1] == self._keys[: depth + 1]
                path += steps.get(depth, f"[{key}]") if is_shared else f"[{key}]"
        return path.removeprefix(".")

    def _nearest(self, field: str) -> Keys | None:
        """In the objects around the price, from the inside out: by its value, or else its key."""
        by_key = None
        for depth in reversed(range(len(self._keys))):
            holder = self._holders[depth]
            for keys, value in _own_values(holder) if isinstance(holder, dict) else ():
                is_named = len(keys) == 1 and snake_case(keys[0]).replace("_", "") in _KEYS[field]
                if self._is_ours(field, value) and (is_named or field in ("name", "sku")):
                    return (*self._keys[:depth], *keys)
                if is_named and not by_key and value != "":
                    by_key = (*self._keys[:depth], *keys)
            if _OTHERS.search(snake_case(self._keys[depth - 1])) and depth:
                break
        return by_key

    def _is_ours(self, field: str, value: Any) -> bool:
        ours, text = getattr(self._ours, field), text_of(value)
        return bool(ours and text and ours.casefold() == text.casefold())

    def _at(self, keys: Keys) -> Any:
        value = self._holders[0]
        for key in keys:
            value = value[key]
        return value


def _own_values(holder: dict[str, Any]) -> Iterator[tuple[Keys, Any]]:
    """An object's plain values, then those of the objects directly in it."""
    yield from leaves({k: v for k, v in holder.items() if not isinstance(v, dict | list)})
    for key, inner in holder.items():
        if isinstance(inner, dict) and not _OTHERS.search(key.lower()):
            yield from (((key, k), v) for k, v in inner.items() if isinstance(v, str))


def _name(key: str) -> str:
    return key if _IDENTIFIER.fullmatch(key) else json.dumps(key)


def _literal(value: str | int) -> str:
    if isinstance(value, str) and re.fullmatch(r"[\w .-]*", value):
        return f"'{value}'"
    return "`" + json.dumps(value).replace("`", "\\`") + "`"
