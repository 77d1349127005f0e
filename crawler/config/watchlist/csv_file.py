"""The cells of a CSV file."""

import csv
import re
from contextlib import suppress
from io import StringIO
from itertools import islice
from pathlib import Path

from crawler.config.textfile import read_text
from crawler.config.url_list import SCHEME, SEPARATORS, looks_like_url, rows
from crawler.config.watchlist.formulas import as_typed
from crawler.config.watchlist.headings import role_of
from crawler.config.watchlist.layout import HEADER_WITHIN
from crawler.config.watchlist.sheet import (
    MAX_CELLS,
    MAX_COLUMNS,
    MAX_FILE_BYTES,
    MAX_ROWS,
    Sheet,
    past_limit,
)
from crawler.errors import BadInput

_STATED_SEPARATOR = re.compile(r'"?sep=(.)"?[\t;,|]*$', re.I | re.M)
_ESCAPED = re.compile(r"""(?:^|[\t;,|"])['=]""", re.M)
_MOST_SHARED_CELLS = 2**16
_SAMPLE_CHARACTERS = 2**18
# A separator that no text has, so that each line is one cell.
_WHOLE_LINES = "\0"


def csv_sheet(path: Path) -> Sheet:
    text = read_text(path, MAX_FILE_BYTES)
    if stated := _STATED_SEPARATOR.match(text):
        separator, text = stated[1], text[stated.end() :]
    else:
        separator = _separator_of(text[:_SAMPLE_CHARACTERS])
    sheet = Sheet(path, separator=separator)
    has_escapes = _ESCAPED.search(text) is not None
    line, cells = 1, 0
    recent: dict[str, str] = {}
    try:
        reader = rows(StringIO(text), separator)
        for row in reader:
            if any(row):
                while len(row) > MAX_COLUMNS and not row[-1]:
                    row.pop()
                cells += len(row)
                _check_limits(sheet, len(row), cells)
                if len(recent) > _MOST_SHARED_CELLS:
                    recent.clear()
                shared = map(recent.setdefault, row, row)  # Many cells repeat, and are kept once.
                sheet.rows[line] = list(map(as_typed, shared) if has_escapes else shared)
            line = reader.line_num + 1
    except (csv.Error, ValueError) as error:
        advice = 'a cell that starts with " must end with one, and any inside it be doubled'
        raise BadInput(f"{sheet.place(line)}: not CSV ({error}); {advice}") from None
    return sheet


def _check_limits(sheet: Sheet, width: int, cells: int) -> None:
    if len(sheet.rows) >= MAX_ROWS:
        raise past_limit(sheet.path, MAX_ROWS, "rows")
    if width > MAX_COLUMNS:
        raise past_limit(sheet.path, MAX_COLUMNS, "columns")
    if cells > MAX_CELLS:
        raise past_limit(sheet.path, MAX_CELLS, "cells")


def _separator_of(sample: str) -> str:
    """A URL or a decimal may hold a separator too, so the header counts for most."""
    return max(_WHOLE_LINES + SEPARATORS, key=lambda one: _fit(sample, one))


def _fit(sample: str, separator: str) -> tuple[int, int, int]:
    """The known headings of the best header, its width, and the cells that are URLs."""
    table: list[list[str]] = []
    with suppress(csv.Error):
        filled = filter(any, rows(StringIO(sample), separator, strict=False))
        table.extend(islice(filled, HEADER_WITHIN))
    headers = [
        (known, len(row))
        for row in table
        if not any(map(SCHEME.search, row)) and (known := sum(map(bool, map(role_of, row))))
    ]
    urls = sum(any(map(_is_whole_url, row)) for row in table)
    return (*max(headers, default=(0, 0)), urls)


def _is_whole_url(cell: str) -> bool:
    return looks_like_url(cell) and not re.search(r"[\t;|]|,\s", cell)
