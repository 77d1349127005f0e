"""What a line of text says of each kind of notice, by the phrases in data/."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import StrEnum
from functools import cache, lru_cache
from typing import Any, NamedTuple

from crawler.extraction.notices.kinds import NoticeKind
from crawler.extraction.notices.phrases import PhraseIndex, folded, spellings
from crawler.package_data import read_toml

_LONGEST_READ = 400
_LONGEST_LABEL = 80
_SENTENCE_END = re.compile(r"(?<=[.!?…؟])\s|(?<=[。！？])|\s[|·•»]\s")
_CLAUSE_END = re.compile(r"\s[-/]\s|[|–—:,()：，、｜]")
_QUOTATION = re.compile(r'"[^"]{1,99}"|“[^”]{1,99}”|„[^“”]{1,99}[“”]|«[^»]{1,99}»|「[^」]{1,99}」')


class Role(StrEnum):
    """What a phrase proves. The values are the keys in the data, which data/page.toml explains."""

    LABEL = "labels"
    STATEMENT = "statements"
    WITHDRAWAL = "withdrawals"
    HINT = "hints"
    ALERT = "alerts"
    CUE = "cues"
    VETO = "unless"


class Sign(NamedTuple):
    """A phrase that was found."""

    kind: NoticeKind
    role: Role
    sentence: str

    @property
    def is_sure(self) -> bool:
        return self.role in (Role.LABEL, Role.STATEMENT, Role.WITHDRAWAL)

    @property
    def is_claim(self) -> bool:
        """Whether it can make a page a notice, alone or borne out."""
        return self.is_sure or self.role in (Role.HINT, Role.ALERT)


_Meaning = tuple[NoticeKind, Role]


@cache
def read_data(name: str) -> dict[str, Any]:
    return read_toml("crawler.extraction.notices.data", f"{name}.toml")


def signs_in(line: str) -> tuple[Sign, ...]:
    return _signs_in(line[:_LONGEST_READ])


@lru_cache(maxsize=2048)
def _signs_in(line: str) -> tuple[Sign, ...]:
    """Cached, as a site's pages share many lines, and the rules ask of each more than once."""
    # In quotation marks within a sentence, a notice is being written about.
    if (unquoted := _QUOTATION.sub(" ", line)) != line and folded(unquoted):
        line = unquoted
    signs: list[Sign] = []
    for sentence in _SENTENCE_END.split(line):
        words = folded(sentence)
        meanings = [meaning for _, meaning in _partial().found_in(words)]
        if len(sentence) <= _LONGEST_LABEL:
            clauses = _CLAUSE_END.split(sentence)
            for clause in [words, *map(folded, clauses)] if len(clauses) > 1 else [words]:
                meanings += _as_a_whole(clause)
        found = [Sign(kind, role, sentence.strip()) for kind, role in dict.fromkeys(meanings)]
        is_supposed = found and re.match(read_data("page")["supposing"], words)
        signs += [sign for sign in found if not (is_supposed and sign.is_sure)]
    return tuple(signs)


def _as_a_whole(words: str) -> Sequence[_Meaning]:
    whole = _whole()
    # Of "Error 404" nothing is left without the fillers.
    rest = _without_fillers(words) or ("404" if "404" in words else "")
    return whole.get(words) or whole.get(rest, ())


def is_filler(line: str) -> bool:
    """Whether it says no more than "Oops!" or "We are sorry"."""
    return not _without_fillers(folded(line))


def _without_fillers(words: str) -> str:
    fillers, rest = _fillers(), words.split()
    while (
        rest
        and rest[0] in _filler_starts()
        and (size := next((n for n in (4, 3, 2, 1) if " ".join(rest[:n]) in fillers), 0))
    ):
        del rest[:size]
    while rest and rest[-1] in fillers:
        rest.pop()
    return " ".join(rest)


@cache
def _fillers() -> frozenset[str]:
    return frozenset(word for phrase in read_data("page")["fillers"] for word in spellings(phrase))


@cache
def _filler_starts() -> frozenset[str]:
    return frozenset(filler.partition(" ")[0] for filler in _fillers())


@cache
def _whole() -> dict[str, list[_Meaning]]:
    meanings = defaultdict(list)
    for phrase, meaning in _phrases(Role.LABEL, Role.HINT, Role.ALERT):
        for spelling in spellings(phrase):
            meanings[spelling].append(meaning)
    return dict(meanings)


@cache
def _partial() -> PhraseIndex[_Meaning]:
    return PhraseIndex(_phrases(Role.STATEMENT, Role.WITHDRAWAL, Role.CUE, Role.VETO))


def _phrases(*roles: Role) -> Iterator[tuple[str, _Meaning]]:
    for kind in NoticeKind:
        for language in read_data(kind.name.lower()).values():
            for role in roles:
                yield from ((phrase, (kind, role)) for phrase in language.get(role, ()))
