"""The sizes of a run."""

import argparse
from collections.abc import Collection
from dataclasses import Field, dataclass, field, fields
from functools import partial
from pathlib import Path
from typing import Any


def _size(full: int, quick: int, meaning: str) -> Any:
    return field(default=full, metadata={"quick": quick, "help": meaning})


@dataclass(frozen=True)
class Options:
    only: list[str]
    peers: list[str]
    docs: Path
    runs: int = _size(3, 3, "runs of each contender")
    seconds: int = _size(20, 6, "cut a run off after this long")
    shops: int = _size(50, 50, "shops in the rows shops and stores")
    pages: int = _size(400, 400, "pages in each shop")
    revisit_shops: int = _size(50, 5, "shops in the row revisit, which is never cut off")
    paced_shops: int = _size(200, 200, "shops in the row saturation")
    search_steps: int = _size(4, 3, "runs in the search for the most shops")
    domains: int = _size(10_000, 10_000, "domains in the row queue")
    queued: int = _size(1_000_000, 1_000_000, "URLs in the long queue; the short has a tenth")
    queue_runs: int = _size(2, 1, "runs of each queue")


def parse(rows: Collection[str], peers: Collection[str]) -> Options:
    sizes: list[Field[Any]] = [size for size in fields(Options) if size.metadata]
    shortened = ", ".join(
        f"{_flag(size)} {size.metadata['quick']}"
        for size in sizes
        if size.metadata["quick"] != size.default
    )
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed")
    add = parser.add_argument
    add(
        "--only",
        type=partial(_some, rows),
        default=[*rows],
        metavar="ROW,...",
        help=f"of {', '.join(rows)}",
    )
    add(
        "--peers",
        type=partial(_some, peers),
        default=[*peers],
        metavar="PEER,...",
        help=f"of {', '.join(peers)}; or none",
    )
    add("--quick", action="store_true", help=f"short for {shortened}")
    add("--docs", type=Path, default="/usr/share/doc/python3.11/html", help="the real pages")
    for size in sizes:
        meaning = f"{size.metadata['help']} (default: {size.default})"
        add(_flag(size), type=_positive, metavar="N", help=meaning)
    given = parser.parse_args()
    values: dict[str, Any] = {
        size.name: size.metadata["quick"] if given.quick else size.default for size in sizes
    }
    values |= {name: number for name in values if (number := getattr(given, name))}
    print(" ".join(f"{_flag(size)} {values[size.name]}" for size in sizes), end="\n\n")
    return Options(given.only, given.peers, given.docs.absolute(), **values)


def _flag(size: Field[Any]) -> str:
    return "--" + size.name.replace("_", "-")


def _some(names: Collection[str], written: str) -> list[str]:
    chosen = [] if written == "none" else [*dict.fromkeys(written.split(","))]
    if unknown := set(chosen) - set(names):
        raise argparse.ArgumentTypeError(f"{min(unknown)!r} is not one of {', '.join(names)}")
    return chosen


def _positive(written: str) -> int:
    if not written.isdecimal() or not int(written):
        raise argparse.ArgumentTypeError("should be a whole number above 0")
    return int(written)
