"""Watches the shops and serves the dashboard, until Ctrl-C."""

import asyncio
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

import yaml
from rich.console import Console

from crawler.config.load import CONFIG_NAME
from crawler.db.connection import open_database
from crawler.db.pools.store import import_proxies
from crawler.demo.market import open_market
from crawler.demo.network import running_proxies
from crawler.demo.shops import Shop
from crawler.demo.workspace import Workspace
from proxies.formats import parse_url

_INTRODUCTION = """\
Five shops and six proxies are running on this machine; nothing leaves it.
  books.test    has a dead proxy in its pool
  tea.test      sets a Crawl-delay
  shoes.test    answers 429 now and then
  bikes.test    gives no trouble
  cameras.test  soon serves nothing but challenges
Open the sign-in link below. Ctrl-C ends the demo and deletes its data."""
_PRICE_PER_GB = 4.0


def _config(shops: Sequence[Shop], database_url: str) -> str:
    fetcher = {
        "user_agent": "treadlight-demo (+mailto:you@example.com)",
        "request_delay": 0.8,
        "request_jitter": 0.4,
        "challenge_backoff": 1,
    }
    domains = {s.domain: {"start_urls": [f"http://{s.domain}/"], "recrawl": 8} for s in shops}
    top = {"database_url": database_url, "alerts": {"check_every": 5, "min_requests": 10}}
    return yaml.safe_dump({**top, "fetcher": fetcher, "domains": domains})


def _add_pools(database_url: str, shops: Sequence[Shop], urls: Mapping[str, str]) -> None:
    database = open_database(database_url)
    for shop in shops:
        pool = [parse_url(urls[name]) for name in shop.pool]
        import_proxies(database, pool, [shop.domain], price_per_gb=_PRICE_PER_GB)
    database.dispose()


async def _watch(folder: Path, console: Console) -> None:
    shops, workspace = open_market(), Workspace(folder, console)
    database_url = f"sqlite:///{quote(str(folder / 'demo.db'))}"
    workspace.write(CONFIG_NAME, _config(shops, database_url))
    async with running_proxies(shops) as proxy_urls:
        _add_pools(database_url, shops, proxy_urls)
        commands = [
            asyncio.create_task(workspace.run("crawl", "site", "-a", "watch=1", "-L", "ERROR")),
            asyncio.create_task(workspace.run("serve", "--port", "0")),
        ]
        try:
            await next(asyncio.as_completed(commands))
        finally:
            for command in commands:
                command.cancel()
            await asyncio.wait(commands)


def run_live_demo() -> None:
    console = Console(highlight=False)
    console.print(_INTRODUCTION)
    # Otherwise the children would outlive a terminated demo. A background job ignores SIGINT.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    with suppress(KeyboardInterrupt), TemporaryDirectory(prefix="treadlight-demo-") as folder:
        asyncio.run(_watch(Path(folder), console))
