"""What a lease costs as the Redis frontier grows, and what a URL weighs there.

It starts a redis-server of its own on loopback, with an append-only file.
"""

import asyncio
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import count
from statistics import median
from typing import Any

import redis

from crawler.engine.enqueue.fingerprints import key_of
from crawler.frontier.interface import Membership, QueueEntry
from crawler.frontier.redis.frontier import RedisFrontier
from crawler.frontier.redis.server import Server

SIZES = [(100, 10_000), (100, 1_000_000), (100_000, 200_000)]
"""Domains and queued URLs. The first is the one that the others are compared with."""
LEASES, ROUNDS, BATCH, IDLE_CALLS = 400, 9, 16, 1000
_numbers = count()


@dataclass
class Cost:
    """Microseconds."""

    wall: float
    redis_cpu: float


@contextmanager
def own_redis() -> Iterator[redis.Redis]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    command += ["--appendonly", "yes", "--auto-aof-rewrite-percentage", "0"]
    with tempfile.TemporaryDirectory() as folder:
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        try:
            yield _when_ready(redis.Redis("127.0.0.1", port))
        finally:
            process.kill()
            process.wait()


def _when_ready(client: redis.Redis) -> redis.Redis:
    for _ in range(100):
        with suppress(redis.ConnectionError):
            client.ping()
            return client
        time.sleep(0.05)
    raise SystemExit("redis-server did not start")


def info(client: redis.Redis, *names: str) -> float:
    figures: Any = client.info()
    return float(sum(figures[name] for name in names))


def redis_cpu(client: redis.Redis) -> float:
    return info(client, "used_cpu_user", "used_cpu_sys")


def new_link(domain: str) -> QueueEntry:
    url = f"https://{domain}/products/blue-widget-{next(_numbers):07}"
    payload = f'{{"url":"{url}","meta":{{"depth":2}}}}'
    return QueueEntry(domain, key_of(url), payload.encode())


async def fill(frontier: RedisFrontier, domains: int, urls: int) -> None:
    for number in range(urls):
        frontier.add(new_link(f"shop{number % domains:06}.example"))
        if number % 1000 == 999:
            await frontier.take(0)


async def lease_cost(client: redis.Redis, frontier: RedisFrontier, batch: int) -> Cost:
    """A page's whole round: permit and lease, the gate's change, one new link, the ack."""
    started, cpu, done = time.perf_counter(), redis_cpu(client), 0
    while done < LEASES:
        for permit, lease in (await frontier.take(batch)).grants:
            assert lease
            frontier.settle(permit.domain, permit, lambda g: replace(g, successes=g.successes + 1))
            frontier.add(new_link(permit.domain))
            frontier.finish(lease, visited=True)
            done += 1
    wall = time.perf_counter() - started
    return Cost(wall / done * 1e6, (redis_cpu(client) - cpu) / done * 1e6)


def typical(costs: list[Cost]) -> Cost:
    return Cost(median(c.wall for c in costs), median(c.redis_cpu for c in costs))


async def small_costs(client: redis.Redis, frontier: RedisFrontier) -> str:
    single = await lease_cost(client, frontier, 1)
    cpu = redis_cpu(client)
    for _ in range(IDLE_CALLS):
        await frontier.take(0)
    idle = (redis_cpu(client) - cpu) / IDLE_CALLS * 1e6
    cpu = redis_cpu(client)
    seen = new_link("shop000000.example")
    for _ in range(LEASES * 20):
        frontier.add(seen)
    for _ in range(20):
        await frontier.take(0)
    duplicate = (redis_cpu(client) - cpu) / (LEASES * 20) * 1e6
    return (
        f"Redis CPU: {single.redis_cpu:.0f} us a lease taken alone, {idle:.0f} us a call that "
        f"takes nothing, {duplicate:.1f} us a link seen before"
    )


def bytes_per_member(client: redis.Redis, pattern: str, size_of: str) -> float:
    """What deleting the keys frees, the allocator's overhead included."""
    keys = list(client.scan_iter(pattern, count=10_000))
    counting = client.pipeline(transaction=False)
    for key in keys:
        getattr(counting, size_of)(key)
    members: int = sum(counting.execute())
    before = info(client, "used_memory")
    for start in range(0, len(keys), 1000):
        client.delete(*keys[start : start + 1000])
    return (before - info(client, "used_memory")) / members


def weights(client: redis.Redis) -> str:
    queued = bytes_per_member(client, "*:queue", "zcard")
    return f"{queued:13.0f}{bytes_per_member(client, '*:seen', 'scard'):11.0f}"


async def filled(client: redis.Redis, domains: int, urls: int) -> RedisFrontier:
    frontier = RedisFrontier(Server(client), Membership("site", "worker", "database"))
    await frontier.open(lambda domain, gate, crashed_at: gate)
    await fill(frontier, domains, urls)
    return frontier


async def compare(clients: list[redis.Redis]) -> None:
    pairs = [(c, await filled(c, *size)) for c, size in zip(clients, SIZES, strict=True)]
    # The sizes take turns, so that whatever else the machine does slows them alike.
    rounds = [[await lease_cost(*pair, BATCH) for pair in pairs] for _ in range(ROUNDS)]
    costs = [typical(list(column)) for column in zip(*rounds, strict=True)]
    print(await small_costs(*pairs[0]))
    print(" domains     queued  wall us  ratio  Redis us  ratio MB total B per queued B per seen")
    for (domains, urls), (client, frontier), cost in zip(SIZES, pairs, costs, strict=True):
        await frontier.close()
        print(
            f"{domains:8,}{urls:11,}{cost.wall:9.0f}{cost.wall / costs[0].wall:7.2f}"
            f"{cost.redis_cpu:10.0f}{cost.redis_cpu / costs[0].redis_cpu:7.2f}"
            f"{info(client, 'used_memory') / 1e6:9.0f}{weights(client)}"
        )


def main() -> None:
    with ExitStack() as servers:
        asyncio.run(compare([servers.enter_context(own_redis()) for _ in SIZES]))
    print(f"A queued request here is {len(new_link('shop000000.example').payload)} bytes of JSON")


if __name__ == "__main__":
    main()
