"""Watches shops whose prices move, and serves the dashboard, until Ctrl-C."""

import asyncio
import math
import random
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from aiohttp import web
from rich.console import Console

from crawler.db.connection import open_database
from crawler.db.pools.store import import_proxies
from crawler.demo.shops import OUR_PRODUCTS, Shop, challenge, running_proxies
from crawler.demo.watchlist import write_watchlist
from crawler.demo.workspace import Workspace
from proxies.formats import parse_url

_REPRICED_SHARE = 0.25
_REQUESTS_BETWEEN_REFUSALS = 23
_INTRODUCTION = """\
Five shops and six proxies are running on this machine; nothing leaves it.
  books.test    has a dead proxy in its pool
  tea.test      sets a Crawl-delay
  shoes.test    answers 429 now and then
  bikes.test    gives no trouble
  cameras.test  soon serves nothing but challenges
All five sell the three products of a watchlist, which the Products page compares.
Open the sign-in link below. Ctrl-C ends the demo and deletes its data."""
_PRICE_PER_GB = 4.0


@dataclass
class LiveShop(Shop):
    """A shop that changes prices and refuses requests, for the dashboard to show."""

    latency: float = 0.1
    retry_after: int = 0
    """It refuses a request now and then, asking for this many seconds. 0 for never."""
    blocks_after: float = math.inf
    """From this request on, it serves only challenges."""
    _requests: int = 0

    def __post_init__(self) -> None:
        self._list_prices = {name: float(price) for name, price in self.prices.items()}

    def response_time(self) -> float:
        return self.latency * random.uniform(0.6, 1.4)

    def answer(self, path: str, etag: str | None, proxy: str, now: float) -> web.Response:
        self._requests += 1
        if self._requests >= self.blocks_after:
            return challenge()
        if self.retry_after and self._requests % _REQUESTS_BETWEEN_REFUSALS == 0:
            return web.Response(status=429, headers={"Retry-After": str(self.retry_after)})
        if (name := self.products.get(path)) and random.random() < _REPRICED_SHARE:
            self.prices[name] = f"{self._list_prices[name] * random.uniform(0.8, 1.15):.1f}9"
        return self._respond(path, etag)


def _stock(names: str, usual_price: float) -> dict[str, str]:
    """Its own range, and our products at about our prices."""
    prices = {name: usual_price * random.uniform(0.5, 2) for name in names.split(", ")}
    for name, (_, ours) in OUR_PRODUCTS.items():
        prices[name] = float(ours) * random.uniform(1, 1.25)
    return {name: f"{price:.1f}9" for name, price in prices.items()}


def _open_shops() -> list[LiveShop]:
    books = _stock("Atlas, Cookbook, Novel, Poems, Almanac, Memoir, Thesaurus, Field guide", 20)
    teas = _stock("Assam, Earl Grey, Oolong, Sencha, Rooibos, Darjeeling, Matcha", 6)
    shoes = _stock("Boots, Clogs, Sandals, Trainers, Loafers, Brogues, Slippers, Waders", 70)
    bikes = _stock("Tourer, Tandem, Folder, Cargo bike", 900)
    cameras = _stock("Rangefinder, Tripod, Wide lens, Flash, Light meter", 250)
    return [
        LiveShop("books.test", books, ("amber", "birch", "cedar", "dead")),
        LiveShop("tea.test", teas, ("cedar", "elm", "fir"), crawl_delay=2, latency=0.3),
        LiveShop("shoes.test", shoes, ("birch", "cedar", "elm"), latency=0.2, retry_after=8),
        LiveShop("bikes.test", bikes, ("amber", "elm", "fir"), latency=0.05),
        LiveShop("cameras.test", cameras, ("amber", "birch", "fir"), blocks_after=12),
    ]


def _add_pools(database_url: str, shops: Sequence[Shop], urls: Mapping[str, str]) -> None:
    database = open_database(database_url)
    for shop in shops:
        pool = [parse_url(urls[name]) for name in shop.pool]
        import_proxies(database, pool, [shop.domain], price_per_gb=_PRICE_PER_GB)
    database.dispose()


async def _watch(folder: Path, console: Console) -> None:
    shops, workspace = _open_shops(), Workspace(folder, console)
    database_url = f"sqlite:///{quote(str(folder / 'demo.db'))}"
    workspace.configure(
        fetcher={"request_delay": 0.8, "request_jitter": 0.4, "challenge_backoff": 1},
        domains={s.domain: {"start_urls": [f"http://{s.domain}/"], "recrawl": 8} for s in shops},
        watchlist=write_watchlist(folder, shops),
        database_url=database_url,
        alerts={"check_every": 5, "min_requests": 10},
    )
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
