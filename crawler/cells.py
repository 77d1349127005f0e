"""A value as one line of JSON, or as one CSV cell."""

import json
import re

# JSON allows these inside strings, but some readers end a line at them.
_LINE_BREAKS = {"\x85": "\\u0085", "\u2028": "\\u2028", "\u2029": "\\u2029"}
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")
_encode = json.JSONEncoder(ensure_ascii=False, default=str).encode


def json_line(value: object) -> str:
    line = _encode(value)
    if not line.isascii():
        for character, escaped in _LINE_BREAKS.items():
            line = line.replace(character, escaped)
    return line


def csv_cell(value: object) -> object:
    if isinstance(value, dict | list):
        try:
            return json_line(value)
        except (TypeError, ValueError):  # A spider's item may hold anything.
            return repr(value)
    # A spreadsheet would run a site's text as a formula; the apostrophe marks it as text.
    if isinstance(value, str) and _FORMULA.match(value) and not _NEGATIVE_NUMBER.fullmatch(value):
        return f"'{value}"
    return value
