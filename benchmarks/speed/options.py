"""What a run measures, and at what sizes."""

import argparse
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, fields
from functools import partial
from pathlib import Path
from typing import Any


def _option(full: int | str, quick: int | str, meaning: str) -> Any:
    return field(metadata={"full": str(full), "quick": str(quick), "help": meaning})


@dataclass(frozen=True)
class Options:
    """The defaults fit in a quarter of an hour on two cores."""

    docs: Path
    only: Sequence[str] = _option("shops,real,stall,queue", "shops,real,stall,queue", "rows")
    peers: Sequence[str] = _option("spider-rs,crawlee", "spider-rs", "peers in shops and real")
    heavy: Sequence[str] = _option("all", "links", "kinds of reply in the row stall")
    runs: int = _option(3, 1, "runs of each contender")
    seconds: int = _option(20, 6, "cut a run off this long after its first request")
    shops: int = _option(50, 50, "shops in the rows shops and stores")
    pages: int = _option(400, 400, "pages in each shop")
    revisit_shops: int = _option(50, 5, "shops in the row revisit, which is never cut off")
    paced_shops: int = _option(200, 200, "shops in the row saturation")
    search_steps: int = _option(4, 3, "runs in the search for the most shops")
    domains: int = _option(10_000, 1000, "domains in the row queue")
    queued: int = _option(1_000_000, 200_000, "URLs in the long queue; the short has a tenth")
    queue_runs: int = _option(1, 1, "runs of each queue")


def parse(**choices: Collection[str]) -> Options:
    """`choices` has the names that each option with a list may hold."""
    options = {option.name: option.metadata for option in fields(Options) if option.metadata}
    readers: dict[str, Callable[[str], Any]] = {
        name: partial(_some, choices[name]) if name in choices else _positive for name in options
    }
    shortened = ", ".join(
        f"{_flag(name)} {option['quick']}"
        for name, option in options.items()
        if option["quick"] != option["full"]
    )
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed")
    add = parser.add_argument
    add("--quick", action="store_true", help=f"short for {shortened}")
    add("--docs", type=Path, default="/usr/share/doc/python3.11/html", help="the real pages")
    for name, option in options.items():
        among = f": all, none, or some of {', '.join(choices[name])}" if name in choices else ""
        meaning = f"{option['help']}{among} (default: {option['full']})"
        add(_flag(name), type=readers[name], metavar="NAME,..." if among else "N", help=meaning)
    size = "quick" if parser.parse_args().quick else "full"
    parser.set_defaults(**{name: option[size] for name, option in options.items()})
    given = parser.parse_args()
    values = {name: getattr(given, name) for name in options}
    print(
        " ".join(f"{_flag(name)} {_written(value)}" for name, value in values.items()), end="\n\n"
    )
    return Options(given.docs.absolute(), **values)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _written(value: int | list[str]) -> str:
    return str(value) if isinstance(value, int) else ",".join(value) or "none"


def _some(names: Collection[str], written: str) -> list[str]:
    chosen = {"all": [*names], "none": []}.get(written, [*dict.fromkeys(written.split(","))])
    if unknown := set(chosen) - set(names):
        raise argparse.ArgumentTypeError(f"{min(unknown)!r} is not one of {', '.join(names)}")
    return chosen


def _positive(written: str) -> int:
    if not written.isdecimal() or not int(written):
        raise argparse.ArgumentTypeError("should be a whole number above 0")
    return int(written)
