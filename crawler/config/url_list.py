"""Reads a file of URLs: one a line, or a column of a table."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from crawler.config.textfile import read_text
from crawler.errors import BadInput
from crawler.urls import masked, why_unfetchable

if TYPE_CHECKING:
    from _csv import Reader

MAX_LIST_BYTES = 512 * 2**20
_BLOCK_OF_LINES = re.compile(r"(?s:.{1,65536})(?:(?<!\n).*\n?)?")
_SPACE = re.compile(r"\s")
_SECOND_URL = re.compile(r"[,;|]https?://")
_COMMENT = re.compile(r"\s#.*")
# Copying from a web page or joining files leaves invisible characters at the edges.
PADDING = " \t\xa0\u200b\u200e\u200f\ufeff"
SEPARATORS = "\t;,|"
_SAMPLE_LINES = 200
SCHEME = re.compile(r"https?://", re.I)
_HOST = r"(?:[\w-]+\.)+(?:[^\W\d_]{2,}|xn--[\w-]+)|\d+(?:\.\d+){3}|localhost|\[[\da-f]*:[\da-f:]+\]"
_URL = re.compile(rf"https?://|(?://)?(?:{_HOST})(?::\d+)?(?:[/?#]|$)", re.I)
# A mistyped URL in the first line must not pass for a title.
_MEANT_AS_URL = re.compile(r"[\w+]*:/|https?[:/]|www\.|/\w", re.I)
_CELL_EDGE = re.compile(r'[\t;,|"]')
_URL_HEADING = re.compile(
    r"((product|page|start|final)[ _-]?)?(url|uri|link|permalink)s?|loc|page|address", re.I
)


@dataclass(frozen=True)
class UrlFileLayout:
    """Where in a file the URLs are."""

    start: int
    """Index of the first line that holds a URL."""
    separator: str | None = None
    column: int = 0
    width: int | None = None
    """The number of headings, if there is a header."""


class Ambiguous(Exception):
    """A list whose layout cannot be told, with the line that shows it."""

    def __init__(self, index: int, problem: str) -> None:
        super().__init__(problem)
        self.line = index + 1


def looks_like_url(cell: str) -> bool:
    return _URL.match(cell.strip(PADDING + "\"'<>")) is not None


def rows(lines: Iterable[str], separator: str, *, strict: bool = True) -> "Reader":
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def layout_of(lines: Iterable[str], *, is_csv: bool) -> UrlFileLayout | None:
    """The list's layout, or None if it has no URL. The lines are gone through more than once."""
    start = next((index for index, line in enumerate(lines) if line and _is_data(line)), None)
    if start is None:
        return None
    above = ["", *(line for line in islice(lines, start) if line.strip(SEPARATORS))][-1]
    sample = list(islice(filter(None, islice(lines, start, None)), _SAMPLE_LINES))
    try:
        separator = max(SEPARATORS, key=lambda one: _fit(above, sample, one))
        table = [row for row in rows(sample, separator, strict=False) if any(row)]
        header = _split(above, separator)
    except csv.Error as error:
        raise Ambiguous(start, f"not a list of URLs: {error}") from None
    if len(header) > 1 and len(table[0]) > 1 and _is_header(header, table):
        return UrlFileLayout(start, separator, _column(table, header, start), len(header))
    if _is_plainly_table(table, separator) or (
        is_csv and not above and _is_table_by_name(lines, table, separator, start)
    ):
        return UrlFileLayout(start, separator, _column(table, [], start))
    return UrlFileLayout(start)


def _is_data(line: str) -> bool:
    cells = _CELL_EDGE.split(line.partition(" #")[0])
    return bool(SCHEME.search(line)) or any(
        looks_like_url(cell) or _MEANT_AS_URL.match(cell.strip()) for cell in cells
    )


def _split(line: str, separator: str) -> list[str]:
    return next(rows([line], separator, strict=False), [])


def _fit(above: str, sample: list[str], separator: str) -> tuple[int, bool]:
    """How many lines the separator splits so as to set a URL apart, and if the header agrees."""
    split = [_split(line, separator) for line in sample]
    found = sum(len(row) > 1 and any(map(looks_like_url, row)) for row in split)
    return found, len(_split(above, separator)) == len(split[0]) > 1


def _is_header(header: list[str], table: list[list[str]]) -> bool:
    """Whether it is a header, rather than a title with a comma in it."""
    names_urls = any(_URL_HEADING.fullmatch(name.strip()) for name in header)
    return names_urls or all(len(row) == len(header) for row in table)


def _is_plainly_table(table: list[list[str]], separator: str) -> bool:
    """Whether the lines could not be whole URLs."""
    first = table[0]
    if len(first) < 2:
        return False
    if separator == "\t":
        return not first[1].startswith("#")
    whole = separator.join(first)
    return (
        not looks_like_url(first[0])
        or not looks_like_url(SCHEME.sub("", whole, count=1))
        or all(len(row) > 1 and not row[-1] for row in table)
        or (all(len(row) > 1 for row in table) and " " in whole.partition(" #")[0].strip())
    )


def _is_table_by_name(
    lines: Iterable[str], table: list[list[str]], separator: str, start: int
) -> bool:
    """In a .csv file with no header, a comma may end the URL or belong to it."""
    widths = set(map(len, table))
    if widths == {1}:
        return False
    if len(widths) == 1 and not all("?" in row[0] for row in table):
        return True
    index = next((n for n, line in enumerate(lines) if len(_split(line, separator)) > 1), start)
    raise Ambiguous(
        index,
        f"cannot tell whether {separator!r} is part of the URL; add a header row with a "
        "column called url, or name the file .txt to take each line whole",
    )


def _column(table: list[list[str]], header: list[str], start: int) -> int:
    cells = [(n, cell) for row in table for n, cell in enumerate(row) if looks_like_url(cell)]
    columns = {n for n, _ in cells}
    named = {n for n in columns if n < len(header) and _URL_HEADING.fullmatch(header[n].strip())}
    # Beside full URLs, a bare `shop.example` is the shop's name.
    chosen = named or {n for n, cell in cells if "/" in cell} or columns or {0}
    if len(chosen) > 1:
        numbers = " and ".join(str(n + 1) for n in sorted(chosen))
        raise Ambiguous(start, f"columns {numbers} hold URLs; call only one url, in a header row")
    return chosen.pop()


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
        url = as_url(cell)
        if reason := why_bad_url(url):
            raise BadInput(f"{path}:{number}: {masked(cell)!r} cannot be fetched: {reason}")
        yield url


def _without_comment(line: str) -> str:
    """Blanks a comment instead of dropping it, so that lines keep their numbers."""
    bare = line.strip(PADDING)
    is_heading = bare.startswith(("#,", "#;", "#\t"))
    return "" if not bare or (bare[0] == "#" and not is_heading) else line


def _cells(path: Path, lines: _Lines, layout: UrlFileLayout) -> Iterator[tuple[int, str]]:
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


def as_url(cell: str) -> str:
    url = cell.strip(PADDING)
    if url[:1] + url[-1:] in ('""', "''", "<>"):
        url = url[1:-1].strip(PADDING)
    if not SCHEME.match(url) and looks_like_url(url):
        return f"https://{url.removeprefix('//')}"
    return url


def why_bad_url(url: str) -> str | None:
    if not url:
        return "the URL is missing"
    if _SPACE.search(url):
        return "it holds a space; write one URL a line, and %20 for a space in it"
    if _SECOND_URL.search(url.partition("?")[0]):
        return "it is several URLs; write one a line"
    return why_unfetchable(url)
