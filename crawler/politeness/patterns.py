"""Finds any of many regular expressions in a short text, sooner than their alternation would."""

import re
from collections import defaultdict
from functools import cache

_PLAIN = r"[^\\()\[.?*+{|^$]"
# Plain text, or a choice of plain texts, that is not optional.
_START = re.compile(rf"(?:\\b)?(?:({_PLAIN}+)|\(\?:((?:{_PLAIN}|\|)+)\))(?![?*{{])")
# Many patterns are stems. This reads on to the end of a word, in scripts that have spaces.
_REST_OF_WORD = r"(?:(?=[\0-\u0dff])[^\W\d])*"


def find(patterns: tuple[str, ...], text: str) -> str | None:
    """The earliest match. No pattern may have a `|` outside a group."""
    by_start = _by_start(patterns, text.isascii())
    tried = (
        pattern for start in filter(text.__contains__, by_start) for pattern in by_start[start]
    )
    matches = filter(None, (pattern.search(text) for pattern in dict.fromkeys(tried)))
    first = min(matches, key=re.Match.start, default=None)
    return first[0] if first else None


@cache
def _by_start(patterns: tuple[str, ...], only_ascii: bool) -> dict[str, list[re.Pattern[str]]]:
    by_start = defaultdict(list)
    for pattern in patterns:
        found = _START.match(pattern)
        for start in (found[1] or found[2]).split("|") if found else [""]:
            if start.isascii() or not only_ascii:
                by_start[start].append(re.compile(f"{pattern}{_REST_OF_WORD}"))
    return dict(by_start)
