"""Queues URLs in a state folder, as an interrupted crawl would have left them."""

import asyncio
import json
import sys
from pathlib import Path

from benchmarks.speed.server import shop_host
from crawler.engine.enqueue.fingerprints import key_of
from crawler.frontier.interface import QueueEntry
from crawler.frontier.local.frontier import LocalFrontier


async def fill(state_dir: Path, port: int, domains: int, pages: int) -> None:
    state_dir.mkdir(parents=True, exist_ok=True)
    frontier = LocalFrontier(state_dir, "site")
    await frontier.open(lambda domain, gate, crashed_at: gate)
    for host in map(shop_host, range(domains)):
        for number in range(pages):
            url = f"http://{host}:{port}/p/{number}"
            payload = json.dumps({"url": url, "meta": {"depth": 1}}, separators=(",", ":"))
            frontier.add(QueueEntry(host, key_of(url), payload.encode()))
        await asyncio.sleep(0)
    frontier.mark_seeded()
    await frontier.close()


if __name__ == "__main__":
    asyncio.run(fill(Path(sys.argv[1]), *map(int, sys.argv[2:])))
