"""The JSON in a reply, a script or an attribute. None is mended: half of it would mislead."""

import json
import re
from contextlib import suppress
from typing import Any

import chompjs

_GUARD = r"\)\]\}'?,?|while ?\((?:1|true)\);?|for ?\(;;\);?|\{\} ?&&"
_CALLBACK = r"(?:/\*\*/\s*+)?(?:typeof [\w$.]++ ?===? ?.function. ?&& ?)?[\w$.]++\s*+\("
_OPENING = re.compile(
    rf"""[\s\ufeff]*+(?:(?:{_GUARD}|{_CALLBACK})\s*+)?(?=\{{\s*+["}}]|\[\s*+[\[\]{{"\d-])"""
)
_CLOSING = re.compile(r"[\s);]*+")
# One that is never closed matches too, or it would be scanned again from each quote in it.
_STRING = r""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|`(?:[^`\\]++|\\.)*+`?"""
_NOT_CODE = rf"{_STRING}|//[^\n]*+|/\*.*?(?:\*/|\Z)"
_OBJECT = r"""(?=\{\s*+(?:"[^"\n]{0,200}+"|'[^'\n]{0,200}+'|[\w$]++)\s*+:)"""
_LITERAL = re.compile(
    rf"{_NOT_CODE}|(?:(?<![\w$])(?P<name>[\w$]++)\s*+=|[=(,|]|\A\s*+(?:<!--)?|{_OBJECT})\s*+"
    rf"(?:(?P<bracket>(?=[{{\[]))|JSON\.parse\(\s*+(?P<quoted>{_STRING}))",
    re.S,
)
_BRACKET = re.compile(rf"{_NOT_CODE}|(?P<opens>[{{\[])|(?P<closes>[}}\]])", re.S)
_SHORTHAND = re.compile(rf"{_NOT_CODE}|![01]\b|\bvoid 0\b|\bundefined\b", re.S)
_SPELLED_OUT = {"!0": "true", "!1": "false", "void 0": "null", "undefined": "null"}
_MOST_LITERALS = 500
_LONGEST_SCRIPT_LITERAL = 2_000_000
_DECODER = json.JSONDecoder(strict=False)


class MalformedJson(ValueError):
    """It starts as JSON, and cannot be read to its end."""


def starts_as_json(text: str) -> bool:
    """Also inside a JSONP call, or behind a guard such as `)]}'`."""
    return bool(_OPENING.match(text))


def json_of_reply(text: str) -> Any:
    """None if it is something else. Raises MalformedJson."""
    if not (opening := _OPENING.match(text)):
        return None
    try:
        data, end = _DECODER.raw_decode(text, opening.end())
    except RecursionError:
        raise MalformedJson("its JSON is nested too deeply") from None
    except ValueError:
        raise MalformedJson("its JSON is cut short or malformed") from None
    if not _CLOSING.fullmatch(text, end):
        raise MalformedJson("its JSON is followed by something else")
    return data


def json_in_script(code: str) -> list[Any]:
    """Each outermost object or array. One that is assigned comes again as `{variable: it}`."""
    found: list[Any] = []
    at = 0
    while len(found) < _MOST_LITERALS and (start := _LITERAL.search(code, at)):
        data, at = None, start.end()
        if start["quoted"]:
            with suppress(ValueError, RecursionError):
                data = _DECODER.decode(chompjs.parse_js_object(f"[{start['quoted']}]")[0])
        elif start["bracket"] is not None:
            data, at = _literal_at(code, at)
        else:
            continue
        found += [data, {start["name"]: data}] if start["name"] else [data]
    return [each for each in found if each is not None]


def _literal_at(code: str, start: int) -> tuple[Any, int]:
    """Its value or None, and its end. What is inside an unreadable one must not pass for it."""
    with suppress(ValueError, RecursionError):
        return _DECODER.raw_decode(code, start)
    depth = 0
    for token in _BRACKET.finditer(code, start, start + _LONGEST_SCRIPT_LITERAL):
        depth += bool(token["opens"]) - bool(token["closes"])
        if not depth:
            return _object_of(code[start : token.end()]), token.end()
    return None, len(code)


def _object_of(literal: str) -> Any:
    plain = _SHORTHAND.sub(lambda token: _SPELLED_OUT.get(token[0], token[0]), literal)
    try:
        return chompjs.parse_js_object(plain, loader_kwargs={"strict": False})
    except (ValueError, RecursionError):
        return None
