"""Finds any of thousands of phrases in a short text, whatever its case, accents and punctuation.

In a phrase, `(a|b|)` is a choice, `*` is any ending of a word, and ` ... ` is a few other words.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import product
from typing import Generic, TypeVar

T = TypeVar("T")

_KEY_LENGTH = 5
_GAP = " ... "
_LONGEST_GAP = 45
_CHOICE = re.compile(r"\(([^()]*)\)")
_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u0655\xad\u200b-\u200f]")
# Scripts that have no spaces, or that join particles to words: Hebrew, Arabic, Thai and CJK.
_JOINED = "\u05d0-\u05ea\u0621-\u064a\u0e01-\u0e4e\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3"
_JOINED_RUN = re.compile(f"[{_JOINED}]+")
_WORD = re.compile(rf"[{_JOINED}]+|[^\W_{_JOINED}]+")
_PHRASE_WORD = re.compile(rf"[{_JOINED}]+|[^\W_{_JOINED}]+\*?")


def folded(text: str) -> str:
    """Only the words, in lower case and without accents."""
    return " ".join(_WORD.findall(_unaccented(text)))


def _unaccented(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return unicodedata.normalize("NFC", bare).replace("ı", "i")


def spellings(phrase: str) -> list[str]:
    """Each way of making the phrase's choices, folded."""
    choices = (part.split("|") for part in _CHOICE.split(_unaccented(phrase)))
    return [" ".join(_PHRASE_WORD.findall("".join(parts))) for parts in product(*choices)]


class PhraseIndex(Generic[T]):
    """Phrases, each with a meaning. Only those that share a word with a text are tried on it."""

    def __init__(self, phrases: Iterable[tuple[str, T]]) -> None:
        self._phrases = list(phrases)
        self._by_key: dict[str, list[int]] = defaultdict(list)
        for position, (phrase, _) in enumerate(self._phrases):
            for key in {_keys_of(each)[0] for each in spellings(phrase.partition(_GAP)[0])}:
                self._by_key[key].append(position)

    def found_in(self, words: str) -> list[tuple[str, T]]:
        """What matched in the folded `words`, and its meaning."""
        keys = _keys_in(words)
        found = []
        for position in sorted(
            {n for key in self._by_key.keys() & keys for n in self._by_key[key]}
        ):
            phrase, meaning = self._phrases[position]
            # A pattern takes milliseconds to compile, so most are never made.
            is_possible = all(any(map(keys.issuperset, part)) for part in _needs(phrase))
            if is_possible and (match := _pattern(phrase).search(words)):
                found.append((match[0], meaning))
        return found


@cache
def _needs(phrase: str) -> list[set[tuple[str, ...]]]:
    """For each part of it, the keys of each spelling."""
    return [set(map(_keys_of, spellings(part))) for part in phrase.split(_GAP)]


def _keys_of(spelling: str) -> tuple[str, ...]:
    """What `_keys_in` gives for every text that holds this spelling. The likely rarest is first."""
    if run := _JOINED_RUN.search(spelling):
        return (run[0][:2],)
    words = (word for word in spelling.split() if word[-1] != "*" or len(word) > _KEY_LENGTH)
    return tuple(word[:_KEY_LENGTH] for word in sorted(words, key=len, reverse=True))


def _keys_in(words: str) -> set[str]:
    keys = {word[:_KEY_LENGTH] for word in words.split()}
    if not words.isascii():
        for run in _JOINED_RUN.findall(words):
            keys.update(run, map(str.__add__, run, run[1:]))
    return keys


@cache
def _pattern(phrase: str) -> re.Pattern[str]:
    parts = ("|".join(map(_expression, spellings(part))) for part in phrase.split(_GAP))
    return re.compile(f".{{0,{_LONGEST_GAP}}}?".join(f"(?:{part})" for part in parts))


def _expression(spelling: str) -> str:
    start, end = ("" if _JOINED_RUN.match(spelling[at]) else r"\b" for at in (0, -1))
    spaced = spelling.replace(" ", " ?") if _JOINED_RUN.search(spelling) else spelling
    return start + spaced.replace("*", r"\w*+") + end
