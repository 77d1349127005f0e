from __future__ import annotations

import argparse
import gc
import logging
import sys
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from crawler.command_base import BaseCommand, since_option
from crawler.commands.export import output
from crawler.errors import BadInput
from crawler.monitoring.words import one_line, plural

if TYPE_CHECKING:
    from crawler.monitoring.report.contents import Report

logger = logging.getLogger(__name__)


class Command(BaseCommand):
    summary = "Compare our prices with each shop's, for the products of the watchlist"
    examples = ("report", "report --since 1d -o prices.xlsx", "report --json")

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "--json", action="store_true", help="print a JSON line for each product"
        )
        parser.add_argument(
            "--since",
            metavar="AGE",
            default="7d",
            help="show what moved in this time, or since an ISO date or time (default: 7d)",
        )
        parser.add_argument(
            "-o", "--output", metavar="FILE", type=Path, help="an .xlsx, .csv or .jsonl file"
        )

    def execute(self, opts: argparse.Namespace) -> None:
        write = _writer(opts.output, is_json=opts.json)
        since = since_option(opts.since)
        if opts.output:
            self.config.refuse_as_output(opts.output)
        gc.disable()  # It would walk the rows again and again, and all are needed to the end.
        with self.copy_if_read_only():
            report = self._read(since)
        with output(opts.output) as out:
            write(out, report)
        if opts.output:
            products = plural(len(report.products), "product")
            print(f"Wrote {products} to {opts.output}", file=sys.stderr)

    def _read(self, since: datetime) -> Report:
        from crawler.db.listings.sync import watchlist_of
        from crawler.monitoring.report.contents import Report

        watchlist = watchlist_of(self.config)
        now = datetime.now(UTC)
        report = Report.read(self.database, self.domains, watchlist, since=since, now=now)
        if not report.products and self.config.watchlist is None:
            raise BadInput(
                "there is nothing to compare: add `watchlist: products.csv` to the config, "
                "with the columns product, our_price and url, and crawl"
            )
        for warning in (*watchlist.warnings, *report.warnings()):
            logger.warning("%s", one_line(warning))
        return report


def _writer(path: Path | None, *, is_json: bool) -> Callable[[TextIO, Report], None]:
    from crawler.monitoring.report import csv_file, json_lines, terminal

    if path is None:
        return json_lines.write_json_lines if is_json else terminal.write_text
    suffix = path.suffix.lower()
    if suffix == ".jsonl" or (is_json and suffix == ".json"):
        return json_lines.write_json_lines
    if is_json:
        raise BadInput(f"--json cannot be written to {path}: end its name with .jsonl")
    if suffix == ".csv":
        return csv_file.write_csv
    if suffix == ".xlsx":
        from crawler.monitoring.report.workbook import write_workbook

        return lambda out, report: write_workbook(out.buffer, report)
    raise BadInput(f"cannot tell the format of {path}: end its name with .xlsx, .csv or .jsonl")
