"""Config values that point at a part of a page."""

import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from crawler.config.values import one_or_many

_TAGS = (
    "a|article|aside|body|button|div|footer|form|h[1-6]|header|html|iframe|img|input|li|link|main"
    "|meta|nav|p|script|section|span|table|title|ul"
)
# Nearly any sentence is a valid selector, so only an unmistakable start counts.
_SELECTOR = re.compile(rf"(?:(?:{_TAGS})[ >]*)*(?:[.#][A-Za-z_-]|\[[a-z-]+[\]=~|^$*])")
_LABELLED = re.compile(r"(css|text):(.*)", re.S)
_FORMS = "write `text: some words` or `css: '#selector'`, with quotes around a #"


@dataclass(frozen=True, slots=True)
class Marker:
    """A value of `blocked_if` or `not_blocked_if`: a CSS selector, or text to look for."""

    kind: Literal["css", "text"]
    value: str

    def __str__(self) -> str:
        return f'{self.kind} "{self.value}"'


def _markers(given: Any) -> list[Marker]:
    if isinstance(given, list | tuple):
        return [marker for item in given for marker in _markers(item)]
    if isinstance(given, dict):
        return [
            _marker(kind, value)
            for kind, values in given.items()
            for value in (values if isinstance(values, list) else [values])
        ]
    if not isinstance(given, str):
        raise ValueError(_FORMS)
    if labelled := _LABELLED.fullmatch(given):
        return [_marker(labelled[1], labelled[2])]
    return [_marker("css" if _SELECTOR.match(given.strip()) else "text", given)]


def _marker(kind: str, value: Any) -> Marker:
    if kind not in ("css", "text") or not isinstance(value, str) or not value.strip():
        raise ValueError(_FORMS)
    if kind == "text":
        return Marker("text", " ".join(value.split()))
    return Marker("css", _selector(value, advice="; for words, use `text:`"))


def _selector(value: str, *, advice: str = "") -> str:
    try:
        LexborHTMLParser("<p>").css_first(value)
    except SelectolaxError:
        raise ValueError(f"{value!r} is not a CSS selector{advice}") from None
    return value.strip()


Markers = Annotated[tuple[Marker, ...], BeforeValidator(_markers)]
Selectors = Annotated[
    tuple[Annotated[str, AfterValidator(_selector)], ...], BeforeValidator(one_or_many)
]
