"""A domain's `fields`: values to read from its pages by CSS or XPath."""

import hashlib
import json
import re
from collections.abc import Mapping
from functools import cache, cached_property
from typing import Annotated, Any, Literal, Self

from parsel import Selector, css2xpath
from pydantic import AfterValidator, BaseModel, ConfigDict, model_validator
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

_PSEUDO_ELEMENT = re.compile(r"\s*::(?:text|attr\(\s*['\"]?([^\s'\")]+)['\"]?\s*\))\s*(?=,|$)")
_NUMBERS = ("price", "decimal", "int")
_BUILT_IN_TYPES = {
    **dict.fromkeys(("name", "sku", "gtin", "brand", "currency"), ("text",)),
    "price": _NUMBERS,
    "availability": ("text", "bool"),
}


class FieldRule(BaseModel):
    """How to read one field: a selector, and the type of its value."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    css: str | None = None
    xpath: str | None = None
    attr: str | None = None
    type: Literal["text", "price", "decimal", "int", "bool"] | None = None
    """None is text, or the type of the built-in field that the rule overrides."""
    required: bool = False

    @model_validator(mode="before")
    @classmethod
    def _bare_selector(cls, given: Any) -> Any:
        return {"css": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _one_valid_selector(self) -> Self:
        if bool(self.css) == bool(self.xpath):
            raise ValueError("give either css or xpath")
        if len({found[1] for found in _PSEUDO_ELEMENT.finditer(self.css or "")}) > 1:
            raise ValueError("every selector of a list must end in the same ::text or ::attr()")
        try:
            if self.path:
                Selector(text="<p>").xpath(self.path)
        except Exception:  # cssselect and lxml raise many kinds
            kind = "CSS selector" if self.css else "XPath"
            raise ValueError(f"{self.css or self.xpath!r} is not a valid {kind}") from None
        return self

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
        if self.xpath:
            return self.xpath
        try:
            LexborHTMLParser("").css(self.elements)
        except SelectolaxError:
            return css2xpath(self.css or "")
        return None


def _fitting_built_ins(rules: dict[str, FieldRule]) -> dict[str, FieldRule]:
    for name, rule in rules.items():
        allowed = _BUILT_IN_TYPES.get(name)
        if allowed and rule.type and rule.type not in allowed:
            raise ValueError(f"the type of {name} must be {' or '.join(allowed)}")
    return rules


FieldRules = Annotated[dict[str, FieldRule], AfterValidator(_fitting_built_ins)]


def hash_of_rules(rules: Mapping[str, FieldRule]) -> str:
    return _hash_of(tuple(rules.items())) if rules else ""


@cache
def _hash_of(rules: tuple[tuple[str, FieldRule], ...]) -> str:
    written = {name: rule.model_dump(exclude_defaults=True) for name, rule in rules}
    return hashlib.sha256(json.dumps(written, sort_keys=True).encode()).hexdigest()[:16]
