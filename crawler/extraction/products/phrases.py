"""Finds the phrases of the files in `data/` in short texts. `data/words.toml` gives the syntax.

Phrases are looked up word by word in a trie, so thousands cost no more than a few.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from operator import itemgetter
from typing import Any, Generic, NamedTuple, TypeVar

from crawler.package_data import read_toml

AMOUNT = "¤"
_UNSPACED = "\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af"
_WORD = rf"[{_UNSPACED}]|[^\W\d_{_UNSPACED}]+"
_TOKEN = re.compile(rf"{_WORD}|\d+(?:[.,]\d+)*|[/=:+%×~≈{AMOUNT}]")
_PATTERN_TOKEN = re.compile(rf"\{{\w+\}}|[#_]|\*?(?:{_TOKEN.pattern})\*?")
_ACCENTS = re.compile("[\u0300-\u036f\u064b-\u0655]")
_SEPARATOR = re.compile(r"[,\n]")
_SHORTEST_STEM = 3
_LONGEST_WORD = 30
_MEANING = ""
T = TypeVar("T")


@cache
def data(name: str) -> dict[str, Any]:
    """The contents of one file in `data/`."""
    return read_toml("crawler.extraction.products.data", f"{name}.toml")


def listed(text: str) -> list[str]:
    """The entries of a data file's list, which commas or line ends separate."""
    return list(filter(None, map(str.strip, _SEPARATOR.split(text))))


def folded(text: str) -> str:
    """Without case, accents and full-width forms."""
    if text.isascii():
        return text.lower()
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", plain).replace("ı", "i")


def tokens(text: str) -> list[str]:
    """Words, numbers and the few symbols that phrases use."""
    return _TOKEN.findall(folded(text))


class Match(NamedTuple, Generic[T]):
    """A phrase's meaning, and the tokens that it covers."""

    meaning: T
    start: int
    end: int


class Phrases(Generic[T]):
    """Phrases, each with one meaning. Of two that are the same, the later one holds."""

    def __init__(self, phrases: Iterable[tuple[T, str]]) -> None:
        self._trie: dict[str, Any] = {}
        self._keys: set[str] = set()
        for meaning, phrase in phrases:
            node = self._trie
            keys = _PATTERN_TOKEN.findall(folded(phrase))
            self._keys.update(keys)
            for key in keys:
                node = node.setdefault(key, {})
            node[_MEANING] = ("_" in keys, meaning)
        self._groups = _groups_among(self._keys, data("words"))
        self._keys_of = lru_cache(maxsize=20_000)(self._find_keys)
        # A shop's pages repeat their captions and labels.
        self.meanings = lru_cache(maxsize=2048)(self._meanings)

    def find(self, words: list[str]) -> list[Match[T]]:
        """From left to right, the longest at each place. Two overlap only in `AMOUNT`."""
        keys = list(map(self._keys_of, words))
        found: list[Match[T]] = []
        if not any(keys):
            return found
        free = 0
        for start, first in enumerate(keys):
            is_free = first and (start >= free or words[start] == AMOUNT)
            if is_free and (match := self._longest(keys, start)):
                found.append(match)
                free = max(free, match.end)
        return found

    def covering(self, text: str) -> list[T]:
        """The meanings of a text that is nothing but phrases. Of any other, none."""
        words = tokens(text)
        found = self.find(words)
        is_covered = sum(match.end - match.start for match in found) == len(words)
        return [match.meaning for match in found] if is_covered else []

    def _meanings(self, text: str) -> tuple[T, ...]:
        return tuple(match.meaning for match in self.find(tokens(text)))

    def _longest(self, keys: list[tuple[str, ...]], start: int) -> Match[T] | None:
        best = None
        nodes = [self._trie]
        for end in range(start, len(keys)):
            if not (nodes := [node[key] for node in nodes for key in keys[end] if key in node]):
                break
            if ended := [node[_MEANING] for node in nodes if _MEANING in node]:
                # One that names its words outranks one that takes any word.
                best = Match(min(ended, key=itemgetter(0))[1], start, end + 1)
        return best

    def _find_keys(self, word: str) -> tuple[str, ...]:
        """The trie's keys that a word can stand for, the most exact first."""
        forms = [word]
        if word[0].isdigit():
            forms.append("#")
        elif word[0].isalpha() and len(word) <= _LONGEST_WORD:
            for size in range(len(word), _SHORTEST_STEM - 1, -1):
                forms += (f"{word[:size]}*", f"*{word[-size:]}")
        groups = [group for form in forms if form in self._groups for group in self._groups[form]]
        anything = ["_"] if word[0].isalpha() and "_" in self._keys else []
        return (*filter(self._keys.__contains__, forms), *dict.fromkeys(groups), *anything)


def _groups_among(keys: set[str], groups: Mapping[str, str]) -> dict[str, list[str]]:
    by_word: dict[str, list[str]] = {}
    for name, members in groups.items():
        if (key := f"{{{name}}}") in keys:
            for word in listed(folded(members)):
                by_word.setdefault(word, []).append(key)
    return by_word


@cache
def phrases_of(name: str, table: str) -> Phrases[str]:
    """One table of a data file. A phrase means the key that it is listed under."""
    lists = data(name)[table].items()
    return Phrases((key, phrase) for key, text in lists for phrase in listed(text))
