"""The contents of signatures.toml and interstitial.toml, which explain each field."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from crawler.package_data import read_toml

_LONGEST_SEARCHED = 4096
"""Characters. Past about this, searching for every clue costs more than the selectors it saves."""
_ON_EVERY_PAGE = ""
_NAMED = re.compile(r'"[^"]*"|[#.][\w-]+')
_WORD = re.compile(r"[\w-]+")


@dataclass(frozen=True, slots=True)
class HeaderSignature:
    """A header by which a vendor announces its challenge."""

    vendor: str
    name: str
    values: tuple[str, ...] = ()
    statuses: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class RedirectSignature:
    """Where a vendor sends those whom it challenges."""

    vendor: str
    pattern: re.Pattern[str]


@dataclass(frozen=True, slots=True)
class PageSignature:
    """What a vendor's challenge page holds."""

    vendor: str
    selector: str = ""
    says: tuple[str, ...] = ()
    source: tuple[str, ...] = ()
    max_text: int | None = None


@dataclass(frozen=True, slots=True)
class Refusal:
    """The data of the rule for short refusals."""

    max_text: int
    statuses: tuple[int, ...]
    reference: tuple[str, ...]
    apology: tuple[str, ...]
    denial: tuple[str, ...]
    origin: tuple[str, ...]
    traffic: tuple[str, ...]
    detected: tuple[str, ...]
    too_fast: tuple[str, ...]
    otherwise: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Interstitial:
    """The data of the rule for unknown vendors."""

    max_text: int
    bare_text: int
    max_links: int
    framed_text: int
    statuses: tuple[int, ...]
    titles: tuple[str, ...]
    sure_titles: tuple[str, ...]
    demands: tuple[str, ...]
    accusations: tuple[str, ...]
    walls: tuple[str, ...]
    widget: str
    own_content: str
    message_box: str
    captcha_form: str
    app_shell: str
    reloads: tuple[str, ...]
    scripts_only: str
    sets_cookie: str
    asks_again: str
    unpacks_itself: tuple[str, ...]
    longest_script: int
    challenge_root: str
    cues: dict[str, list[str]]


@dataclass(frozen=True, slots=True)
class Signatures:
    """All that challenges are recognised by."""

    headers: tuple[HeaderSignature, ...]
    redirects: tuple[RedirectSignature, ...]
    pages: tuple[PageSignature, ...]
    interstitial: Interstitial
    refusal: Refusal


def _frozen(table: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in table.items()}


def _load() -> Signatures:
    data = read_toml(__package__, "signatures.toml")
    general = read_toml(__package__, "interstitial.toml")
    refusal = Refusal(**_frozen(general.pop("refusal")))
    return Signatures(
        headers=tuple(HeaderSignature(**_frozen(row)) for row in data["header"]),
        redirects=tuple(
            RedirectSignature(row["vendor"], re.compile(row["pattern"], re.I))
            for row in data["redirect"]
        ),
        pages=tuple(PageSignature(**_frozen(row)) for row in data["page"]),
        interstitial=Interstitial(**_frozen(general)),
        refusal=refusal,
    )


SIGNATURES = _load()


def worth_trying(html: str) -> Sequence[PageSignature]:
    """Those that a page may fit. In a small page, a word is found quicker than a selector."""
    if len(html) > _LONGEST_SEARCHED or "&#" in html:  # An escape could hide a clue.
        return SIGNATURES.pages
    found = filter(html.lower().__contains__, _SIGNATURES_BY_CLUE)
    positions = {position for clue in found for position in _SIGNATURES_BY_CLUE[clue]}
    return [SIGNATURES.pages[position] for position in sorted(positions)]


def _clues(signature: PageSignature) -> tuple[str, ...]:
    """The HTML of a page that fits holds one of them."""
    if signature.source:
        return signature.source
    if ":" in signature.selector:  # `:not` asks for what is absent.
        return (_ON_EVERY_PAGE,)
    return tuple(map(_longest_word, signature.selector.split(",")))


def _longest_word(selector: str) -> str:
    """Of an id, a class or an attribute's value. No more, since punctuation may be escaped."""
    words: list[str] = _WORD.findall(" ".join(_NAMED.findall(selector)))
    return max(words, key=len, default=_ON_EVERY_PAGE)


def _index() -> dict[str, list[int]]:
    positions = defaultdict(list)
    for position, signature in enumerate(SIGNATURES.pages):
        for clue in _clues(signature):
            positions[clue.lower()].append(position)
    return dict(positions)


_SIGNATURES_BY_CLUE = _index()
