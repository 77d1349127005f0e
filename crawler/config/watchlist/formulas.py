"""The little of a spreadsheet's formulas that is needed to find a link or a text."""

import re
from collections.abc import Callable

from crawler.config.watchlist.sheet import LinkedCell

_TEXT = r'"(?:[^"]|"")*"'
_TERM = re.compile(rf"({_TEXT})|\$?([A-Z]{{1,3}})(\d+)")
_JOINED = rf"(?:{_TERM.pattern})(?:\s*&\s*(?:{_TERM.pattern}))*"
_HYPERLINK = re.compile(
    rf"=?\s*HYPERLINK\(\s*(?P<target>{_JOINED})\s*(?:[,;].*)?\)\s*", re.I | re.S
)
_KEPT_AS_TEXT = re.compile(rf"=({_TEXT})|'([\d=+@-][^']*)")

CellLookup = Callable[[str, int], str | None]
"""From a column's letters and a row's number."""


def link_target(formula: str, cell_at: CellLookup) -> str | None:
    """Where HYPERLINK() leads, if that is texts and cells joined by `&`."""
    if not (call := _HYPERLINK.fullmatch(formula)):
        return None
    parts = []
    for text, letters, line in _TERM.findall(call["target"]):
        part = _unquoted(text) if text else cell_at(letters, int(line))
        if part is None:
            return None
        parts.append(part)
    return "".join(parts)


def as_typed(cell: str) -> str:
    """What a spreadsheet shows for a CSV cell: exports write `="007"` or `'007` to keep a text."""
    if not cell.startswith(("=", "'")):
        return cell
    if kept := _KEPT_AS_TEXT.fullmatch(cell):
        return _unquoted(kept[1]) if kept[1] else kept[2]
    target = link_target(cell, lambda letters, line: None)
    return LinkedCell(target, target) if target else cell


def _unquoted(text: str) -> str:
    return text[1:-1].replace('""', '"')
