"""The row that listens for silence at a quick shop, while another domain serves something heavy."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed import table
from benchmarks.speed.contenders import Treadlight
from benchmarks.speed.heavy import KINDS, Heavy, page
from benchmarks.speed.options import Options
from benchmarks.speed.process import Process, crawling
from benchmarks.speed.web import Unmeasurable, Web, serving
from crawler.frontier.local.journal import FILE_NAME

_LONGEST_SILENCE = 0.6
_QUICK = {"request_delay": 0.05, "cache_ttl": 0}
_QUICK_PAGES = 100_000
_START_UP = 3
"""The quick shop's first requests, whose gaps are left out: robots.txt and two pages."""
_AFTERMATH = 1
"""Seconds of listening after the last URL is queued."""


@dataclass(frozen=True)
class Neighbours:
    """The quick shop and the heavy one. Each has a server, so neither holds up the other's."""

    quick: Web
    heavy: Web
    files: Path
    crawl_folder: Path

    @property
    def heavy_host(self) -> str:
        return self.heavy.hosts[-1]

    @property
    def origin(self) -> str:
        return f"http://{self.heavy_host}:{self.heavy.port}"

    def publish(self, name: str, body: str) -> str:
        (self.files / name).write_text(body)
        return f"{self.origin}/{name}"

    def lead_to(self, url: str, run: str) -> str:
        """The first of two small pages before `url`, during which the quick shop gets going."""
        for step in (2, 1):
            url = self.publish(f"{run}-{step}.html", page(f"<p>Aisle {run} {step}</p>", [url]))
        return url

    def treadlight(self, **heavy_domain: object) -> Treadlight:
        (host,) = self.quick.hosts
        domains = {
            host: {"start_urls": [self.quick.start_url(host)], **_QUICK},
            self.heavy_host: {"request_delay": 1, **heavy_domain},
        }
        config = {"fetcher": {"request_jitter": 0}, "domains": domains}
        return Treadlight(self.crawl_folder, self.quick, config)


def stalls(options: Options) -> None:
    for kind in (KINDS[name] for name in options.heavy):
        try:
            with _neighbours() as shops:
                (_page if kind.is_page else _sitemaps)(kind, shops)
        except Unmeasurable as error:
            table.not_measured(f"Longest stall: {kind.title}", error)


@contextmanager
def _neighbours() -> Iterator[Neighbours]:
    with (
        TemporaryDirectory(prefix="treadlight-bench-") as files,
        TemporaryDirectory(prefix="treadlight-bench-") as crawl_folder,
        serving(1, _QUICK_PAGES, shape="1 KB") as quick,
        serving(2, folder=Path(files)) as heavy,  # Its first host is the quick shop's.
    ):
        yield Neighbours(quick, heavy, Path(files), Path(crawl_folder))


def _page(kind: Heavy, shops: Neighbours) -> None:
    (url,) = (shops.publish(*file) for file in kind.files(shops.origin).items())
    ours = shops.treadlight(start_urls=[shops.lead_to(url, "first")])
    with crawling(ours.command(), ours.folder, shops.quick) as process:
        process.wait_for(lambda: ours.checked_at(url), "storing the heavy page", 0.5)
        _report(kind.title, _longest_silence(process, ours, kind, shops))
        process.terminate()
    fetched = ours.checked_at(url)

    for file in ours.config.state_dir.glob(f"{FILE_NAME}*"):
        file.unlink()  # Or the second run would resume the pass, past the heavy page.
    ours = shops.treadlight(start_urls=[shops.lead_to(url, "second")])
    with crawling(ours.command(), ours.folder, shops.quick) as process:
        silence = _longest_silence(process, ours, kind, shops)
    if ours.checked_at(url) != fetched:
        raise process.failure("did not take the heavy page from the cache")
    _report(f"{kind.title}, from the cache", silence)


def _sitemaps(kind: Heavy, shops: Neighbours) -> None:
    urls = [shops.publish(*file) for file in kind.files(shops.origin).items()]
    entries = "".join(f"<sitemap><loc>{url}</loc></sitemap>" for url in urls)
    index = shops.publish("index.xml", f"<sitemapindex>{entries}</sitemapindex>")
    ours = shops.treadlight(sitemap=[index], follow=False)
    with crawling(ours.command(), ours.folder, shops.quick) as process:
        _report(kind.title, _longest_silence(process, ours, kind, shops))


def _longest_silence(process: Process, ours: Treadlight, kind: Heavy, shops: Neighbours) -> float:
    """Listens until all that the heavy reply leads to is queued. A silence at the end counts."""
    process.wait_for(lambda: _seen(ours, shops.heavy_host) >= kind.urls, "queuing it all", 0.5)
    if process.exits_within(_AFTERMATH):
        raise process.failure("ended before its time")
    end = time.time()
    (times,) = shops.quick.take_times().values()
    if len(times) <= _START_UP:
        raise process.failure("never got going on the quick shop")
    return max(after - before for before, after in pairwise([*times[_START_UP - 1 :], end]))


def _seen(ours: Treadlight, domain: str) -> int:
    """How many of its URLs have been queued in this pass."""
    query = "SELECT count(*) FROM seen WHERE queue IN (SELECT id FROM queues WHERE domain = ?)"
    journal = (ours.config.state_dir / FILE_NAME).as_uri()
    with closing(sqlite3.connect(f"{journal}?mode=ro", uri=True)) as database:
        return int(database.execute(query, (domain,)).fetchone()[0])


def _report(work: str, silence: float) -> None:
    target, met = f"at most {_LONGEST_SILENCE} s", silence <= _LONGEST_SILENCE
    table.line(f"Longest stall: {work}", table.spread([silence], " s", 2), target, met)
