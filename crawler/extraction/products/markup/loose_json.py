"""JSON that is not quite JSON."""

import re
from contextlib import suppress
from html import unescape
from typing import Any

import chompjs
import orjson

_WRAPPING = re.compile(r"<!\[CDATA\[|\]\]>|<!--|-->")
_MISSING_VALUE = re.compile(r'(?<=")(\s*:\s*)(?=[,}])')
_BARE_QUOTE = re.compile(r'(?<!\\)"')
_MISSING_COMMA = re.compile(r'(["\d\]}])([ \t\r]*\n\s*"[\w@]+"\s*:)')
_ESCAPED_KEY = re.compile(r"\{\s*&(?:amp;)?(?:quot|#0*34|#x22);")
_COMMENT_LINE = re.compile(r'(?<=[,{\n])[ \t]*//[^\n"]{0,200}(?=\n\s*")')
_MAX_ESCAPES = 2
_OPENING = 200
# A value ends at the first quote that the next key, or the end of its object, follows.
# Atomic, since Python before 3.11.5 loses its place in a possessive repeat of a group.
_STRING = re.compile(
    r'("\s*:\s*")((?>(?:[^"\\]++|\\.|"(?!\s*+,?\s*+(?:"[^"\n]{1,60}"\s*:|[}\]])))*))', re.S
)
_BAD_ESCAPE = re.compile(r'(\\["\\/bfnrtu])|\\')


def parsed(text: str) -> Any:
    """JSON as shops' templates write it, or None when nothing can be made of it."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        pass
    for _ in range(_MAX_ESCAPES):
        if _ESCAPED_KEY.search(text, 0, _OPENING):
            text = unescape(text)
    text = _COMMENT_LINE.sub("", text)
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(_STRING.sub(_with_stray_quotes_escaped, text))
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(text + "}")  # A template's condition swallowed the last brace.
    try:
        return list(chompjs.parse_js_objects(_mended(text), loader_kwargs={"strict": False}))
    except (ValueError, RecursionError):
        return None


def _mended(text: str) -> str:
    text = _MISSING_VALUE.sub(r"\1null", _WRAPPING.sub("", text))
    text = _BAD_ESCAPE.sub(lambda found: found[1] or "", text)
    return _MISSING_COMMA.sub(r"\1,\2", _STRING.sub(_with_stray_quotes_escaped, text))


def _with_stray_quotes_escaped(string: re.Match[str]) -> str:
    return string[1] + _BARE_QUOTE.sub(r'\\"', string[2])
