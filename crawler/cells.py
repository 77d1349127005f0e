"""A value as one line of JSON, or as one CSV cell."""

import json
import re

from crawler.controls import without_controls

# JSON allows these inside strings, but terminals obey them, or some readers end a line at them.
_UNESCAPED = re.compile(r"[\x7f-\x9f\u2028\u2029\u202d\u202e]")
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")
_encode = json.JSONEncoder(ensure_ascii=False, default=str).encode


def json_line(value: object) -> str:
    return escape_controls(_encode(value))


def escape_controls(encoded: str) -> str:
    """Of JSON, whose value stays the same."""
    if encoded.isascii() and "\x7f" not in encoded:
        return encoded
    return _UNESCAPED.sub(lambda found: f"\\u{ord(found[0]):04x}", encoded)


def csv_cell(value: object) -> object:
    if isinstance(value, dict | list):
        try:
            return json_line(value)
        except (TypeError, ValueError):  # A spider's item may hold anything.
            return repr(value)
    if not isinstance(value, str):
        return value
    text = without_controls(value)
    # A spreadsheet would run a site's text as a formula; the apostrophe marks it as text.
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text
