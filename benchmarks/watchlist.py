"""How long the Products page and `report` take with 100,000 listed URLs."""

import argparse
import csv
import gc
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import yaml
from fastapi.testclient import TestClient
from sqlalchemy import Connection, Engine, insert, text

from crawler.admin.app import create_app
from crawler.config.schema import Config
from crawler.db.connection import open_database
from crawler.db.models import Base, ChangeRow, ListingPriceRow, ListingRow, PageRow, ProductRow
from crawler.db.pools.store import register_domains
from crawler.db.sql.columns import utc_now
from crawler.db.sql.statements import chunks
from crawler.db.sql.transactions import writing
from crawler.urls import url_key

URLS = 100_000
SHOPS = [f"shop-{n:02}.test" for n in range(20)]
PRICES_EACH = 5
ROUNDS = 11
_NOUNS = ("Wasserkocher", "Kaffeemühle", "Toaster", "Standmixer", "Bügeleisen", "Staubsauger")
_CENT = Decimal("0.01")

Row = dict[str, Any]


def listings(shops_each: int, now: datetime) -> Iterator[Row]:
    """One in 25 has no price, one in ten is out of stock, and a quarter are below ours."""
    random = Random(1)
    for n in range(URLS):
        number = n // shops_each
        ours, noun = Decimal(1000 + number * 37 % 40_000) * _CENT, _NOUNS[number % len(_NOUNS)]
        domain, is_gone = SHOPS[n % len(SHOPS)], random.random() < 0.04
        url = f"https://www.{domain}/haushalt/kleingeraete/modell-{number}-edelstahl/p/{n}"
        yield {
            "id": n + 1,
            "product": f"P-{number:06}",
            "url": url,
            "url_key": (key := url_key(url)),
            "domain": domain,
            "is_watched": True,
            "line": n + 2,
            "our_price": ours,
            "our_currency": "EUR",
            "columns": {"Category": noun},
            "visited_at": now,
            "visited_key": key,
            "cause": "gone" if is_gone else None,
            "problem": "the page is gone: HTTP 404" if is_gone else None,
            "page_key": key,
            "position": 0,
            "rules_hash": "0" * 32,
            "name": f"Hausmarke {noun} Modell {number}, Edelstahl, 1,7 Liter",
            "sku": f"{n % len(SHOPS)}-{number}",
            "gtin": f"400{number:010}",
            "price": (ours * Decimal(random.uniform(0.9, 1.3))).quantize(_CENT),
            "currency": "EUR",
            "availability": "OutOfStock" if random.random() < 0.1 else "InStock",
            "checked_at": now,
            "stale_at": now + timedelta(days=1),
        }


def fill(engine: Engine, watchlist: Path, shops_each: int) -> None:
    now = utc_now()
    register_domains(engine, SHOPS)
    with watchlist.open("w", newline="", encoding="utf-8") as file, writing(engine) as connection:
        sheet = csv.writer(file)
        sheet.writerow(["product", "our_price", "currency", "url", "Category"])
        remaining = listings(shops_each, now)
        for some in chunks(range(URLS), 2000):
            rows = [next(remaining) for _ in some]
            sheet.writerows(
                [r["product"], r["our_price"], "EUR", r["url"], r["columns"]["Category"]]
                for r in rows
            )
            _store(connection, rows, now)
        if engine.dialect.name != "sqlite":
            connection.execute(text("ANALYZE"))  # as autovacuum soon would


def _store(connection: Connection, rows: list[Row], now: datetime) -> None:
    """With the pages, products and history that visits to them leave."""
    of_page = ("url_key", "url", "domain")
    of_product = (*of_page, "name", "sku", "gtin", "currency")
    page = {"status": 200, "content_hash": "0" * 64, "depth": 0, "text": "word " * 200}
    page |= {"fetched_at": now, "checked_at": now, "is_only_listed": True}
    product = {"position": 0, "checked_at": now, "is_gone": False, "fields": {}}
    past = [
        (row, now - timedelta(days=5 * back), row["price"] + back, back < PRICES_EACH - 1)
        for row in rows
        for back in reversed(range(PRICES_EACH))
    ]
    tables: dict[type[Base], list[Row]] = {
        ListingRow: rows,
        PageRow: [_part(row, *of_page) | page for row in rows],
        ProductRow: [_part(row, *of_product, "price", "availability") | product for row in rows],
        ListingPriceRow: [
            _part(row, "currency", "availability", "page_key")
            | {"listing_id": row["id"], "at": at, "price": price, "is_change": is_change}
            for row, at, price, is_change in past
        ],
        ChangeRow: [
            _part(row, *of_product)
            | {"at": at, "field": "price", "old": str(price + 1), "new": str(price)}
            for row, at, price, is_change in past
            if is_change
        ],
    }
    for model, values in tables.items():
        connection.execute(insert(model), values)


def _part(row: Row, *names: str) -> Row:
    return {name: row[name] for name in names}


def measure_pages(engine: Engine, shops_each: int) -> None:
    app = create_app(Config.model_validate({}), engine, "token")
    client = TestClient(app, headers={"Authorization": "Bearer token"})
    gc.freeze()  # as `serve` does
    print(f"{'':40}{'median ms':>10}{'slowest':>10}{'CPU ms':>10}")
    for path in (
        "/products",
        f"/products?page={URLS // shops_each // 50}",
        "/products?q=modell 1234,",
        "/products?q=toaster",
        "/products?q=KAFFEEMÜHLE",
        "/products?view=dearer",
        "/products?view=unpriced",
        "/products?view=dearer&q=shop-07",
        "/product?code=P-001234",
        "/coverage",
        "/",
    ):
        walls, cpus = [], []
        for _ in range(ROUNDS):
            wall, cpu = time.perf_counter(), time.process_time()
            client.get(path).raise_for_status()
            walls.append(1000 * (time.perf_counter() - wall))
            cpus.append(1000 * (time.process_time() - cpu))
        print(f"{path:40}{median(walls):10.0f}{max(walls):10.0f}{median(cpus):10.0f}", flush=True)


def fill_and_measure_pages(url: str, folder: Path, shops_each: int) -> None:
    engine = open_database(url)
    fill(engine, folder / "products.csv", shops_each)
    measure_pages(engine, shops_each)
    engine.dispose()


def measure_report(folder: Path) -> None:
    print(f"{'':40}{'seconds':>10}{'CPU s':>10}{'peak MiB':>10}")
    for options in ("--json", "-o report.xlsx"):
        command = [sys.executable, "-m", "crawler.cli", "report", *options.split()]
        started = time.perf_counter()
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as child:
            _, status, usage = os.wait4(child.pid, 0)
        if status:
            raise SystemExit(f"report {options} failed")
        wall, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
        print(f"{'report ' + options:40}{wall:10.1f}{cpu:10.1f}{usage.ru_maxrss / 1024:10.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database_url", nargs="?", help="an empty database; default: SQLite")
    parser.add_argument("--shops", type=int, default=4, help="URLs for each product; default: 4")
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        folder = Path(name)
        url = options.database_url or f"sqlite:///{folder / 'watchlist.db'}"
        config = {"watchlist": "products.csv", "database_url": url}
        (folder / "treadlight.yaml").write_text(yaml.safe_dump(config))
        # A command's peak memory starts from its parent's, so this process must stay small.
        with ProcessPoolExecutor(1) as child:
            child.submit(fill_and_measure_pages, url, folder, options.shops).result()
        measure_report(folder)


if __name__ == "__main__":
    main()
