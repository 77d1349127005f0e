"""A sheet's cells, whatever kind of file held them, and the limits on their number.

A cell is the text that it shows. Where a workbook knows more, it is a subclass of `str`.
"""

from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Self

from crawler.errors import BadInput

MAX_FILE_BYTES = 64 * 2**20
MAX_UNPACKED_BYTES = 256 * 2**20
MAX_COMPRESSION = 200
"""Of a large part of a workbook. Real ones unpack to about 10 times their size."""
MAX_ROWS = 250_000
MAX_COLUMNS = 256
MAX_CELLS = 8_000_000


class Number(str):
    """A cell that holds a number, so that its separators are not in doubt."""

    __slots__ = ("amount", "sign")
    amount: Decimal
    sign: str | None
    """The currency's, from the number format."""

    def __new__(cls, text: str, amount: Decimal, sign: str | None) -> Self:
        cell = super().__new__(cls, text)
        cell.amount, cell.sign = amount, sign
        return cell


class Date(str):
    """A cell that holds a date or a time, perhaps because the spreadsheet took 12.05 for one."""

    __slots__ = ()


class LinkedCell(str):
    """A cell that leads somewhere."""

    __slots__ = ("target",)
    target: str

    def __new__(cls, text: str, target: str) -> Self:
        cell = super().__new__(cls, text)
        cell.target = target
        return cell


class Uncalculated(str):
    """A formula whose result the file does not hold."""

    __slots__ = ()


@dataclass(slots=True)
class Sheet:
    """The rows of a CSV file, or of one sheet of a workbook, that are not empty."""

    path: Path
    name: str | None = None
    rows: dict[int, list[str]] = field(default_factory=dict)
    """By their numbers, as an editor or a spreadsheet shows them."""
    separator: str | None = None

    def place(self, line: int) -> str:
        """How a message names a row."""
        if self.name is None:
            return f"{self.path}:{line}"
        return f"{self.path}, sheet {self.name!r}, row {line}"


def column_letters(index: int) -> str:
    return (column_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def past_limit(path: Path, limit: int, what: str) -> BadInput:
    return BadInput(f"{path} has more than the limit of {limit:,} {what}")
