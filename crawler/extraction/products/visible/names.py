"""What an element's tag, classes, id and attributes say that it is."""

import re
from enum import Flag, auto
from functools import cache, lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from crawler.extraction.products.candidates import Qualifier
from crawler.extraction.products.phrases import Phrases, data, listed

_NAMING = ("class", "id", "data-testid", "data-test", "data-price-type", "itemprop")
_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_STRUCK_TAGS = frozenset({"del", "s", "strike"})
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_SHOWN_WHEN_WIDE = re.compile(r"(?::|\bd-\w\w-)(?:block|flex|inline|grid|table)")
# `has-old-price` says what an element holds, not what it is.
_STATE = frozenset({"has", "with", "no", "show", "hide", "enable", "enabled"})
_LONGEST_NAMES = 600


class Role(Flag):
    """A part that an element plays on a shop's page."""

    NONE = 0
    PRICE = auto()
    CENTS = auto()
    FOOTNOTE = auto()
    ASIDE = auto()
    """Furniture, the cart, or other products."""
    CARD = auto()
    BANNER = auto()
    OPTION = auto()
    """One of several sizes or colours."""
    LINK = auto()
    STOCK = auto()
    BUY = auto()
    CHOSEN = auto()
    BUTTON = auto()
    DISABLED = auto()
    HIDDEN = auto()


class Names(NamedTuple):
    """What an element is named for."""

    roles: Role
    qualifiers: Qualifier

    @property
    def is_struck(self) -> bool:
        return Qualifier.STRUCK in self.qualifiers


def names_of(node: LexborNode) -> Names:
    attributes = node.attributes
    names = " ".join(filter(None, map(attributes.get, _NAMING)))
    roles, qualifiers = found = _named(names[:_LONGEST_NAMES])
    style = attributes.get("style") or ""
    if (
        node.tag in _STRUCK_TAGS
        or "line-through" in style
        or attributes.get("data-a-strike") == "true"
    ):
        found = Names(roles, qualifiers := qualifiers | Qualifier.STRUCK)
    if "hidden" in attributes or (style and _HIDING_STYLE.search(style)):
        found = Names(roles := roles | Role.HIDDEN, qualifiers)
    if "disabled" in attributes or attributes.get("aria-disabled") == "true":
        found = Names(roles | Role.DISABLED, qualifiers)
    if "true" in (attributes.get("aria-checked"), attributes.get("aria-selected")):
        found = Names(found.roles | Role.CHOSEN, qualifiers)
    return found


@lru_cache(maxsize=4096)
def _named(names: str) -> Names:
    roles, qualifiers = Role.NONE, Qualifier.NONE
    for name in names.split():
        for meaning in _meanings(name):
            if isinstance(meaning, Role):
                roles |= meaning
            else:
                qualifiers |= meaning
    if Role.HIDDEN in roles and _SHOWN_WHEN_WIDE.search(names):
        roles &= ~Role.HIDDEN
    return Names(roles, qualifiers)


@lru_cache(maxsize=8192)
def _meanings(name: str) -> tuple[Role | Qualifier, ...]:
    if name in _hiding_classes():
        return (Role.HIDDEN,)
    if ":" in name or "[" in name:  # A utility class for some state or width.
        return ()
    parts = " ".join(_PART.findall(name)).lower().split()
    states = _STATE.intersection(parts)
    if states and parts[-1] not in ("tax", "vat"):
        parts = parts[: min(map(parts.index, states))]
    return tuple(match.meaning for phrases in _phrases() for match in phrases.find(parts))


@cache
def _hiding_classes() -> frozenset[str]:
    return frozenset(listed(data("names")["hiding_classes"]))


@cache
def _phrases() -> list[Phrases[Role | Qualifier]]:
    """Roles and qualifiers apart, as `old-price` is both a price and struck out."""
    return [
        Phrases(
            (kind[key.upper()], spelling)
            for key, text in data("names")[table].items()
            for name in listed(text)
            for spelling in (name, name.replace("{price}", "price").replace(" ", ""))
        )
        for table, kind in (("roles", Role), ("qualifiers", Qualifier))
    ]
