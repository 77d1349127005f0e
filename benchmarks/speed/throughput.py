"""The rows that crawl with no delay, and compare rates."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from statistics import median
from typing import Any

from benchmarks.speed import table
from benchmarks.speed.contenders import PEERS, run_treadlight, treadlight
from benchmarks.speed.options import Options
from benchmarks.speed.process import Run
from benchmarks.speed.web import Unmeasurable, Web, serving

_WHOLE_PASS = 3600
_REAL_HOSTS = 4
_TO_PYTHON_PEERS = 3


def shops(options: Options) -> None:
    with serving(options.shops, options.pages) as web:
        _race("Shops", web, options, to_spider_rs=1.0)


def real_pages(options: Options) -> None:
    with _serving_real_pages(options, _REAL_HOSTS) as web:
        _race("Real pages", web, options, to_spider_rs=1.2)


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
    with _serving_real_pages(options, 1) as web:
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


def _serving_real_pages(options: Options, hosts: int) -> AbstractContextManager[Web]:
    if not (options.docs / "index.html").exists():
        raise Unmeasurable(f"{options.docs} has no index.html: apt-get install python3.11-doc")
    return serving(hosts, folder=options.docs)


def _race(work: str, web: Web, options: Options, *, to_spider_rs: float) -> None:
    ours: list[Run] = []
    peers: dict[str, list[Run]] = {name: [] for name in options.peers}
    for _ in range(options.runs):
        ours.append(run_treadlight(web, options.seconds))
        for name in list(peers):
            try:
                peers[name].append(PEERS[name](web, options.seconds))
            except Unmeasurable as error:
                table.not_measured(f"{work}: {name}", error)
                del peers[name]
    our_rates = _rates(f"{work}: treadlight", ours)
    cpu = table.spread([1000 / run.cpu_rate for run in ours], " ms of CPU a page", 2)
    memory = table.spread([run.peak_mib for run in ours], " MiB at the peak")
    table.line(f"{work}: treadlight, all processes", f"{cpu}; {memory}")
    rates = {
        name: _rates(f"{work}: {name}", runs, "delivered" if name == "spider-rs" else "stored")
        for name, runs in peers.items()
    }
    targets = {"spider-rs": to_spider_rs, "scrapy": _TO_PYTHON_PEERS, "crawlee": _TO_PYTHON_PEERS}
    for name, theirs in rates.items():
        table.ratio(f"{work}: treadlight to {name}", our_rates, theirs, targets.get(name))


def _in_turn(contenders: dict[str, Callable[[], Run]], rounds: int) -> dict[str, list[Run]]:
    results = [{name: run() for name, run in contenders.items()} for _ in range(rounds)]
    return {name: [result[name] for result in results] for name in contenders}


def _rates(work: str, runs: list[Run], counted: str = "stored") -> list[float]:
    rates = [run.rate for run in runs]
    table.line(work, table.spread(rates, " pages/s", 1) + _extent(runs, counted))
    return rates


def _extent(runs: list[Run], counted: str = "stored") -> str:
    cut = ", cut off" if any(run.was_cut_off for run in runs) else ""
    pages, requests = median(run.pages for run in runs), median(run.requests for run in runs)
    return f"; {pages:,.0f} {counted} of {requests:,.0f} requests{cut}"


@contextmanager
def _started(kind: Any) -> Iterator[Any]:
    from tests.support.paths import find

    if not find(kind.program):
        raise Unmeasurable(f"{kind.program} is not installed: python -m tests.support.install")
    with closing(kind()) as server:
        yield server.start()
