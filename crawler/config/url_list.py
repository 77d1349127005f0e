"""Reads a file of URLs: one a line, or a column of a table."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from crawler.config.textfile import read_text
from crawler.config.url_table import (
    PADDING,
    SCHEME,
    Ambiguous,
    Layout,
    layout_of,
    looks_like_url,
    rows,
)
from crawler.errors import BadInput
from crawler.urls import masked, why_unfetchable

MAX_LIST_BYTES = 512 * 2**20

_BLOCK_OF_LINES = re.compile(r"(?s:.{1,65536})(?:(?<!\n).*\n?)?")
_SPACE = re.compile(r"\s")
_SECOND_URL = re.compile(r"[,;|]https?://")
_COMMENT = re.compile(r"\s#.*")


class _Lines:
    """A text's lines, split anew for each reader: a list of them takes three times the memory."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __iter__(self) -> Iterator[str]:
        for block in _BLOCK_OF_LINES.finditer(self._text):
            yield from map(_without_comment, block[0].removesuffix("\n").split("\n"))


def read_url_list(path: Path) -> list[str]:
    return list(urls_in(path))


def urls_in(path: Path) -> Iterator[str]:
    """The file's URLs, one by one. Raises BadInput on reaching a bad line."""
    lines = _Lines(read_text(path, MAX_LIST_BYTES))
    try:
        layout = layout_of(lines, is_csv=path.suffix.lower() == ".csv")
    except Ambiguous as error:
        raise BadInput(f"{path}:{error.line}: {error}") from None
    if layout is None:
        raise BadInput(f"{path} holds no URL")
    for number, cell in _cells(path, lines, layout):
        url = _as_url(cell)
        if reason := _why_bad(url):
            raise BadInput(f"{path}:{number}: {masked(cell)!r} cannot be fetched: {reason}")
        yield url


def _without_comment(line: str) -> str:
    """Blanks a comment instead of dropping it, so that lines keep their numbers."""
    bare = line.strip(PADDING)
    is_heading = bare.startswith(("#,", "#;", "#\t"))
    return "" if not bare or (bare[0] == "#" and not is_heading) else line


def _cells(path: Path, lines: _Lines, layout: Layout) -> Iterator[tuple[int, str]]:
    if layout.separator is None:
        numbered = islice(enumerate(lines, 1), layout.start, None)
        yield from ((number, _COMMENT.sub("", line)) for number, line in numbered if line)
        return
    reader = rows(islice(lines, layout.start, None), layout.separator)
    number = layout.start + 1
    try:
        for row in reader:
            if layout.width and any(cell.strip() for cell in row[layout.width :]):
                raise csv.Error("it has more cells than the header")
            if any(map(str.strip, row)):
                yield number, row[layout.column] if layout.column < len(row) else ""
            number = layout.start + reader.line_num + 1
    except csv.Error as error:
        advice = f"put a cell that holds {layout.separator!r} between two quotation marks"
        raise BadInput(f"{path}:{number}: {error}; {advice}") from None


def _as_url(cell: str) -> str:
    url = cell.strip(PADDING)
    if url[:1] + url[-1:] in ('""', "''", "<>"):
        url = url[1:-1].strip(PADDING)
    if not SCHEME.match(url) and looks_like_url(url):
        return f"https://{url.removeprefix('//')}"
    return url


def _why_bad(url: str) -> str | None:
    if not url:
        return "the URL is missing"
    if _SPACE.search(url):
        return "it holds a space; write one URL a line, and %20 for a space in it"
    if _SECOND_URL.search(url.partition("?")[0]):
        return "it is several URLs; write one a line"
    return why_unfetchable(url)
