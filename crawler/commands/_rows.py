"""Rows as JSON Lines or CSV, always in UTF-8."""

import csv
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, TextIO

from crawler.cells import csv_cell, json_line
from crawler.errors import BadInput, TreadlightError

Rows = Iterable[Mapping[str, object]]
Format = Callable[[TextIO, Sequence[str], Rows], int]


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
