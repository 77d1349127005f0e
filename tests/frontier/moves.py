"""Short ways to drive a frontier."""

import asyncio
import zlib
from dataclasses import replace

from redis import Redis

from crawler.frontier.interface import Membership, QueueEntry
from crawler.frontier.redis.frontier import RedisFrontier
from crawler.frontier.redis.server import Server

SHOP = "shop.test"


def member_of(redis, **membership):
    member = Membership("crawl", "worker", "database", **membership)
    return RedisFrontier(Server(Redis.from_url(redis.url)), member)


async def opened(frontier):
    await frontier.open(lambda domain, gate, crashed_at: gate)
    return frontier


async def beside(opening, *running):
    """Awaits a newcomer's opening, while those that are running show signs of life."""
    task = asyncio.ensure_future(opening)
    while not task.done():
        for frontier in running:
            await frontier.take(0)
        await asyncio.sleep(0.005)
    return task.result()


def entry(name, domain=SHOP, **fields):
    return QueueEntry(domain, zlib.crc32(name.encode()) - 2**62, name.encode(), **fields)


def add(frontier, *names, **fields):
    for name in names:
        frontier.add(entry(name, **fields))


def set_gate(frontier, domain=SHOP, permit=None, **fields):
    frontier.settle(domain, permit, lambda gate: replace(gate, **fields))


async def take_one(frontier):
    ((permit, lease),) = (await frontier.take(1)).grants
    return permit, lease


async def lease_one(frontier):
    """With its permit already returned."""
    permit, lease = await take_one(frontier)
    frontier.settle(permit.domain, permit)
    return lease


def is_reading(frontier, turn):
    return turn.is_unsettled and not frontier.is_shared


async def drain(frontier):
    """Finish all that may go now, and return the names in order."""
    names = []
    while (turn := await frontier.take(10)).grants or is_reading(frontier, turn):
        await asyncio.sleep(0 if turn.grants else 0.001)
        for permit, lease in turn.grants:
            names.append(lease.entry.payload.decode())
            frontier.settle(permit.domain, permit)
            frontier.finish(lease, visited=True)
    return names
