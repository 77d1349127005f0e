"""JSON: an array, an object that wraps one, or one object on each line."""

import json
import re
from collections.abc import Iterator

from proxies.formats.fields import Defaults, ListError, choose_columns, located
from proxies.formats.lines import parse_entry, parse_record
from proxies.proxy import Proxy

_WRAPPERS = ("results", "proxies", "data", "items", "list")
_START = re.compile(r'[\s\ufeff]*(\{\s*["}]|\[\s*([\[{"\]]|$))')  # But not [2001:db8::1]:8080.
_SPACE = re.compile(r"\s*")
# Numbers stay as written: a password of 1.50 is not 1.5.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str)


def looks_like_json(text: str) -> bool:
    return bool(_START.match(text))


def parse_json(text: str, layout: str | None, defaults: Defaults) -> list[Proxy]:
    entries = [entry for document in _documents(text) for entry in _entries(document)]
    proxies = []
    for number, entry in enumerate(entries, 1):
        with located(f"entry {number}"):
            if isinstance(entry, str):
                proxies.append(parse_entry(entry.strip(), layout, defaults))
            else:
                proxies.append(parse_record(_values(entry), layout, defaults))
    return proxies


def _documents(text: str) -> Iterator[object]:
    at = 0
    while (space := _SPACE.match(text, at)) and space.end() < len(text):
        try:
            document, at = _DECODER.raw_decode(text, space.end())
        except json.JSONDecodeError as error:
            raise ListError(f"line {error.lineno}: not valid JSON: {error.msg}") from None
        except RecursionError:
            raise ListError("the JSON is nested too deeply") from None
        yield document


def _entries(document: object) -> list[object]:
    while isinstance(document, dict) and (key := next((k for k in _WRAPPERS if k in document), "")):
        document = document[key]
    return document if isinstance(document, list) else [document]


def _values(entry: object) -> dict[str, str]:
    if not isinstance(entry, dict):
        raise ListError("expected a string, or an object with a host and a port")
    given = {key: value for key, value in entry.items() if value is not None}
    ordered, values = list(given.values()), {}
    for field, at in choose_columns(given).items():
        value = ordered[at]
        if field == "protocol" and isinstance(value, list) and value:
            value = value[0]
        if not isinstance(value, str):
            raise ListError(f"its {field} is not text or a number")
        values[field] = value
    return values
