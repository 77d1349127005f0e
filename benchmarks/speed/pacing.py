"""The rows in which the pace, not the processor, should be the limit."""

import time
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from benchmarks.speed import table
from benchmarks.speed.contenders import treadlight
from benchmarks.speed.options import Options
from benchmarks.speed.process import crawling
from benchmarks.speed.shops import SHAPES
from benchmarks.speed.web import serving

_DELAY = 1
_PACE = {"request_delay": _DELAY, "request_jitter": 0}
_WARM_UP = 4
"""Seconds for robots.txt, and for the first page, whose links are all new."""
_ENOUGH = 90
_IDLE_SHOPS, _IDLE_PAGES, _SETTLING = 50, 5, 2


@dataclass(frozen=True)
class Paced:
    percent: float
    early: int


def saturation(options: Options) -> None:
    for shape in reversed(SHAPES):
        _saturation(shape, options)


def _saturation(shape: str, options: Options) -> None:
    runs = [_paced(options.paced_shops, shape, options) for _ in range(options.runs)]
    shares = [run.percent for run in runs]
    work = f"{options.paced_shops} shops at one {shape} page a second"
    figure = table.spread(shares, "% of the permitted rate", 1)
    table.line(work, figure, f"at least {_ENOUGH}%", holds := median(shares) >= _ENOUGH)
    held, failed = (options.paced_shops, 0) if holds else (0, options.paced_shops)
    for _ in range(options.search_steps):
        shops = (held + failed + 1) // 2 if failed else 2 * held
        runs.append(_paced(shops, shape, options))
        held, failed = (shops, failed) if runs[-1].percent >= _ENOUGH else (held, shops)
    bound = f"not {failed}" if failed else "no more were tried"
    table.line(f"Most shops held at {_ENOUGH}%", f"{held}; {bound}")
    early = sum(run.early for run in runs)
    table.line("Requests early, in all those runs", str(early), "none", not early)


def idle(options: Options) -> None:
    shares = []
    with (
        serving(_IDLE_SHOPS, _IDLE_PAGES) as web,
        treadlight(web) as ours,
        crawling(ours.command("-a", "watch=1"), ours.folder, web) as process,
    ):
        process.wait_for(lambda: ours.stored() == _IDLE_SHOPS * _IDLE_PAGES, "idling", 0.5)
        process.exits_within(_SETTLING)
        for _ in range(options.runs):
            before = process.cpu_so_far()
            if process.exits_within(options.seconds):
                raise process.failure("stopped watching")
            shares.append(100 * (process.cpu_so_far() - before) / options.seconds)
    figure = table.spread(shares, "% of a core", 2)
    table.line("Idle under watch", figure, "under 1%", median(shares) < 1)


def _paced(shops: int, shape: str, options: Options) -> Paced:
    with serving(shops, options.pages, shape=shape) as web, treadlight(web, _PACE) as ours:
        with crawling(ours.command(), ours.folder, web) as process:
            start = time.time() + _WARM_UP
            if process.exits_within(_WARM_UP + options.seconds):
                raise process.failure("ended before its time; it may need more --pages")
            end = time.time()
            process.terminate()
        times = web.take_times()
        served = sum(len(each) - 1 for each in times.values())  # Less robots.txt.
        kept = min(1, ours.stored() / max(1, served))
    used = sum(_time_used(each, start, end) for each in times.values())
    early = sum(b - a < _DELAY for each in times.values() for a, b in pairwise(each))
    return Paced(100 * kept * used / (shops * (end - start)), early)


def _time_used(times: list[float], start: float, end: float) -> float:
    """A request uses one delay. One at the window's edge counts in part, so phase is no matter."""
    return sum(max(0, min(end, at + _DELAY) - max(start, at)) for at in times)
