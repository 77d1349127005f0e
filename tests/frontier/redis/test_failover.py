import asyncio
import socket
import time

import pytest
from scrapy.settings import BaseSettings

from crawler.frontier.interface import Membership
from crawler.frontier.redis.client import open_client
from crawler.frontier.redis.frontier import RedisFrontier
from crawler.frontier.redis.server import Server
from tests.frontier.moves import add, drain, lease_one, opened
from tests.support.loopback import free_port
from tests.support.replication import Replicated, Sentinel, replicate, sentinel_url
from tests.support.stores import Redis


async def worker_at(url):
    server = Server(open_client(url, BaseSettings()))
    return await opened(RedisFrontier(server, Membership("crawl", "worker", "database")))


async def fetched(frontier, count):
    names, deadline = [], time.monotonic() + 30
    while len(names) < count and time.monotonic() < deadline:
        names += await drain(frontier)
        await asyncio.sleep(0.02)
    return names


async def test_after_readonly_the_name_is_looked_up_again(redis, close_later, monkeypatch):
    ports, look_up = [redis.port], socket.getaddrinfo

    def moving(host, port, *rest):
        return look_up("127.0.0.1", ports[-1] if host == "redis.test" else port, *rest)

    monkeypatch.setattr(socket, "getaddrinfo", moving)
    frontier = await worker_at("redis://redis.test")
    add(frontier, "page")
    await frontier.take(0)
    successor = close_later(Redis()).start()
    replicate(redis, successor)
    successor.ask("REPLICAOF", "NO", "ONE")
    redis.ask("REPLICAOF", "127.0.0.1", successor.port)
    ports.append(successor.port)

    assert await fetched(frontier, 1) == ["page"]
    await frontier.close()


@pytest.mark.parametrize(
    ("setting", "refusing", "usual", "words"),
    [
        ("min-replicas-to-write", 1, 0, "NOREPLICAS"),
        ("replica-serve-stale-data", "no", "yes", "Link with MASTER is down"),
        ("maxmemory", 1, 0, "maxmemory"),
    ],
)
async def test_a_passing_refusal_is_waited_out(redis, caplog, setting, refusing, usual, words):
    frontier = await worker_at(redis.url)
    redis.ask("CONFIG", "SET", setting, refusing)
    if setting.startswith("replica"):
        redis.ask("REPLICAOF", "127.0.0.1", free_port())
    add(frontier, "page")
    for _ in range(3):
        assert (await frontier.take(1)).is_unsettled
    redis.ask("CONFIG", "SET", setting, usual)
    redis.ask("REPLICAOF", "NO", "ONE")

    assert await fetched(frontier, 1) == ["page"]
    assert (caplog.text.count(words), caplog.text.count("is back")) == (1, 1)
    await frontier.close()


async def test_a_worker_follows_a_switch_and_does_again_what_the_replica_missed(close_later):
    redis = close_later(Replicated()).start()
    absent, cut_off = free_port(), close_later(Sentinel(redis.primary.port)).start()
    cut_off.ask("SET", "crawl", "auth-pass", "wrong")  # So it never hears of the failover.
    frontier = await worker_at(sentinel_url(absent, cut_off.port, redis.sentinel.port))
    losses = []
    frontier.on_loss = lambda: losses.append(redis.replica.ask("INFO")["role"])
    add(frontier, "parent")
    lease = await lease_one(frontier)
    redis.cut_replication()
    add(frontier, "child")
    await frontier.take(0)

    redis.switch_over()
    deadline = time.monotonic() + 30
    while not losses and time.monotonic() < deadline:
        await frontier.take(0)
        await asyncio.sleep(0.02)
    frontier.finish(lease)  # Its link is gone, so this must not count.

    assert losses == ["master"]  # It left before the old primary refused anything.
    assert await fetched(frontier, 1) == ["parent"]
    add(frontier, "child")
    assert await fetched(frontier, 1) == ["child"]
    await frontier.close()
