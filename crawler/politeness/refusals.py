"""Short refusals that name no check: they give a reference, or blame the visitor's network."""

import re
from collections.abc import Iterator
from string import ascii_lowercase

from crawler.politeness.patterns import find
from crawler.politeness.signatures import SIGNATURES

_REFUSAL = SIGNATURES.refusal
_SENTENCE_END = re.compile(r"[.!?](?:\s|$)|[。！？]")
_IP_ADDRESS = re.compile(r"\b\d{1,3}(?:\.\d{1,3}){3}\b")
# Five characters or more, with two digits or more. A date, a version or an address is none.
_REFERENCE_NUMBER = re.compile(
    r"(?<![a-z\d.-])(?=(?:[a-z.-]{0,12}\d){2})"
    r"(?!(?:\d{4}-\d\d-\d\d|(?:\d{1,3}\.){2,3}\d{1,4})\.?(?![a-z\d.-]))[a-z\d.-]{4,}[a-z\d]"
)
_FROM_A_DIGIT = re.compile(r"\d[a-z\d.-]*")
_LONG_NUMBER, _DIGITS = 16, 6
_LONGEST_LABEL = 30


def as_refusal(status: int, length: int, words: str) -> str | None:
    """Why a page with this length of text, and these words, is one."""
    if status not in _REFUSAL.statuses or length > _REFUSAL.max_text:
        return None
    signs = _filed_refusal(words) or _refusal_of_origin(words) or _refusal_of_pace(length, words)
    if not signs or find(_REFUSAL.otherwise, words):
        return None
    return "says " + ", ".join(f'"{sign}"' for sign in signs)


def _filed_refusal(words: str) -> tuple[str, str] | None:
    for number in _reference_numbers(words):
        before = words[max(0, number.start() - _LONGEST_LABEL) : number.start()]
        label = find(_REFUSAL.reference, before)
        is_long = len(number[0]) >= _LONG_NUMBER and sum(map(str.isdigit, number[0])) >= _DIGITS
        # A product has a "Ref." too.
        if not is_long and label in (None, "ref"):
            continue
        reason = find(_REFUSAL.denial, words) or find(_REFUSAL.traffic, words)
        if reason := reason or (label and find(_REFUSAL.apology, words)):
            return reason, label or number[0][:_LONGEST_LABEL]
    return None


def _reference_numbers(words: str) -> Iterator[re.Match[str]]:
    """Looked for only around digits, which most of a text is not."""
    for digits in _FROM_A_DIGIT.finditer(words):
        start = len(words[: digits.start()].rstrip(f"{ascii_lowercase}.-"))
        if number := _REFERENCE_NUMBER.match(words, start):
            yield number


def _refusal_of_origin(words: str) -> tuple[str, str] | None:
    origin = find(_REFUSAL.origin, words)
    if origin and _IP_ADDRESS.search(words):
        reason = find(_REFUSAL.denial, words) or find(_REFUSAL.apology, words)
        if reason := reason or find(_REFUSAL.traffic, words):
            return reason, origin
    for sentence in _SENTENCE_END.split(words) if origin else ():
        if not (origin := find(_REFUSAL.origin, sentence)):
            continue
        if reason := find(_REFUSAL.denial, sentence) or find(_REFUSAL.traffic, sentence):
            return reason, origin
    if traffic := find(_REFUSAL.traffic, words):
        reason = find(_REFUSAL.denial, words) or find(_REFUSAL.detected, words)
        return (reason, traffic) if reason else None
    return None


def _refusal_of_pace(length: int, words: str) -> tuple[str] | None:
    too_fast = length <= SIGNATURES.interstitial.bare_text and find(_REFUSAL.too_fast, words)
    return (too_fast,) if too_fast else None
