"""A domain's `fields`: values to read from its pages by CSS, XPath, JMESPath or regex."""

import hashlib
import json
import re
from collections.abc import Mapping
from functools import cache, cached_property
from typing import Annotated, Any, Literal, Self

import regex
from parsel import Selector, css2xpath
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from crawler.config.json_paths import JsonPath
from crawler.config.key_errors import did_you_mean, key_error
from crawler.currencies import codes

_PSEUDO_ELEMENT = re.compile(r"\s*::(?:text|attr\(\s*['\"]?([^\s'\")]+)['\"]?\s*\))\s*(?=,|$)")
_NUMBERS = ("price", "decimal", "int")
_BUILT_IN_TYPES = {
    **dict.fromkeys(("name", "sku", "gtin", "brand", "currency"), ("text",)),
    "price": _NUMBERS,
    "availability": ("text", "bool"),
}
_MOST_MINOR_DIGITS = 9
_Pattern = regex.Pattern[str]


class FieldRule(BaseModel):
    """How to read one field: a selector, and the type of its value."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    css: str | None = None
    xpath: str | None = None
    attr: str | None = None
    json_path: str | None = Field(default=None, alias="json")
    regex: str | None = None
    value: str | None = None
    """A currency that the site does not state."""
    minor_units: int | Literal["currency"] | None = None
    """How many of an amount's digits are decimals, or that its currency says so."""
    scope: Literal["product", "page"] = "product"
    """Beside a list: whether it is read from each product, or once for them all."""
    type: Literal["text", "price", "decimal", "int", "bool", "list"] | None = None
    """None is text, or the type of the built-in field that the rule overrides."""
    required: bool = False

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given if isinstance(given, dict) else ():
            if key not in known:
                # Or the suggestion for `jmespath` would be `xpath`.
                meant = str(key).lower().replace("jmes", "json")
                raise key_error(f"unknown key{did_you_mean(meant, known)}", key)
        return {"css": given} if isinstance(given, str) else given

    @field_validator("json_path")
    @classmethod
    def _valid_path(cls, written: str | None) -> str | None:
        if written is not None:
            JsonPath.of(written)
        return written

    @field_validator("regex")
    @classmethod
    def _valid_pattern(cls, written: str | None) -> str | None:
        try:
            regex.compile(written or "")
        except (regex.error, RecursionError) as error:
            raise ValueError(f"{written!r} is not a valid regex: {error}") from None
        return written

    @field_validator("minor_units", mode="before")
    @classmethod
    def _digits_or_yes(cls, given: object) -> object:
        word = str(given).lower()
        if word in ("true", "yes", "currency"):
            return "currency"
        if word in ("false", "no", "none"):
            return None
        if word in map(str, range(_MOST_MINOR_DIGITS + 1)):
            return int(word)
        raise ValueError("write true, or the number of decimals, such as 2 for cents")

    @model_validator(mode="after")
    def _one_valid_selector(self) -> Self:
        if self.value:
            if self.model_dump(exclude_defaults=True).keys() - {"value", "scope"}:
                raise ValueError("value is a constant, and takes no other key")
            return self
        if self.css and self.xpath:
            raise ValueError("give either css or xpath")
        if not (self.selector or self.json_path or self.regex):
            raise ValueError("give css, xpath, json or regex")
        if self.attr and not self.selector:
            raise ValueError("attr needs css or xpath")
        if len({found[1] for found in _PSEUDO_ELEMENT.finditer(self.css or "")}) > 1:
            raise ValueError("every selector of a list must end in the same ::text or ::attr()")
        try:
            if self.path:
                Selector(text="<p>").xpath(self.path)
        except Exception:  # cssselect and lxml raise many kinds
            kind = "CSS selector" if self.css else "XPath"
            raise ValueError(f"{self.css or self.xpath!r} is not a valid {kind}") from None
        return self

    @property
    def selector(self) -> str | None:
        return self.css or self.xpath

    @property
    def currency_as_selector(self) -> str | None:
        """In `currency: EUR` the code is a CSS selector, though seldom meant as one."""
        code = (self.css or "").upper()
        return code if len(code) == 3 and code in codes() else None

    @property
    def reads_json_reply(self) -> bool:
        return bool(self.json_path) and not self.selector

    @cached_property
    def query(self) -> JsonPath | None:
        return JsonPath.of(self.json_path) if self.json_path else None

    @cached_property
    def steps(self) -> tuple[JsonPath, ...]:
        return self.query.steps() if self.query else ()

    @cached_property
    def pattern(self) -> _Pattern | None:
        return regex.compile(self.regex) if self.regex else None

    @cached_property
    def elements(self) -> str:
        """The CSS selector without `::text` or `::attr()`."""
        return _PSEUDO_ELEMENT.sub("", self.css or "")

    @cached_property
    def attribute(self) -> str | None:
        found = _PSEUDO_ELEMENT.search(self.css or "")
        name = self.attr or (found[1] if found else None)
        return name.lower() if name else None

    @cached_property
    def own_text_only(self) -> bool:
        """As in parsel, `p::text` leaves out the children's text and `p ::text` does not."""
        return bool(re.search(r"\S::text", self.css or ""))

    @cached_property
    def path(self) -> str | None:
        """XPath, also for CSS that only parsel knows, such as `:contains()`. It costs a parse."""
        if not self.css:
            return self.xpath
        try:
            LexborHTMLParser("").css(self.elements)
        except SelectolaxError:
            return css2xpath(self.css)
        return None


def names_list(name: str, rule: FieldRule) -> bool:
    """`products` by CSS or XPath needs its type, since it may be a text field of that name."""
    return rule.type == "list" or (name == "products" and bool(rule.json_path) and not rule.type)


def _fitting_list(rules: dict[str, FieldRule]) -> dict[str, FieldRule]:
    lists = [name for name, rule in rules.items() if names_list(name, rule)]
    if not lists:
        return rules
    if len(lists) > 1:
        raise ValueError(f"only one rule may name a list of products, not {' and '.join(lists)}")
    whole = rules[lists[0]]
    if not whole.json_path and (whole.regex or whole.attribute):
        raise ValueError(f"{lists[0]} should select elements, or have json")
    for name, rule in rules.items():
        if whole.json_path and name != lists[0] and rule.selector and rule.scope != "page":
            raise ValueError(
                f"{name} is read from each product's JSON: "
                "give it json with no selector, or `scope: page`"
            )
    return rules


def constant_advice(currency: str) -> str:
    return f"for a constant, write `currency: {{value: {currency}}}`"


def _fitting_constants(rules: dict[str, FieldRule]) -> dict[str, FieldRule]:
    """Without JSON, `currency: EUR` is let pass, since a page may have such an element."""
    for name, rule in rules.items():
        if rule.value and name != "currency":
            raise key_error("only currency may be a constant", name, "value")
        if rule.value and rule.value.upper() not in codes():
            raise key_error("should be a currency's code, such as EUR", name, "value")
    currency = rules.get("currency")
    has_json = any(rule.json_path for rule in rules.values())
    if currency and has_json and (code := currency.currency_as_selector):
        raise key_error(f"is taken for a CSS selector; {constant_advice(code)}", "currency")
    return rules


def _fitting_built_ins(rules: dict[str, FieldRule]) -> dict[str, FieldRule]:
    for name, rule in rules.items():
        allowed = _BUILT_IN_TYPES.get(name)
        if allowed and rule.type and rule.type not in allowed:
            raise ValueError(f"the type of {name} must be {' or '.join(allowed)}")
        is_amount = name == "price" or rule.type in ("price", "decimal")
        if rule.minor_units is not None and not is_amount:
            raise ValueError(f"{name} has minor_units, so its type must be price or decimal")
    return rules


FieldRules = Annotated[
    dict[str, FieldRule],
    AfterValidator(_fitting_constants),
    AfterValidator(_fitting_built_ins),
    AfterValidator(_fitting_list),
]


def hash_of_rules(rules: Mapping[str, FieldRule]) -> str:
    return _hash_of(tuple(rules.items())) if rules else ""


@cache
def _hash_of(rules: tuple[tuple[str, FieldRule], ...]) -> str:
    written = {name: rule.model_dump(exclude_defaults=True) for name, rule in rules}
    return hashlib.sha256(json.dumps(written, sort_keys=True).encode()).hexdigest()[:16]
