"""Crawls the shops twice, and reports what they saw."""

import asyncio
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console

from crawler.demo.network import running_proxies
from crawler.demo.promises import Row, report
from crawler.demo.shops import CHALLENGE_BACKOFF, REQUEST_DELAY, Shop, open_shops
from crawler.demo.workspace import Workspace

_INTRODUCTION = """\
Three shops and four proxies are running on this machine; nothing leaves it.
  books.test  has a dead proxy in its pool
  tea.test    sets a Crawl-delay and disallows two pages
  shoes.test  serves a challenge page for a while"""


async def _visit(shops: list[Shop], workspace: Workspace) -> list[Row]:
    workspace.configure(
        fetcher={
            "request_delay": REQUEST_DELAY,
            "request_jitter": 0.1,
            "challenge_backoff": CHALLENGE_BACKOFF,
        },
        domains={shop.domain: {"start_urls": [f"http://{shop.domain}/"]} for shop in shops},
    )
    async with running_proxies(shops) as proxy_urls:
        for shop in shops:
            await workspace.import_pool(shop.domain, [proxy_urls[name] for name in shop.pool])
        await workspace.run("crawl", "site")
        await workspace.run("crawl", "site", "-a", "refresh=1")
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
