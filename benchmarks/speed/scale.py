"""The row that crawls with a long queue."""

import subprocess
import sys
import time
from dataclasses import dataclass
from statistics import median

from benchmarks.speed import table
from benchmarks.speed.contenders import treadlight
from benchmarks.speed.options import Options
from benchmarks.speed.process import crawling
from benchmarks.speed.web import ROOT, Unmeasurable, Web, serving

_MOST_MIB, _MOST_GROWTH = 500, 1.2


@dataclass(frozen=True)
class Cost:
    peak_mib: float
    ms_per_page: float


def long_queues(options: Options) -> None:
    longer = options.queued // options.domains
    if longer < 10:
        raise Unmeasurable("--queued should be at least ten times --domains")
    sizes = (longer // 10, longer)
    with serving(options.domains, max(longer, options.pages)) as web:
        rounds = [[_crawl(web, n, options) for n in sizes] for _ in range(options.queue_runs)]
    for size, costs in zip(sizes, zip(*rounds, strict=True), strict=True):
        work = f"{size * options.domains:,} queued over {options.domains:,} domains"
        peaks = [cost.peak_mib for cost in costs]
        figure = table.spread(peaks, " MiB at the peak")
        table.line(work, figure, f"under {_MOST_MIB} MiB", median(peaks) < _MOST_MIB)
        table.line(work, table.spread([cost.ms_per_page for cost in costs], " ms a page", 2))
    growth = [long.ms_per_page / short.ms_per_page for short, long in rounds]
    work, figure = "Time per page, long queue to short", table.spread(growth, "×", 2)
    table.line(work, figure, f"at most {_MOST_GROWTH}×", median(growth) <= _MOST_GROWTH)


def _crawl(web: Web, per_domain: int, options: Options) -> Cost:
    # Following no links keeps the queue at its size.
    with treadlight(web, follow=False) as ours:
        sizes = map(str, (ours.config.state_dir, web.port, len(web.hosts), per_domain))
        fill = [sys.executable, "-m", "benchmarks.speed.filling", *sizes]
        subprocess.run(fill, cwd=ROOT, check=True)
        with crawling(ours.command(), ours.folder, web) as process:
            # Each domain begins with robots.txt, which would fill a short run.
            process.wait_for(lambda: web.shops_asked() == len(web.hosts), "every domain", 0.1)
            process.wait_for(ours.stored, "its first page", 0.2)
            before, start = ours.stored(), time.time()
            if process.exits_within(options.seconds):
                raise process.failure("ended before its time; it may need more --queued")
        if not (pages := ours.stored() - before):
            raise process.failure("stored nothing; a longer --seconds may help")
    return Cost(process.peak_mib, 1000 * (process.ended_at - start) / pages)
