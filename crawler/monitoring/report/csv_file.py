"""The report as CSV: one row for each product."""

import csv
from decimal import Decimal
from typing import TextIO

from crawler.cells import csv_cell
from crawler.monitoring.report.contents import Report
from crawler.monitoring.report.grid import products_grid
from crawler.monitoring.words import one_line


def write_csv(out: TextIO, report: Report) -> None:
    grid = products_grid(report)
    writer = csv.writer(out)
    writer.writerow(_text(column.key) for column in grid.columns)
    for row in grid.rows():
        cells: list[object] = [""] * len(grid.columns)
        for column, cell in row.cells.items():
            if cell is not None:
                cells[column] = f"{cell:f}" if isinstance(cell, Decimal) else _text(str(cell))
        writer.writerow(cells)


def _text(text: str) -> object:
    return csv_cell(one_line(text))
