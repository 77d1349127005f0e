import re
from typing import Any

import chompjs
import orjson

_WRAPPING = re.compile(r"<!\[CDATA\[|\]\]>|<!--|-->")
_MISSING_VALUE = re.compile(r'(?<=")(\s*:\s*)(?=[,}])')
_STRING_LINE = re.compile(r'^([ \t]*"[\w@]+"\s*:\s*")(.*)("[ \t\r,]*)$', re.M)
_BARE_QUOTE = re.compile(r'(?<!\\)"')
_MISSING_COMMA = re.compile(r'(["\d\]}])([ \t\r]*\n\s*"[\w@]+"\s*:)')
_BAD_ESCAPE = re.compile(r'(\\["\\/bfnrtu])|\\')


def parsed(text: str) -> Any:
    """JSON as shops' templates write it, or None when nothing can be made of it."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        pass
    try:
        return list(chompjs.parse_js_objects(_mended(text), loader_kwargs={"strict": False}))
    except (ValueError, RecursionError):
        return None


def _mended(text: str) -> str:
    text = _MISSING_VALUE.sub(r"\1null", _WRAPPING.sub("", text))
    text = _BAD_ESCAPE.sub(lambda found: found[1] or "", text)
    return _MISSING_COMMA.sub(r"\1,\2", _STRING_LINE.sub(_with_quotes_escaped, text))


def _with_quotes_escaped(line: re.Match[str]) -> str:
    if re.search(r'"\s*:', line[2]):
        return line[0]
    return line[1] + _BARE_QUOTE.sub(r'\\"', line[2]) + line[3]
