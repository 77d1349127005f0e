from collections.abc import Iterable
from typing import Any

from scrapy.exporters import CsvItemExporter

from crawler.cells import csv_cell


class CsvExporter(CsvItemExporter):
    """Scrapy's CSV feed, with the cells of `export`: safe in a spreadsheet, JSON when nested."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.csv_writer = _CellWriter(self.csv_writer)  # type: ignore[assignment]


class _CellWriter:
    """Below the exporter, it also gets the headings, and what a field's serializer returns."""

    def __init__(self, writer: Any) -> None:
        self._writer = writer

    def writerow(self, values: Iterable[object]) -> None:
        self._writer.writerow(map(csv_cell, values))
