"""A local queue that is mostly on disk behaves like one in memory."""

import asyncio
import sqlite3
import tracemalloc
from contextlib import closing
from dataclasses import replace
from itertools import count
from random import Random

import pytest

from crawler.frontier.interface import FIRST, LAST, PREREQUISITE
from crawler.frontier.local import journal, queue
from crawler.frontier.local.frontier import LocalFrontier
from tests.frontier.moves import SHOP, add, drain, entry, set_gate


@pytest.fixture(autouse=True)
def short_heads(monkeypatch):
    monkeypatch.setattr(journal, "_LINGER", 0.001)
    monkeypatch.setattr(queue, "_SHORTEST_HEAD", 2)
    monkeypatch.setattr(queue, "LONGEST_HEAD", 2)
    monkeypatch.setattr(queue, "LONGEST_HEAD", 4)
    monkeypatch.setattr(queue, "MOST_TAILS", 3)


async def opened(folder):
    frontier = LocalFrontier(folder, "crawl")
    await frontier.open(lambda domain, gate, crashed_at: replace(gate, halted_until=0))
    return frontier


async def next_lease(frontier):
    while not (turn := await frontier.take(1)).grants:
        assert turn.is_unsettled
        await asyncio.sleep(0.001)
    [(permit, lease)] = turn.grants
    frontier.settle(SHOP, permit)
    return lease


@pytest.mark.parametrize("seed", range(8))
async def test_any_moves_give_the_order_of_a_sorted_list(tmp_path, seed):
    random, ages, frontier = Random(seed), count(), await opened(tmp_path)
    places, waiting, shelved, out, shelf = {}, set(), set(), [], "rules"

    def new(priority=None):
        name, priority = str(age := next(ages)), priority or random.choice([0, 0, 0, 1, -1, 5, 7])
        places[name.encode()] = (-priority, age)
        waiting.add(name.encode())
        return entry(name, priority=priority)

    for _ in range(600):
        move = random.choice(["add"] * 8 + ["take"] * 7 + ["end"] * 7 + ["unpark", "restart"])
        if move == "add":
            frontier.add(new())
        elif move == "take" and waiting:
            out.append(await next_lease(frontier))
            assert out[-1].entry.payload == min(waiting, key=places.get)
            waiting.remove(out[-1].entry.payload)
        elif move == "end" and out:
            lease, how = out.pop(random.randrange(len(out))), random.random()
            if how < 0.15:
                frontier.release(lease)
                waiting.add(lease.entry.payload)
            elif how < 0.3:
                frontier.requeue(lease, new(random.choice([FIRST, LAST])))
            elif how < 0.4:
                frontier.park(lease, shelf, entry("") if shelved else new(PREREQUISITE))
                shelved.add(lease.entry.payload)
            else:
                frontier.finish(lease)
        elif move == "unpark":
            frontier.unpark(SHOP, shelf)
            shelf += "s"
            waiting.update(shelved)
            shelved.clear()
        elif move == "restart":
            await frontier.close()
            frontier = await opened(tmp_path)
            waiting.update(lease.entry.payload for lease in out)
            out.clear()
        assert sum(each.queued for each in (await frontier.census()).values()) == len(
            waiting | shelved
        )
    assert await drain(frontier) == [name.decode() for name in sorted(waiting, key=places.get)]
    await frontier.close()


async def test_requests_that_jump_a_long_queue_do_not_wait_for_the_disk(tmp_path):
    frontier = await opened(tmp_path)
    add(frontier, *"abcde")
    add(frontier, "1", "2", priority=1)
    set_gate(frontier, limit=2)
    assert [lease.entry.payload for _, lease in (await frontier.take(2)).grants] == [b"1", b"2"]
    await frontier.close()


async def test_a_retry_that_waits_is_not_read_from_the_tail_as_well(tmp_path):
    frontier = await opened(tmp_path)
    add(frontier, *"abcd")
    add(frontier, "later", wait=1000)
    add(frontier, *"efg")
    assert await drain(frontier) == list("abcdefg")
    await frontier.close()


async def test_failures_on_disk_carry_over_into_a_new_pass(tmp_path):
    frontier = await opened(tmp_path)
    add(frontier, *"abcdefg", priority=FIRST)
    frontier.mark_seeded()
    set_gate(frontier, halted_until=1e11)
    await frontier.close()
    frontier = await opened(tmp_path)
    assert frontier.wants_seeds(SHOP)
    frontier.mark_seeded()
    assert await drain(frontier) == list("abcdefg")
    await frontier.close()


async def test_a_file_without_the_index_opens_whole_and_stays_on_disk(tmp_path):
    frontier, queued = await opened(tmp_path), [f"{n:01000}" for n in range(600)]
    add(frontier, *queued)
    await frontier.close()
    with closing(sqlite3.connect(tmp_path / "frontier.db")) as db:
        db.execute("DROP INDEX tails")

    tracemalloc.start()
    frontier = await opened(tmp_path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert peak < sum(map(len, queued)) / 4
    assert await drain(frontier) == queued
    await frontier.close()
