"""CSV with any separator."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass

from proxies.formats.fields import Defaults, ListError, choose_columns, located
from proxies.formats.lines import is_blank, is_title, parse_record
from proxies.proxy import Proxy

_SEPARATORS = ",;\t| "
_USUAL_ORDER = ("host", "port", "username", "password")
_ROW_WITHOUT_HEADER = re.compile(r'\s*"?[\w-]+\.[\w.-]+"?([,;\t| ]) *"?\d+"?(\1|\s*$)')


@dataclass(frozen=True, slots=True)
class TableLayout:
    """How a CSV file is laid out."""

    separator: str
    header: tuple[str, ...]
    first_row: int
    """An index into the lines."""
    is_padded: bool = False
    """Whether spaces around a password are layout, as they are in the header."""


def find_table(lines: list[str]) -> TableLayout | None:
    """Looks past titles and comments, as far as the first line that holds a proxy."""
    for index, line in enumerate(lines):
        if is_blank(line):
            continue
        for separator in _SEPARATORS:
            if _is_header(cells := _cells(line, separator), separator):
                is_padded = f"{separator} " in line or any(c != c.strip() for c in cells)
                return TableLayout(separator, cells, index + 1, is_padded)
        if row := _ROW_WITHOUT_HEADER.match(line):
            return TableLayout(row[1], _USUAL_ORDER, index, f"{row[1]} " in line)
        if not (is_title(line.strip()) or line.startswith("sep=")):
            break
    return None


def parse_table(
    lines: list[str], table: TableLayout, layout: str | None, defaults: Defaults
) -> list[Proxy]:
    columns, proxies = choose_columns(table.header), []
    for number, cells in _rows(lines, table):
        with located(f"line {number}"):
            if any(cell.strip() for cell in cells[len(table.header) :]):
                raise ListError("it has too many columns; quote a value that holds the separator")
            if columns.get("username", len(cells)) < len(cells) <= columns.get("password", -1):
                raise ListError("it ends before the password")
            values = {field: cells[at] for field, at in columns.items() if at < len(cells)}
            proxies.append(parse_record(values, layout, defaults))
    return proxies


def _rows(lines: list[str], table: TableLayout) -> Iterator[tuple[int, list[str]]]:
    """Each with the number of its first line."""
    # Comments go before the reader sees them, or a quote in one would swallow the next row.
    body = ("\n" if is_blank(line) else f"{line}\n" for line in lines[table.first_row :])
    skips_spaces = table.is_padded or table.separator == " "
    reader = csv.reader(body, delimiter=table.separator, skipinitialspace=skips_spaces, strict=True)
    number = table.first_row + 1
    try:
        for cells in reader:
            if cells and choose_columns(cells) != choose_columns(table.header):
                yield number, [cell.strip() for cell in cells] if table.is_padded else cells
            number = table.first_row + reader.line_num + 1
    except csv.Error:
        raise ListError(f"line {number}: its quotes do not match") from None


def _cells(line: str, separator: str) -> tuple[str, ...]:
    try:
        return tuple(next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
    except csv.Error:
        return ()


def _is_header(cells: tuple[str, ...], separator: str) -> bool:
    columns = choose_columns(cells)
    if separator == " " and len(columns) < len([cell for cell in cells if cell]):
        return False  # A title such as "Proxy list by country".
    return "host" in columns and len([cell for cell in cells if cell.strip()]) > 1
