"""JMESPath, and the lists that an expression runs through."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions
from jmespath.visitor import TreeInterpreter

_Node = Any
"""Of JMESPath's syntax tree: a dict with `type`, `children` and perhaps `value`."""
_ITSELF: _Node = {"type": "identity", "children": []}
_INTERPRETER = TreeInterpreter()
_KEY_IN_BRACKETS = re.compile(r"""\[['"]([^'".]+)['"]\]""")
_STEP = re.compile(r"(?P<key>[\w@$:-]+(?: \w+)*)(?P<rest>\[.*)?")


@dataclass(frozen=True, slots=True)
class JsonPath:
    """A compiled expression, or a part of one."""

    tree: _Node

    @classmethod
    def of(cls, written: str) -> Self:
        """Raises ValueError. JMESPath alone notices a bad call only when it is reached."""
        try:
            tree = jmespath.compile(written).parsed
        except (JMESPathError, RecursionError):
            advice = '; leave out the "$."' if written.startswith("$.") else ""
            if meant := _as_meant(written):
                advice += f"; did you mean json: {meant}?"
            raise ValueError(f"{written!r} is not valid JMESPath{advice}") from None
        for name, given in _calls(tree):
            if not (function := Functions.FUNCTION_TABLE.get(name)):
                raise ValueError(f"JMESPath has no function {name}()")
            taken = function["signature"]
            if given < len(taken) or (given > len(taken) and not taken[-1].get("variadic")):
                raise ValueError(f"{name}() takes {len(taken)} in its brackets, not {given}")
        return cls(tree)

    def search(self, data: object) -> Any:
        """None also if the data does not suit it, as when a text is compared with a number."""
        try:
            return _INTERPRETER.visit(self.tree, data)
        except (ValueError, TypeError, OverflowError, RecursionError):
            return None

    def steps(self) -> tuple["JsonPath", ...]:
        """`a[*].b[*].c` as `a`, `b` and `c`: each list, then what is read from its elements.

        Run whole, it would drop the elements that lack `c`, and so lose whose values the rest are.
        """
        return tuple(map(JsonPath, _steps(self.tree)))


def _as_meant(written: str) -> str | None:
    """A path in the manner of JSONPath or JavaScript as JMESPath, quoted for YAML."""
    path = ""
    for step in re.sub(r"^\$?\.|^\$(?=\[)", "", _KEY_IN_BRACKETS.sub(r".\1", written)).split("."):
        key, rest = parts.groups("") if (parts := _STEP.fullmatch(step)) else ("", step)
        if key.isdecimal():
            path += f"[{key}]{rest}"
        elif key and not (key.isascii() and key.isidentifier()):
            path += f".{json.dumps(key, ensure_ascii=False)}{rest}"
        else:
            path += f".{step}"
    try:
        jmespath.compile(path := path.removeprefix("."))
    except (JMESPathError, RecursionError):
        return None
    return "'" + path.replace("'", "''") + "'"


def _calls(node: _Node) -> Iterator[tuple[str, int]]:
    if node["type"] == "function_expression":
        yield node["value"], len(node["children"])
    for child in node["children"]:
        if isinstance(child, dict):
            yield from _calls(child)


def _steps(node: _Node) -> list[_Node]:
    kind, children = node["type"], node["children"]
    if kind == "subexpression" and len(last := _steps(children[-1])) > 1:
        return [_chained(*children[:-1], last[0]), *last[1:]]
    if kind == "projection":
        whole, each = children
        outer = _steps(whole["children"][0]) if whole["type"] == "flatten" else [whole]
        return [*outer, *_steps(each)]
    if kind in ("filter_projection", "value_projection"):
        whole, each, *condition = children
        return [{"type": kind, "children": [whole, _ITSELF, *condition]}, *_steps(each)]
    return [node]


def _chained(*nodes: _Node) -> _Node:
    """Flat, so that `a.b[*]` and `a.b[]` give equal trees."""
    parts = (each["children"] if each["type"] == "subexpression" else [each] for each in nodes)
    return {"type": "subexpression", "children": [node for part in parts for node in part]}
