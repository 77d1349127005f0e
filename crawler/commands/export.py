from __future__ import annotations

import argparse
import csv
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TextIO

from crawler.cells import csv_cell, json_line
from crawler.command_base import BaseCommand, cache_errors, domain_option, since_option
from crawler.errors import BadInput, ServiceUnavailable, TreadlightError
from crawler.monitoring.words import plural

if TYPE_CHECKING:
    from crawler.cache.entry import CacheEntry
Rows = Iterable[Mapping[str, object]]
Format = Callable[[TextIO, Sequence[str], Rows], int]


class Command(BaseCommand):
    summary = "Write what was stored as JSON Lines, CSV or WARC"
    arguments = "KIND [options]"
    examples = (
        "export pages -o pages.csv",
        "export changes --since 1d",
        "export warc -o pages.warc.gz",
        "export attempts --domain shop.example --since 2h",
    )

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "kind",
            metavar="KIND",
            help="pages, products, changes, attempts, items, rejects, warc, or one of `tables:`",
        )
        parser.add_argument(
            "-o",
            "--output",
            metavar="FILE",
            type=Path,
            help="a .csv, .jsonl, .warc or .warc.gz file (default: standard output)",
        )
        parser.add_argument("--domain", metavar="NAME", help="only this domain's rows")
        parser.add_argument(
            "--since",
            metavar="WHEN",
            help="only rows from this ISO date or time (UTC unless stated), or age, like 2h",
        )

    def execute(self, opts: argparse.Namespace) -> None:
        domain = domain_option(opts.domain)
        since = None if opts.since is None else since_option(opts.since)
        if opts.output:
            self.config.refuse_as_output(opts.output)
        with self.copy_if_read_only():
            if opts.kind == "warc":
                noun, count = "response", self._write_warc(opts.output, domain, since)
            else:
                noun, count = "row", self._write_rows(opts.kind, opts.output, domain, since)
        if opts.output:
            print(f"Wrote {plural(count, noun)} to {opts.output}", file=sys.stderr)

    def _write_rows(
        self, kind: str, path: Path | None, domain: str | None, since: datetime | None
    ) -> int:
        from crawler.db.read.exports import EXPORTS, export_rows, export_table
        from crawler.db.tables.schema import stored_layouts

        write = format_of(path)
        if kind in EXPORTS:
            fields = EXPORTS[kind].fields
            rows = export_rows(self.database, kind, domain=domain, since=since)
        elif kind in (layouts := stored_layouts(self.database)):
            fields = layouts[kind].table.c.keys()
            rows = export_table(self.database, layouts[kind], domain=domain, since=since)
        elif kind in self.config.tables:
            print(f"No crawl has made the table {kind} yet", file=sys.stderr)
            with output(path) as out:
                return write(out, self.config.tables[kind].key, ())
        else:
            kinds = ", ".join([*EXPORTS, "warc", *sorted({*layouts, *self.config.tables})])
            raise BadInput(f"cannot export {kind!r}: choose from {kinds}")
        with closing(rows), output(path) as out:
            return write(out, fields, rows)

    def _write_warc(self, path: Path | None, domain: str | None, since: datetime | None) -> int:
        from crawler.cache.warc import write_warc

        name = path.name.lower() if path else ""
        if path is None and sys.stdout.isatty():
            raise BadInput("a WARC is not for a terminal: add -o FILE.warc.gz")
        if path and not name.endswith((".warc", ".warc.gz")):
            raise BadInput(f"cannot tell the format of {path}: end its name with .warc or .warc.gz")
        with output(path) as out:
            entries = self._cached_entries(domain, since)
            return write_warc(out.buffer, entries, compressed=name.endswith(".gz"))

    def _cached_entries(self, domain: str | None, since: datetime | None) -> Iterator[CacheEntry]:
        domains = self.domains
        for folder in [None] if self.config.caches_in_database else self.config.cache_dirs:
            storage = self.storage_at(folder)
            with cache_errors(folder):
                if folder:
                    _require_readable(folder)
                for entry in filter(None, map(storage.get, storage.all_keys())):
                    is_recent = since is None or entry.checked_time >= since.timestamp()
                    if is_recent and domain in (None, domains.of_url(entry.url)):
                        yield entry


def _require_readable(folder: Path) -> None:
    """The cache takes a file that it may not read for a miss, which would be left out unsaid."""
    for file in chain(folder.glob("*.json"), folder.glob("*.html")):
        if not os.access(file, os.R_OK) and file.exists():
            raise ServiceUnavailable(f"cannot read {file}: run this as the cache's owner")


def write_json_lines(out: TextIO, fields: Sequence[str], rows: Rows) -> int:
    count = 0
    for row in rows:
        out.write(json_line(row) + "\n")
        count += 1
    return count


def write_csv(out: TextIO, fields: Sequence[str], rows: Rows) -> int:
    writer = csv.writer(out)
    writer.writerow(fields)
    count = 0
    for row in rows:
        writer.writerow([csv_cell(row[field]) for field in fields])
        count += 1
    return count


_FORMATS: dict[str, Format] = {".csv": write_csv, ".jsonl": write_json_lines}


def format_of(path: Path | None) -> Format:
    if path is None:
        return write_json_lines
    if path.suffix.lower() not in _FORMATS:
        raise BadInput(f"cannot tell the format of {path}: end its name with .csv or .jsonl")
    return _FORMATS[path.suffix.lower()]


@contextmanager
def output(path: Path | None) -> Iterator[TextIO]:
    """Standard output, or a file that takes the place of `path` only once it is complete."""
    try:
        with _standard_output() if path is None else _replacing(path) as out:
            yield out
    except BrokenPipeError:
        raise
    except OSError as error:
        raise TreadlightError(f"cannot write {path or 'the output'}: {error.strerror}") from None


def _standard_output() -> TextIO:
    return open(sys.stdout.fileno(), "w", encoding="utf-8", newline="", closefd=False)


@contextmanager
def _replacing(path: Path) -> Iterator[TextIO]:
    target = path.resolve()
    if target.exists() and not target.is_file():  # a named pipe must be written, not replaced
        with _opened(target, "w", shown=path) as out:
            yield out
        return
    draft = target.with_name(f".treadlight-{os.urandom(6).hex()}.part")
    out = _opened(draft, "x", shown=path)
    try:
        with out:
            if target.exists():
                shutil.copymode(target, draft)
            yield out
            out.flush()
            os.fsync(out.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _opened(path: Path, mode: Literal["w", "x"], shown: Path) -> TextIO:
    try:
        return path.open(mode, encoding="utf-8", newline="")
    except OSError as error:
        raise BadInput(f"cannot write {shown}: {error.strerror}") from None
