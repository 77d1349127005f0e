"""Finds and reads the config file, and names the line of any mistake in it."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import yaml
from pydantic import ValidationError

from crawler.config.schema import Config
from crawler.config.textfile import read_text
from crawler.config.values import with_home
from crawler.errors import BadInput

CONFIG_NAME = "treadlight.yaml"
CONFIG_SETTING = "TREADLIGHT_CONFIG"
MAX_CONFIG_BYTES = 32 * 2**20

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_RELATIVE_SQLITE = re.compile(r"sqlite:///(?![/~])")
_SLIPS = {
    r"^ *\t": "indent with spaces, not tabs",
    r"^ *\w+:[^\s/]": "put a space after the colon",
    r"^ *(deny|follow): [^']*$": "put each pattern in single quotes",
    r"\b(json|regex): [^'\"]": "put the expression in quotes",
    r'\bregex: "': "put the pattern in single quotes",
}
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def config_path(named: str | Path | None = None) -> Path:
    """The file named here or in the environment, else the working folder's."""
    try:
        return with_home(named or os.environ.get(CONFIG_SETTING) or CONFIG_NAME)
    except ValueError as error:
        raise BadInput(f"{CONFIG_SETTING}: {error}") from None


def load_config(named: str | Path | None = None, *, may_be_empty: bool = True) -> Config:
    """From the file at `config_path`. If none is named and none is there, the defaults."""
    path = config_path(named)
    if not (named or os.environ.get(CONFIG_SETTING) or path.exists()):
        if path.with_suffix(".yml").exists():
            raise BadInput(f"found {path.with_suffix('.yml')}; rename it to {CONFIG_NAME}")
        return Config.model_validate({})
    root = _parse(path)
    folder = path.absolute().parent
    try:
        given = None if root is None else _Reader(path).plain(root)
        if given is None and not may_be_empty:
            raise BadInput(f"{path}:1: it is empty; to use the defaults, write {{}} in it")
        config = Config.model_validate(given, context={"folder": folder})
    except ValidationError as error:
        keys, problem = describe(error)
        raise BadInput(f"{path}:{_line_of(root, keys)}: {problem}") from None
    if config.database_url:
        config.database_url = _RELATIVE_SQLITE.sub(
            lambda match: f"{match[0]}{quote(str(folder))}/", config.database_url, count=1
        )
    return config


def config_from(given: Mapping[str, Any]) -> Config:
    """From Python values. Relative paths start from the working folder."""
    try:
        return Config.model_validate(dict(given))
    except ValidationError as error:
        raise BadInput(describe(error)[1]) from None


def load_for_scrapy(settings: Mapping[str, Any], *, may_be_empty: bool = True) -> Config:
    config = load_config(settings.get(CONFIG_SETTING), may_be_empty=may_be_empty)
    if settings.get("REDIS_URL") or settings.get("REDIS_HOST"):
        config.note_redis_in_settings()
    return config


def describe(error: ValidationError) -> tuple[list[str | int], str]:
    """The keys that lead to the first mistake, and one line about it."""
    first = error.errors()[0]
    keys = [*first["loc"], *first.get("ctx", {}).get("keys", ())]
    problem = first["msg"].removeprefix("Value error, ").replace("Input should", "should")
    if first["type"] in ("model_type", "dict_type"):
        problem = "should hold `key: value` lines"
        if first["input"] is None:
            problem = "is empty; put quotes around a value that starts with #"
    elif first["type"] == "tuple_type":
        problem = "should be a list"
    return keys, f"{'.'.join(map(str, keys)) or 'the config'}: {problem}"


def _parse(path: Path) -> yaml.Node | None:
    # Text pasted from a web page is indented with no-break spaces.
    text = read_text(path, MAX_CONFIG_BYTES).replace("\xa0", " ")
    try:
        root: yaml.Node | None = yaml.compose(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        line, hint = _likely_slip(text.split("\n"), line)
        raise BadInput(f"{path}:{line}: not valid YAML: {error.problem}{hint}") from None
    except yaml.YAMLError as error:
        raise BadInput(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None
    return root


def _likely_slip(lines: list[str], noticed_at: int) -> tuple[int, str]:
    """YAML notices some mistakes a line late."""
    for number in (noticed_at, noticed_at - 1):
        for slip, advice in _SLIPS.items():
            if 1 <= number <= len(lines) and re.search(slip, lines[number - 1][:1000]):
                return number, f"; {advice}"
    return noticed_at, ""


class _Reader:
    """Turns YAML nodes into values. Scalars stay text, since YAML alone takes `NO` for false."""

    def __init__(self, path: Path) -> None:
        self._path = path
        # An alias is read once, so that nested aliases cannot blow up.
        self._read: dict[yaml.Node, Any] = {}

    def plain(self, node: yaml.Node) -> Any:
        if isinstance(node, yaml.ScalarNode):
            if node.tag.endswith(":null"):
                return None
            return _VARIABLE.sub(lambda match: self._variable(match[1], node), node.value)
        if node not in self._read:
            self._read[node] = None
            is_list = isinstance(node, yaml.SequenceNode)
            self._read[node] = [*map(self.plain, node.value)] if is_list else self._mapping(node)
        return self._read[node]

    def _mapping(self, node: yaml.Node) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for key_node, value_node in node.value:
            key = str(self.plain(key_node))
            if key in own:
                raise self._mistake(key_node, f"{key} is given twice")
            own[key] = self.plain(value_node)
        merged = own.pop("<<", [])
        for other in merged if isinstance(merged, list) else [merged]:
            if not isinstance(other, Mapping):
                raise self._mistake(node, "<< should name a section")
            own = {**other, **own}
        return own

    def _variable(self, name: str, node: yaml.Node) -> str:
        if name not in os.environ:
            raise self._mistake(node, f"the environment variable {name} is not set")
        return os.environ[name]

    def _mistake(self, node: yaml.Node, problem: str) -> BadInput:
        return BadInput(f"{self._path}:{node.start_mark.line + 1}: {problem}")


def _line_of(node: yaml.Node | None, keys: Sequence[str | int]) -> int:
    line = 0
    for key in keys:
        if isinstance(node, yaml.SequenceNode) and isinstance(key, int):
            marked = node = node.value[key]
        elif isinstance(node, yaml.MappingNode):
            marked, node = next(((k, v) for k, v in node.value if k.value == key), (None, None))
        else:
            break
        line = marked.start_mark.line if marked else line
    return line + 1
