"""The rows that crawl with no delay, and compare rates."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from statistics import median
from typing import Any

from benchmarks.speed import table
from benchmarks.speed.contenders import PEERS, run_peer, run_treadlight, treadlight
from benchmarks.speed.options import Options
from benchmarks.speed.process import Run
from benchmarks.speed.web import Unmeasurable, Web, serving

_WHOLE_PASS = 3600


def shops(options: Options) -> None:
    with serving(options.shops, options.pages) as web:
        _race("Shops", web, options)


def real_pages(options: Options) -> None:
    with _serving_real_pages(options) as web:
        _race("Real pages", web, options)


def stores(options: Options) -> None:
    from tests.support.stores import Postgres, Redis

    with (
        serving(options.shops, options.pages) as web,
        _started(Postgres) as postgres,
        _started(Redis) as redis,
    ):

        def pooled() -> Run:
            with treadlight(web, database_url=postgres.new_database(), require_proxy=True) as ours:
                ours.import_pool()
                return ours.crawl(options.seconds)

        def shared() -> Run:
            redis.restart_empty()
            with treadlight(web, redis_url=redis.url) as ours:
                return ours.crawl(options.seconds)

        def local() -> Run:
            return run_treadlight(web, options.seconds)

        contenders = {"Direct into SQLite": local, "Pool into Postgres": pooled, "Redis": shared}
        runs = _in_turn(contenders, options.runs)
    rates = {name: [run.cpu_rate for run in each] for name, each in runs.items()}
    for name, each in runs.items():
        table.line(name, table.spread(rates[name], " pages per CPU-second") + _extent(each))
    for name, least in (("Pool into Postgres", 0.8), ("Redis", 0.75)):
        table.ratio(f"{name}, to direct", rates[name], rates["Direct into SQLite"], least)


def revisit(options: Options) -> None:
    with serving(options.revisit_shops, options.pages) as web:
        _two_passes("Shops", web, options.runs)
    with _serving_real_pages(options) as web:
        _two_passes("Real pages", web, options.runs)


def _two_passes(work: str, web: Web, rounds: int) -> None:
    firsts, seconds = [], []
    for _ in range(rounds):
        with treadlight(web) as ours:
            firsts.append(ours.crawl(_WHOLE_PASS))
            web.change_some_pages()
            seconds.append(ours.crawl(_WHOLE_PASS, "-a", "refresh=1"))
    first = _rates(f"{work}: first pass", firsts)
    second = _rates(f"{work}: second pass, 95% unchanged", seconds)
    table.ratio(f"{work}: second pass, to the first", second, first, 2)


def _serving_real_pages(options: Options) -> AbstractContextManager[Web]:
    if not (options.docs / "index.html").exists():
        raise Unmeasurable(f"{options.docs} has no index.html: apt-get install python3.11-doc")
    return serving(1, folder=options.docs)


def _race(work: str, web: Web, options: Options) -> None:
    contenders: dict[str, Callable[[], Run]] = {
        "treadlight": partial(run_treadlight, web, options.seconds),
        **{name: partial(run_peer, name, web, options.seconds) for name in PEERS},
    }
    runs = _in_turn(contenders, options.runs)
    rates = {name: _rates(f"{work}: {name}", each) for name, each in runs.items()}
    ours, faster = rates["treadlight"], max("Scrapy", "Crawlee", key=lambda n: median(rates[n]))
    table.ratio(f"{work}: to the faster peer, {faster}", ours, rates[faster], 3)
    table.ratio(f"{work}: share of the limit", ours, rates["bare loop"], None)


def _in_turn(contenders: dict[str, Callable[[], Run]], rounds: int) -> dict[str, list[Run]]:
    results = [{name: run() for name, run in contenders.items()} for _ in range(rounds)]
    return {name: [result[name] for result in results] for name in contenders}


def _rates(work: str, runs: list[Run]) -> list[float]:
    rates = [run.rate for run in runs]
    table.line(work, table.spread(rates, " pages/s", 1) + _extent(runs))
    return rates


def _extent(runs: list[Run]) -> str:
    cut = ", cut off" if any(run.was_cut_off for run in runs) else ""
    return f"; {median(run.pages for run in runs):,.0f} stored{cut}"


@contextmanager
def _started(kind: Any) -> Iterator[Any]:
    from tests.support.paths import find

    if not find(kind.program):
        raise Unmeasurable(f"{kind.program} is not installed: python -m tests.support.install")
    with closing(kind()) as server:
        yield server.start()
