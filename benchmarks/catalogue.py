"""Requests and bytes for each fresh price on a 5,000-product shop, by pages and by catalogue."""

import argparse
import gzip
import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from tests.support.platform_shops import SHOPS, kettles
from tests.support.web import Web

SIZED_EVERY = 10
CHANGED_EVERY = 20
PADDING = 36_000
TARGET = 50
FETCHER = {"user_agent": "benchmark/1.0", "request_delay": 0, "request_jitter": 0}
# The cheapest way to crawl by pages: no listing is fetched.
DOMAIN = {"sitemap": True, "follow": False, "recrawl": "1h"}


@dataclass
class Meter:
    """Compresses a shop's replies, and counts them with their headers."""

    shop: Any
    requests: int = 0
    bytes: int = 0

    def __call__(self, visit: Any) -> Any:
        reply = self.shop(visit)
        if "gzip" in visit.headers.get("Accept-Encoding", ""):
            headers = reply.headers | {"Content-Encoding": "gzip"}
            reply = replace(reply, body=gzip.compress(reply.body, 6), headers=headers)
        lines = reply.headers | {"Content-Length": len(reply.body)}
        head = "".join(f"{name}: {value}\r\n" for name, value in lines.items())
        self.requests += 1
        self.bytes += len(f"HTTP/1.1 200 OK\r\n{head}\r\n") + len(reply.body)
        return reply


@dataclass(frozen=True)
class Round:
    """What one crawl cost, and the prices that it stored or confirmed."""

    requests: int
    bytes: int
    prices: int


def rounds(platform: str, products: int, *, by_catalogue: bool) -> Iterator[Round]:
    """A first crawl, and a second after some prices have changed."""
    shop = SHOPS[platform](kettles(products, sized_every=SIZED_EVERY), padding=PADDING)
    with TemporaryDirectory() as name, closing(Web(folder := Path(name))) as web:
        site = shop.serve(web)
        own = DOMAIN | {"start_urls": [site.url()], "catalogue": by_catalogue}
        config = {"fetcher": FETCHER, "domains": {site.host: own}}
        (folder / "treadlight.yaml").write_text(yaml.safe_dump(config))
        for _ in range(2):
            site.fallback, started = (meter := Meter(shop)), datetime.now(UTC)
            treadlight(folder, "crawl", "site")
            rows = map(json.loads, treadlight(folder, "export", "products").splitlines())
            yield Round(meter.requests, meter.bytes, fresh_prices(shop, list(rows), started))
            for number in range(1, products + 1, CHANGED_EVERY):
                shop.articles[number].options[0].cents -= 100


def fresh_prices(shop: Any, rows: list[dict[str, Any]], since: datetime) -> int:
    """Exits unless every product has its present prices, from a visit since then."""
    # WooCommerce's page of a product with sizes declares only their lowest price.
    lowest = {f"K{n}": min(o.cents for o in each.options) for n, each in shop.articles.items()}
    cents = lowest | shop.prices()
    for row in rows:
        is_right = row["price"] and Decimal(row["price"]) * 100 == cents.get(row["sku"])
        is_fresh = datetime.fromisoformat(row["checked_at"]) >= since.replace(microsecond=0)
        if not (is_right and is_fresh and row["currency"] == shop.currency):
            raise SystemExit(f"a wrong or stale price is stored: {row}")
    if missing := set(map(shop.url, shop.articles)) - {row["url"] for row in rows}:
        raise SystemExit(f"{len(missing)} products are missing, such as {min(missing)}")
    return len({row["sku"] for row in rows})


def treadlight(folder: Path, *arguments: str) -> str:
    command = [sys.executable, "-m", "crawler.cli", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{' '.join(arguments)} failed:\n{done.stderr[-2000:]}")
    return done.stdout


def measure(platform: str, products: int) -> float:
    """Returns by how many times the catalogue cuts the requests for a price, in its worse round."""
    by_pages = list(rounds(platform, products, by_catalogue=False))
    by_catalogue = rounds(platform, products, by_catalogue=True)
    gains = []
    for number, (pages, catalogue) in enumerate(zip(by_pages, by_catalogue, strict=True), 1):
        for way, each in (("pages", pages), ("catalogue", catalogue)):
            print(
                f"{platform:13}{number:<7}{way:11}{each.requests:9,}{each.bytes:12,}"
                f"{each.prices:8,}{each.requests / each.prices:12.4f}"
                f"{each.bytes / each.prices:12,.0f}"
            )
        scale = catalogue.prices / pages.prices
        gains.append(scale * pages.requests / catalogue.requests)
        saving = scale * pages.bytes / catalogue.bytes
        print(f"{'':20}{'ratio':40}{gains[-1]:11.0f}×{saving:11.0f}×", flush=True)
    return min(gains)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--products", type=int, default=5000, help="default: 5000")
    parser.add_argument("--only", choices=SHOPS, help="one platform; default: both")
    options = parser.parse_args()
    print(
        f"{'':13}{'round':7}{'by':11}{'requests':>9}{'bytes':>12}{'prices':>8}"
        f"{'req./price':>12}{'bytes/price':>12}"
    )
    platforms = [options.only] if options.only else SHOPS
    least = min(measure(platform, options.products) for platform in platforms)
    print(f"At least {least:.0f} times fewer requests for a price. The target is {TARGET}.")


if __name__ == "__main__":
    main()
