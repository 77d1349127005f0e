"""Renders a React shop through tinyproxy with TLS, and then lets scrapy-playwright do so direct.

It fails unless every price is right and the shop's log matches `attempts`. It needs npm.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from benchmarks.rendering import shop
from benchmarks.speed.family import proportional_mib
from benchmarks.speed.process import environment
from crawler.browser.installed import find_chromium
from tests.support.processes import descendants
from tests.support.project import QUICK
from tests.support.real_proxies import Tinyproxy
from tests.support.web import Web

_TREADLIGHT = [sys.executable, "-m", "crawler.cli"]
_PARTS = 5


@dataclass(frozen=True, kw_only=True)
class Result:
    """One crawl. Its time runs from the first product page to the last price."""

    pages: int
    seconds: float
    requests: int
    memory: list[tuple[int, float]]
    """MiB, after so many pages."""

    def row(self, name: str) -> str:
        parts: list[list[float]] = [[] for _ in range(_PARTS)]
        for done, mib in self.memory:
            if 0 < done < self.pages:
                parts[done * _PARTS // self.pages].append(mib)
        levels = ", ".join(f"{median(part):,.0f}" if part else "-" for part in parts)
        peak = max(mib for _, mib in self.memory)
        speed = f"{self.pages / self.seconds:.2f} | {self.requests / self.pages:.2f}"
        return f"| {name} | {speed} | {levels} | {peak:,.0f} |"


def mib_of(process: int) -> float:
    """With its descendants. A page of memory that several share counts once."""
    return sum(map(proportional_mib, (process, *descendants(process))))


def measure(command: list[str], folder: Path, site: Any, pages: int) -> Result:
    site.visits.clear()
    memory, log = [], folder / "output.log"
    with (
        log.open("w") as output,
        subprocess.Popen(
            command, cwd=folder, env=environment(), stdout=output, stderr=output
        ) as run,
    ):
        while run.poll() is None:
            memory.append((sum(path.startswith("/api/") for path in site.paths), mib_of(run.pid)))
            time.sleep(2)
    if run.returncode:
        raise SystemExit(f"the crawler exited {run.returncode}:\n{log.read_text()[-1500:]}")
    times = [visit.at for visit in site.visits if "/p/" in visit.path]
    seconds = max(times) - min(times)
    return Result(pages=pages, seconds=seconds, requests=len(site.visits), memory=memory)


def check_prices(lines: str, site: Any, pages: int) -> None:
    found = {row["url"]: row["price"] for row in map(json.loads, lines.splitlines())}
    wrong = [n for n in range(pages) if found.get(site.url(f"/p/{n}")) != shop.price_of(n)]
    if wrong:
        raise SystemExit(f"{len(wrong)} prices are wrong or missing, such as that of /p/{wrong[0]}")


def run_ours(folder: Path, site: Any, ca_file: Path, *, pages: int, at_once: int) -> Result:
    def treadlight(*arguments: str) -> str:
        command = [*_TREADLIGHT, *arguments]
        return subprocess.check_output(command, cwd=folder, env=environment(), text=True)

    domain = {
        "start_urls": [site.url(f"/p/{number}") for number in range(pages)],
        "render": "always",
        "ca_file": str(ca_file),
        "concurrency": at_once,
    }
    config = {"fetcher": QUICK, "max_rendered_pages": at_once, "domains": {site.host: domain}}
    (folder / "treadlight.yaml").write_text(yaml.safe_dump(config))
    with closing(Tinyproxy()) as proxy:
        (folder / "proxies.txt").write_text(proxy.start().url)
        treadlight("proxies", "import", "proxies.txt", f"--domain={site.host}")
        result = measure([*_TREADLIGHT, "crawl", "site"], folder, site, pages)
    check_prices(treadlight("export", "products"), site, pages)
    attempts = [json.loads(line)["url"] for line in treadlight("export", "attempts").splitlines()]
    if Counter(attempts) != Counter(map(site.url, site.paths)):
        raise SystemExit("the shop's log and `attempts` disagree")
    if {visit.peer for visit in site.visits} != {proxy.outgoing}:
        raise SystemExit("a request did not go through the proxy")
    return result


def run_peer(folder: Path, site: Any, *, pages: int, at_once: int, is_clean: bool) -> Result:
    job = {"origin": site.origin, "pages": pages, "at_once": at_once, "is_clean": is_clean}
    arguments = json.dumps(job | {"chromium": str(find_chromium(None))})
    command = [sys.executable, "-m", "benchmarks.rendering.peer", arguments]
    result = measure(command, folder, site, pages)
    check_prices((folder / "prices.jsonl").read_text(), site, pages)
    (folder / "prices.jsonl").unlink()
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1000, help="default: 1000")
    parser.add_argument("--peer-pages", type=int, default=200, help="0 for none; default: 200")
    parser.add_argument("--at-once", type=int, default=4, help="default: 4")
    options = parser.parse_args()
    with TemporaryDirectory() as name, closing(Web(folder := Path(name))) as web:
        products = max(options.pages, options.peer_pages)
        site = web.site(shop.pages(shop.build(folder), products), tls=True)
        print(f"{os.cpu_count()} cores, {options.at_once} pages at once\n")
        print(
            "| Crawler | Pages a second | Requests a page | MiB, by fifths of the run | Peak MiB |"
        )
        print("| --- | --- | --- | --- | --- |", flush=True)
        ours = run_ours(folder, site, web.ca_file, pages=options.pages, at_once=options.at_once)
        print(ours.row(f"treadlight, {options.pages:,} pages"), flush=True)
        for is_clean in (True, False) if options.peer_pages else ():
            pages, contexts = options.peer_pages, "a context each" if is_clean else "one context"
            peer = run_peer(folder, site, pages=pages, at_once=options.at_once, is_clean=is_clean)
            print(peer.row(f"scrapy-playwright, {pages:,} pages, {contexts}"), flush=True)
        print(f"\nAll prices were right. The shop's log matched all {ours.requests:,} attempts.")


if __name__ == "__main__":
    main()
