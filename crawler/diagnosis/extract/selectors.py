"""The rules that `--field` gives, and what each rule matches on a page."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal

import yaml
from pydantic import TypeAdapter, ValidationError

from crawler.config.fields import FieldRule, FieldRules, constant_advice
from crawler.config.load import describe
from crawler.errors import BadInput
from crawler.extraction.document import Document, collapsed
from crawler.extraction.products.extract import as_rules_see_it
from crawler.extraction.products.rules.lists import ProductList
from crawler.extraction.products.rules.reading import read_fields
from crawler.extraction.products.rules.scopes import PageScope, Scope, Unreadable, as_text
from crawler.monitoring.words import one_line

_XPATH_STARTS = ("/", "./", "(")
_TEXTS_KEPT = 5
_LONGEST_TEXT = 200


@dataclass(frozen=True, slots=True)
class FieldMatch:
    """What one rule found."""

    name: str
    selector: str
    value: object
    """None if no match reads as the rule's type."""
    matches: int
    texts: list[str]
    """Those of the first matches."""
    is_of_list: bool = False
    """It names a list of products, or is read from each of them."""
    advice: str | None = None


def given_rules(arguments: Iterable[str]) -> dict[str, FieldRule]:
    """Each is NAME= and CSS, XPath, json:…, regex:…, or {…} with the keys of the config."""
    written: dict[str, object] = {}
    for argument in arguments:
        name, _, selector = (part.strip() for part in argument.partition("="))
        if not (name and selector) or "[" in name:
            raise BadInput(f"--field {argument!r}: write NAME=SELECTOR, as in price=.price")
        if name in written:
            raise BadInput(f"--field: {name!r} is given twice")
        written[name] = _rule_in(selector)
    try:
        return TypeAdapter[dict[str, FieldRule]](FieldRules).validate_python(written)
    except ValidationError as error:
        raise BadInput(
            one_line(f"--field {describe(error)[1].removeprefix('the config: ')}")
        ) from None


def _rule_in(selector: str) -> object:
    if selector.startswith(("json:", "regex:")):
        kind, _, expression = selector.partition(":")
        return {kind: expression.strip()}
    if not selector.startswith("{"):
        return {"xpath" if selector.startswith(_XPATH_STARTS) else "css": selector}
    try:
        return yaml.safe_load(selector)
    except yaml.YAMLError:
        raise BadInput(f"--field: {selector!r} is not valid YAML; quote the selector") from None


def on_top(own: Mapping[str, FieldRule], given: Mapping[str, FieldRule]) -> dict[str, FieldRule]:
    """A new selector for one of the domain's fields keeps its `type` and `required`."""
    rules = {**own, **given}
    for name in own.keys() & given.keys():
        kept = {"type", "required"} - given[name].model_fields_set
        rules[name] = given[name].model_copy(update=own[name].model_dump(include=kept))
    return rules


def field_matches(document: Document, rules: Mapping[str, FieldRule]) -> list[FieldMatch]:
    page, listed = PageScope(as_rules_see_it(document, rules)), ProductList.among(rules)
    members: list[Scope] = []
    # The page's reading already reports why the list cannot be read.
    with suppress(Unreadable):
        members = listed.scopes(page) if listed else []
    found = []
    for name, rule in rules.items():
        texts: list[str] = []
        value: object = None
        is_for_each = listed is not None and name in listed.for_each
        is_the_list = listed is not None and name == listed.name and not is_for_each
        if is_the_list:
            texts, value = [each.source() for each in members], len(members) or None
        else:
            scopes = members if is_for_each else [page]
            with suppress(Unreadable):
                texts = [as_text(m.value) for s in scopes for some in s.matches(rule) for m in some]
                values = (read_fields(scope, {name: rule}).get(name) for scope in scopes)
                value = next((each for each in values if each is not None), None)
        code = rule.currency_as_selector if name == "currency" else None
        found.append(
            FieldMatch(
                name=name,
                selector=" ".join(
                    filter(None, (rule.selector, rule.json_path, rule.regex, rule.value))
                ),
                value=f"{value:f}" if isinstance(value, Decimal) else value,
                matches=len(texts),
                texts=[collapsed(text)[:_LONGEST_TEXT] for text in texts[:_TEXTS_KEPT]],
                is_of_list=is_for_each or is_the_list,
                advice=constant_advice(code) if code and not texts else None,
            )
        )
    return found
