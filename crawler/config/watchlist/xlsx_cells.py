"""Turns a worksheet's XML into cells: values, formulas' results, links and merged ranges."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from xml.etree.ElementTree import Element

from crawler.config.watchlist.formulas import link_target
from crawler.config.watchlist.number_formats import NumberFormat, number_cell
from crawler.config.watchlist.sheet import (
    MAX_CELLS,
    MAX_COLUMNS,
    MAX_ROWS,
    Date,
    LinkedCell,
    Number,
    Sheet,
    Uncalculated,
    past_limit,
)

_DIGITS = "0123456789"
_ESCAPE = re.compile(r"_x(?![dD][89a-fA-F])([0-9A-Fa-f]{4})_")
_GENERAL = NumberFormat()


def attribute(element: Element, name: str) -> str:
    """One that has a namespace, whichever it is. Empty if there is none."""
    return next((value for key, value in element.items() if key.endswith(f"}}{name}")), "")


def text_of(string: Element) -> str:
    """Of a string, which may be in styled runs. Phonetic hints are left out."""
    text = ""
    for part in string:
        if part.tag.endswith("}t"):
            text += part.text or ""
        elif part.tag.endswith("}r"):
            text += part.findtext("{*}t", "")
    return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text) if "_x" in text else text


@lru_cache(maxsize=1024)
def _column_index(letters: str) -> int:
    if not re.fullmatch("[A-Za-z]{1,3}", letters):
        raise ValueError(f"no column is called {letters!r}")
    return sum((ord(x) - 64) * 26**n for n, x in enumerate(reversed(letters.upper()))) - 1


def _position(reference: str) -> tuple[int, int]:
    letters = reference.rstrip(_DIGITS)
    return int(reference[len(letters) :]), _column_index(letters)


@dataclass(slots=True)
class CellReader:
    """Reads the sheets of one workbook, and counts them together against the limits."""

    strings: list[str]
    formats: dict[str | None, NumberFormat]
    epoch: date
    is_calculated: bool
    """False if a program wrote the file, and put 0 for each formula's result."""
    _rows: int = 0
    _cells: int = 0
    _shared_formulas: dict[str | None, tuple[str, int]] = field(default_factory=dict)
    """Each with the row that it is written for."""

    def fill(
        self, sheet: Sheet, elements: Iterable[tuple[str, Element]], targets: dict[str, str]
    ) -> None:
        line = 0
        for name, element in elements:
            if name == "row":
                line = int(element.get("r") or line + 1)
                if row := self._row(sheet, element, line):
                    sheet.rows[line] = row
                    self._count(sheet, rows=1, cells=len(row))
            elif name == "mergeCell":
                self._merge(sheet, element.attrib["ref"])
            elif target := targets.get(attribute(element, "id")):
                fragment = element.get("location")
                for row, column in self._range(sheet, element.attrib["ref"]):
                    # A link outlives the text that was deleted from its cell.
                    if column < len(row) and row[column] and not isinstance(row[column], Number):
                        row[column] = LinkedCell(
                            row[column], f"{target}#{fragment}" if fragment else target
                        )

    def _count(self, sheet: Sheet, *, rows: int = 0, cells: int) -> None:
        self._rows += rows
        self._cells += cells
        if self._rows > MAX_ROWS:
            raise past_limit(sheet.path, MAX_ROWS, "rows")
        if self._cells > MAX_CELLS:
            raise past_limit(sheet.path, MAX_CELLS, "cells")

    def _row(self, sheet: Sheet, element: Element, line: int) -> list[str]:
        row: list[str] = []
        links = []
        column = -1
        for cell in element:
            reference = cell.get("r")
            column = _column_index(reference.rstrip(_DIGITS)) if reference else column + 1
            stored = formula = None
            for part in cell:
                if (ending := part.tag[-2:]) == "}v":
                    stored = part.text or ""
                elif ending == "is":
                    stored = text_of(part)
                elif ending == "}f":
                    formula = self._formula(part, line)
            if formula is None and not stored:
                continue
            if column >= MAX_COLUMNS:
                raise past_limit(sheet.path, MAX_COLUMNS, "columns")
            row += [""] * (column + 1 - len(row))
            if formula and self._lacks_result(cell, stored):
                row[column] = Uncalculated()
            elif stored:
                row[column] = self._value(cell, stored)
            if formula and "HYPERLINK(" in formula[0].upper():
                links.append((column, *formula))
        for column, text, written_for in links:
            row[column] = _linked(row, column, text, written_for)
        return row if any(cell or isinstance(cell, Uncalculated) for cell in row) else []

    def _formula(self, element: Element, line: int) -> tuple[str, int]:
        if element.get("t") != "shared":
            return element.text or "", line
        if element.text:
            self._shared_formulas[element.get("si")] = element.text, line
        return self._shared_formulas.get(element.get("si"), ("", line))

    def _lacks_result(self, cell: Element, stored: str | None) -> bool:
        if not stored:
            return stored is None or cell.get("t") != "str"
        return stored == "0" and not self.is_calculated

    def _value(self, cell: Element, stored: str) -> str:
        kind = cell.get("t")
        if kind == "s":
            return self.strings[int(stored)]
        if kind is None or kind == "n":
            return number_cell(stored, self.formats.get(cell.get("s"), _GENERAL), self.epoch)
        if kind == "b":
            return "TRUE" if stored == "1" else "FALSE"
        return Date(stored) if kind == "d" else stored

    def _merge(self, sheet: Sheet, reference: str) -> None:
        """A cell that is merged downwards belongs to each of its rows."""
        line, first = _position(reference.partition(":")[0])
        top = sheet.rows.get(line, [])
        if first < len(top):
            for row, column in self._range(sheet, reference):
                if column == first:
                    row += [""] * (column + 1 - len(row))
                    row[column] = top[first]

    def _range(self, sheet: Sheet, reference: str) -> Iterator[tuple[list[str], int]]:
        start, _, end = reference.partition(":")
        top, left = _position(start)
        bottom, right = _position(end) if end else (top, left)
        lines = range(top, min(bottom, next(reversed(sheet.rows), 0)) + 1)
        columns = range(left, min(right + 1, MAX_COLUMNS))
        self._count(sheet, cells=len(lines) * max(len(columns), 1))
        for line in lines:
            if row := sheet.rows.get(line):
                yield from ((row, column) for column in columns)


def _linked(row: list[str], column: int, formula: str, written_for: int) -> str:
    def cell_at(letters: str, line: int) -> str | None:
        index = _column_index(letters)
        cell = row[index] if index < len(row) else ""
        if line != written_for or isinstance(cell, Uncalculated | Date):
            return None
        # A formula sees a number's value, not its format.
        return f"{cell.amount.normalize():f}" if isinstance(cell, Number) else cell

    cell = row[column]
    target = link_target(formula, cell_at)
    if target is None:
        return LinkedCell(cell, "") if cell else cell
    return LinkedCell(cell or target, target) if target else ""
