"""How long the dashboard's overview takes with 5,000 domains and a million attempts."""

import argparse
import gc
import time
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from fastapi.testclient import TestClient
from sqlalchemy import Engine, insert

from crawler.admin.app import create_app
from crawler.config.schema import Config
from crawler.db.connection import open_database
from crawler.db.models import (
    AssignmentRow,
    AttemptRow,
    Base,
    DomainRow,
    DomainStateRow,
    PageRow,
    ProxyRow,
    WorkerRow,
)
from crawler.db.sql.columns import utc_now
from crawler.db.sql.transactions import writing
from crawler.monitoring.overview import Survey

NAMES = [f"shop-{n:04}.test" for n in range(5000)]
BUSY = NAMES[:50]
"""These fill the first page. In the last hour each had a request every 3 s, the default pace."""
ATTEMPTS = 1_000_000
BUSY_ATTEMPTS = len(BUSY) * 1200
PAGES_EACH, BUSY_PAGES_EACH = 20, 1000
PROXIES, POOL_SIZE = 200, 5
ROUNDS = 21

Row = dict[str, Any]


def fill(engine: Engine, now: datetime) -> None:
    keys = range(1, len(NAMES) + 1)
    _add(engine, DomainRow, ({"domain_name": name, "is_pooled": True} for name in NAMES))
    _add(engine, ProxyRow, ({"proxy_url": f"p{n}.test", "proxy_port": 80} for n in range(PROXIES)))
    pairs = ((key, (key + n) % PROXIES + 1) for key in keys for n in range(POOL_SIZE))
    _add(engine, AssignmentRow, ({"domain_id": key, "proxy_id": proxy} for key, proxy in pairs))
    _add(engine, DomainStateRow, (_state(name, now) for name in NAMES))
    _add(engine, PageRow, _pages(now))
    _add(engine, AttemptRow, _attempts(now))
    worker = {"name": "worker", "crawl": "site", "is_watching": True, "started_at": now}
    _add(engine, WorkerRow, [worker | {"seen_at": now + timedelta(hours=1)}])


def _add(engine: Engine, model: type[Base], rows: Iterable[Row]) -> None:
    remaining = iter(rows)
    with writing(engine) as connection:
        while batch := list(islice(remaining, 20_000)):
            connection.execute(insert(model), batch)


def _state(name: str, now: datetime) -> Row:
    gate = {"concurrency": 1, "delay": 3, "is_halted": False, "updated_at": now}
    return gate | {"domain": name, "crawl": "site", "queued": 300 * (name in BUSY), "given_up": 0}


def _pages(now: datetime) -> Iterator[Row]:
    same = {"status": 200, "content_hash": "0" * 64, "depth": 1, "text": "word " * 200}
    same |= {"fetched_at": now, "checked_at": now, "next_visit_at": now + timedelta(hours=1)}
    for n in range(BUSY_PAGES_EACH):
        for name in NAMES if n < PAGES_EACH else BUSY:
            yield same | {"domain": name, "url_key": f"{name}/{n}", "url": f"https://{name}/{n}"}


def _attempts(now: datetime) -> Iterator[Row]:
    random = Random(1)
    same = {"worker": "worker", "try_number": 1, "bytes": 20_000, "delay_ms": 3000}
    for left in range(ATTEMPTS, 0, -1):
        is_recent = left <= BUSY_ATTEMPTS
        name = BUSY[left % len(BUSY)] if is_recent else random.choice(NAMES)
        yield same | {
            "domain": name,
            "url": f"https://{name}/{left}",
            "at": now - timedelta(hours=left / BUSY_ATTEMPTS),
            "verdict": "ok" if random.random() < 0.98 else "rate_limited",
            "ms": random.randint(80, 900),
        }


def measure(engine: Engine) -> None:
    config = Config.model_validate({"domains": {name: {} for name in NAMES}})
    client = TestClient(create_app(config, engine, "token"))
    gc.freeze()  # as `serve` does
    print(f"{'':32}{'median ms':>10}{'slowest':>10}{'CPU ms':>10}")
    for path in ("/", "/?page=50", "/?q=shop-12", f"/domains/{BUSY[0]}"):
        walls, cpus = [], []
        for _ in range(ROUNDS):
            wall, cpu = time.perf_counter(), time.process_time()
            client.get(path, headers={"Authorization": "Bearer token"}).raise_for_status()
            walls.append(1000 * (time.perf_counter() - wall))
            cpus.append(1000 * (time.process_time() - cpu))
        print(f"{path:32}{median(walls):10.0f}{max(walls):10.0f}{median(cpus):10.0f}")
    started = time.perf_counter()
    Survey(engine, config, utc_now()).overviews()
    print(f"{'every domain, once':32}{1000 * (time.perf_counter() - started):10.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database_url", nargs="?", help="an empty database; default: SQLite")
    url = parser.parse_args().database_url
    with TemporaryDirectory() as folder:
        engine = open_database(url or f"sqlite:///{Path(folder) / 'overview.db'}")
        fill(engine, utc_now())
        measure(engine)
        engine.dispose()


if __name__ == "__main__":
    main()
