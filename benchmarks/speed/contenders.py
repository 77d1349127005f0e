"""How treadlight and each peer is set up, run and counted."""

import json
import sqlite3
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from sqlalchemy import Select, func, select

from benchmarks.speed.peers.installing import crawlee_python, spider_rs_script
from benchmarks.speed.process import Run, environment, timed
from benchmarks.speed.server import PROXY_HOST
from benchmarks.speed.web import Web
from crawler.config.load import load_config
from crawler.config.schema import Config
from crawler.db.connection import open_database
from crawler.db.models import PageRow
from crawler.db.sql.transactions import reading

PER_SITE = 4
NO_DELAY = {"request_delay": 0, "request_jitter": 0, "concurrency": PER_SITE}
_TREADLIGHT = [sys.executable, "-m", "crawler.cli"]
_POOL_SIZE = 10
_Value = TypeVar("_Value")


class Treadlight:
    def __init__(self, folder: Path, web: Web, config: dict[str, Any]) -> None:
        self.folder, self._web = folder, web
        path = folder / "treadlight.yaml"
        path.write_text(json.dumps(config))
        self.config = load_config(str(path))

    def command(self, *arguments: str) -> list[str]:
        return [*_TREADLIGHT, "crawl", "site", *arguments]

    def crawl(self, limit: float, *arguments: str) -> Run:
        since = datetime.now(UTC).timestamp()
        command = self.command(*arguments)
        return timed(command, self.folder, self._web, limit, lambda: self.stored(since))

    def stored(self, since: float = 0) -> int:
        is_new = PageRow.checked_at >= datetime.fromtimestamp(since, UTC)
        return self._ask(select(func.count()).where(is_new)) or 0

    def checked_at(self, url: str) -> datetime | None:
        """When the site last answered for a stored page. A cache hit does not move it."""
        return self._ask(select(PageRow.checked_at).where(PageRow.url == url))

    def _ask(self, query: Select[_Value]) -> _Value | None:
        database = open_database(self.config.database)
        try:
            with reading(database) as connection:
                return connection.scalar(query)
        finally:
            database.dispose()

    def import_pool(self) -> None:
        listing = (f"http://u{n}:secret@{PROXY_HOST}:{self._web.port}\n" for n in range(_POOL_SIZE))
        subprocess.run(
            [*_TREADLIGHT, "proxies", "import", "-", *(f"--domain={h}" for h in self._web.hosts)],
            input="".join(listing).encode(),
            cwd=self.folder,
            env=environment(),
            stdout=subprocess.DEVNULL,
            check=True,
        )


@contextmanager
def treadlight(
    web: Web, pace: dict[str, int] = NO_DELAY, *, follow: bool = True, **top_level: object
) -> Iterator[Treadlight]:
    domains = {host: {"start_urls": [web.start_url(host)], "follow": follow} for host in web.hosts}
    with TemporaryDirectory(prefix="treadlight-bench-") as folder:
        yield Treadlight(Path(folder), web, {"fetcher": pace, "domains": domains, **top_level})


def run_treadlight(web: Web, limit: float) -> Run:
    with treadlight(web) as ours:
        return ours.crawl(limit)


def _run_python_peer(module: str, python: Callable[[], str], web: Web, limit: float) -> Run:
    command = [python(), "-m", f"benchmarks.speed.peers.{module}", "pages.db"]
    command += [str(PER_SITE), str(Config().max_concurrency)]
    return _run_peer(command, web, limit, _rows)


def _run_spider_rs(web: Web, limit: float) -> Run:
    return _run_peer(["node", spider_rs_script(), "delivered.txt"], web, limit, _delivered)


def _run_peer(command: list[str], web: Web, limit: float, count: Callable[[Path], int]) -> Run:
    with TemporaryDirectory(prefix="treadlight-bench-") as temporary:
        folder, urls = Path(temporary), map(web.start_url, web.hosts)
        return timed([*command, *urls], folder, web, limit, lambda: count(folder))


def _rows(folder: Path) -> int:
    with closing(sqlite3.connect(folder / "pages.db")) as database:
        return int(database.execute("SELECT count(*) FROM pages").fetchone()[0])


def _delivered(folder: Path) -> int:
    return len(set((folder / "delivered.txt").read_text().splitlines()))


PEERS: dict[str, Callable[[Web, float], Run]] = {
    "spider-rs": _run_spider_rs,
    "scrapy": partial(_run_python_peer, "stock_scrapy", lambda: sys.executable),
    "crawlee": partial(_run_python_peer, "parsel_crawler", crawlee_python),
    "bare-loop": partial(_run_python_peer, "bare", lambda: sys.executable),
}
