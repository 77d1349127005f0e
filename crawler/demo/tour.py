"""Crawls the shops twice, compares their prices, and reports what they saw."""

import asyncio
import json
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from crawler.demo.shops import (
    CHALLENGE_BACKOFF,
    CHALLENGE_TITLE,
    REQUEST_DELAY,
    Shop,
    open_shops,
    running_proxies,
)
from crawler.demo.watchlist import write_watchlist
from crawler.demo.workspace import Workspace
from crawler.errors import TreadlightError

_INTRODUCTION = """\
Three shops and four proxies are running on this machine; nothing leaves it.
  books.test  has a dead proxy in its pool
  tea.test    sets a Crawl-delay, disallows two pages, and has dropped one product
  shoes.test  serves a challenge page for a while
A watchlist has our prices for three products, and their URLs at each shop."""
Row = dict[str, Any]


async def _visit(shops: list[Shop], workspace: Workspace) -> list[Row]:
    workspace.configure(
        fetcher={
            "request_delay": REQUEST_DELAY,
            "request_jitter": 0.1,
            "challenge_backoff": CHALLENGE_BACKOFF,
        },
        domains={shop.domain: {"start_urls": [f"http://{shop.domain}/"]} for shop in shops},
        watchlist=write_watchlist(workspace.folder, shops),
    )
    async with running_proxies(shops) as proxy_urls:
        for shop in shops:
            await workspace.import_pool(shop.domain, [proxy_urls[name] for name in shop.pool])
        await workspace.run("crawl", "site")
        shops[1].prices["Mug"] = "8.90"
        workspace.console.print(f"\n{shops[1].domain} cuts its price for the mug.")
        await workspace.run("crawl", "site", "-a", "refresh=1")
    await workspace.run("report")
    exported = await workspace.run("export", "pages", capture=True)
    return [json.loads(line) for line in exported.splitlines()]


def run_demo() -> None:
    console = Console(highlight=False)
    console.print(_INTRODUCTION)
    shops = open_shops()
    with TemporaryDirectory(prefix="treadlight-demo-") as folder:
        pages = asyncio.run(_visit(shops, Workspace(Path(folder), console)))
    console.print(f"{len(pages)} rows")
    report(console, shops, pages)


@dataclass(frozen=True, slots=True)
class PromiseCheck:
    """One cell of the report: what a shop saw, and whether that kept the promise."""

    label: str
    seen: str
    kept: bool | None = None
    """None where nothing was promised."""


def _checks(shop: Shop, all_pages: list[Row]) -> list[PromiseCheck]:
    pages = [page for page in all_pages if page["domain"] == shop.domain]
    return [
        PromiseCheck("Requests", str(len(shop.visits))),
        PromiseCheck("Answered 304, unchanged", str(sum(v.status == 304 for v in shop.visits))),
        _proxies(shop),
        _smallest_gap(shop),
        _disallowed(shop),
        _pause(shop),
        _challenges(shop, pages),
        _stored(shop, pages),
    ]


def _proxies(shop: Shop) -> PromiseCheck:
    counts = Counter(visit.proxy for visit in shop.visits)
    seen = "\n".join(f"{name} {counts[name]}" for name in sorted({*shop.pool, *counts}))
    return PromiseCheck("By proxy, own pool only", seen, set(counts) <= set(shop.pool))


def _smallest_gap(shop: Shop) -> PromiseCheck:
    gaps = [after.at - before.at for before, after in pairwise(shop.visits)]
    return _at_least("Smallest gap / promised", gaps, shop.promised_gap)


def _pause(shop: Shop) -> PromiseCheck:
    pauses = [
        after.at - before.at for before, after in pairwise(shop.visits) if before.was_challenged
    ]
    return _at_least("Challenge pause / promised", pauses, CHALLENGE_BACKOFF)


def _at_least(label: str, waits: list[float], promised: float) -> PromiseCheck:
    if not waits:
        return PromiseCheck(label, "-")
    return PromiseCheck(label, f"{min(waits):.2f} / {promised:.2f} s", min(waits) >= promised)


def _disallowed(shop: Shop) -> PromiseCheck:
    fetched = {visit.path for visit in shop.visits}.intersection(shop.disallowed)
    return PromiseCheck(
        "Disallowed pages fetched", f"{len(fetched)} of {len(shop.disallowed)}", not fetched
    )


def _challenges(shop: Shop, pages: list[Row]) -> PromiseCheck:
    served = sum(visit.was_challenged for visit in shop.visits)
    stored = sum(page["title"] == CHALLENGE_TITLE for page in pages)
    return PromiseCheck("Challenges served / stored", f"{served} / {stored}", not stored)


def _stored(shop: Shop, pages: list[Row]) -> PromiseCheck:
    wanted = {f"http://{shop.domain}{path}" for path in ("/", *shop.products)}
    stored = wanted.intersection(page["url"] for page in pages)
    return PromiseCheck("Pages stored", f"{len(stored)} of {len(wanted)}", stored == wanted)


def report(console: Console, shops: list[Shop], pages: list[Row]) -> None:
    """Print the table of checks, and then raise TreadlightError if a promise was broken."""
    by_domain = {shop.domain: _checks(shop, pages) for shop in shops}
    console.print()
    console.print(_table(by_domain))
    broken = [
        f"{domain} ({check.label.lower()})"
        for domain, found in by_domain.items()
        for check in found
        if check.kept is False
    ]
    if broken:
        raise TreadlightError(f"a promise was broken at {', '.join(broken)}; please report this")
    console.print("Every promise was kept.", style="bold green")
    console.print("Next, a real site: treadlight crawl site -a url=https://example.com/")


def _table(by_domain: dict[str, list[PromiseCheck]]) -> Table:
    table = Table("", *by_domain, title="What the shops saw", box=box.SIMPLE_HEAD, padding=(0, 1))
    for row in zip(*by_domain.values(), strict=True):
        table.add_row(row[0].label, *map(_cell, row))
    return table


def _cell(check: PromiseCheck) -> Text:
    if check.kept is False:
        return Text(f"{check.seen} BROKEN", style="bold red")
    return Text(check.seen, style="green" if check.kept else "")
