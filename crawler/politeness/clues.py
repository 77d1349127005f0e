"""Which signatures a page may fit. In a small page, a word is found quicker than a selector."""

import re
from collections import defaultdict
from collections.abc import Sequence

from crawler.politeness.signatures import SIGNATURES, PageSignature

_LONGEST_SEARCHED = 4096
"""Characters. Past about this, searching for every clue costs more than the selectors it saves."""
_ON_EVERY_PAGE = ""
_NAMED = re.compile(r'"[^"]*"|[#.][\w-]+')
_WORD = re.compile(r"[\w-]+")


def worth_trying(html: str) -> Sequence[PageSignature]:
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
