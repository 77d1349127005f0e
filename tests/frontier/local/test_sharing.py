"""Runs that share a state folder, on a simulated clock."""

import asyncio
import sqlite3
from contextlib import closing
from dataclasses import replace
from itertools import groupby, pairwise

import pytest

from crawler.frontier.interface import PREREQUISITE
from crawler.frontier.local.board import Board, Joiner
from crawler.frontier.local.frontier import LocalFrontier
from crawler.frontier.local.gates import LOOK_AROUND_EVERY, SILENCE
from crawler.frontier.local.shared_gate import LONGEST_TURN, POLL, TURN_KEPT_FOR
from crawler.politeness import pace
from crawler.politeness.gate import FOR_THIS_RUN, Limits
from tests.frontier.moves import SHOP, add, drain, entry, set_gate, take_one

DELAY = 1
MANY = [str(number) for number in range(200)]


def reopen(domain, gate, crashed_at):
    return pace.reopened(gate, Limits(delay=DELAY), crashed_at)


class Folder:
    def __init__(self, path):
        self.path, self.now = path, 1e9

    async def join(self, crawl, *running):
        frontier = LocalFrontier(self.path, crawl)
        opening = asyncio.ensure_future(frontier.open(reopen))
        while not opening.done():
            await self.wait(LOOK_AROUND_EVERY, *running)
            await asyncio.wait([opening], timeout=0.05)
        opening.result()
        return frontier

    async def pair(self):
        one = await self.join("one")
        return one, await self.join("two", one)

    async def wait(self, seconds, *running):
        self.now += seconds
        for frontier in running:
            await frontier.take(0)

    async def crawl(self, frontiers, seconds, delay=DELAY):
        """Returns who sent each request, and when. Each is answered at once."""
        sent = []
        for _ in range(round(seconds / POLL)):
            self.now += POLL
            for frontier in frontiers:
                for permit, lease in (await frontier.take(1)).grants:
                    sent.append((frontier.crawl, self.now))
                    set_gate(frontier, permit=permit, next_at=self.now + delay, spacing=delay)
                    frontier.finish(lease)
                    await frontier.take(0)
        return sent


@pytest.fixture
def folder(tmp_path, monkeypatch):
    folder = Folder(tmp_path)
    monkeypatch.setattr(Board, "now", lambda _: folder.now)
    return folder


async def gate_of(frontier):
    return (await frontier.census())[SHOP].gate


async def close(*frontiers):
    for frontier in frontiers:
        await frontier.close()


@pytest.mark.parametrize("delay", [0, DELAY])
async def test_runs_take_turns_at_one_pace(folder, delay):
    runs = [*await folder.pair()]
    runs.append(await folder.join("three", *runs))
    for run in runs:
        add(run, *MANY)
    await folder.wait(0, *runs)
    names, times = zip(*await folder.crawl(runs, 0.1 + 9 * delay, delay), strict=True)
    assert names[:9] == ("one", "two", "three") * 3
    assert all(delay <= b - a < delay + 3 * POLL for a, b in pairwise(times))
    await close(*runs)


async def test_the_limit_is_for_all_and_is_divided(folder):
    one, two = await folder.pair()
    for run in (one, two):
        add(run, *MANY)
    await folder.wait(0, one, two)
    set_gate(one, limit=4)
    first = (await one.take(10)).grants
    assert (len(first), len((await two.take(10)).grants)) == (3, 1)
    one.settle(SHOP, first[0][0])
    assert not (await one.take(10)).grants
    folder.now += POLL
    assert len((await two.take(10)).grants) == 1
    await close(one, two)


async def test_a_run_that_misses_its_turn_costs_one_wait_and_then_goes_first(folder):
    one, two = await folder.pair()
    add(one, *MANY)
    add(two, "wanted")
    await folder.wait(0, one, two)
    times = [at for _, at in await folder.crawl([one], 5)]
    gaps = [after - before - DELAY for before, after in pairwise(times)]
    assert gaps[0] == pytest.approx(TURN_KEPT_FOR, abs=2 * POLL) and max(gaps[1:]) < 2 * POLL
    for number in range(50):
        add(two, "in line", domain=f"{number}.test")
    await folder.wait(DELAY, two)
    assert (await take_one(two))[1].entry.payload == b"wanted"
    await close(one, two)


async def test_cache_hits_go_on_for_a_while_but_starve_nobody(folder):
    one, two = await folder.pair()
    for run in (one, two):
        add(run, *MANY)
    await folder.wait(0, one, two)
    served = []
    for _ in range(60):
        folder.now += POLL
        for run in (one, two):
            for permit, _ in (await run.take(1)).grants:
                served.append(run.crawl)
                run.settle(SHOP, permit)
    name, turn = next(groupby(served))
    assert name == "one" and len([*turn]) == pytest.approx(LONGEST_TURN / POLL, abs=2)
    assert "two" in served
    await close(one, two)


@pytest.mark.parametrize(("fate", "noticed_in"), [("dies", LOOK_AROUND_EVERY), ("blocks", SILENCE)])
async def test_a_lost_permit_comes_back_and_costs_a_full_delay(folder, fate, noticed_in):
    one, two = await folder.pair()
    add(one, "lost")
    await folder.wait(LOOK_AROUND_EVERY, one, two)
    await take_one(one)
    lost_at = folder.now
    if fate == "dies":
        one.abandon()
    add(two, "next")
    [(_, at)] = await folder.crawl([two], 5)
    assert 0 <= round(at - lost_at - noticed_in - DELAY, 3) <= LOOK_AROUND_EVERY + 3 * POLL
    one.abandon()
    await two.close()


async def test_a_newcomer_does_without_a_lone_run_that_is_blocked_and_that_one_catches_up(folder):
    one = await folder.join("one")
    add(one, *MANY)
    add(one, "halted", domain="halted.test")
    set_gate(one, "halted.test", halted_until=FOR_THIS_RUN)
    await folder.crawl([one], 1.5)
    two = await folder.join("two")
    add(two, "page")
    add(two, "halted", domain="halted.test")
    [(_, first)] = await folder.crawl([two], DELAY + 2 * POLL)
    (_, second), *_ = await folder.crawl([one, two], 2)
    assert second - first >= DELAY
    await close(one, two)


async def test_a_halt_lifts_only_once_no_running_crawl_uses_the_domain(folder):
    bystander = await folder.join("bystander")
    one = await folder.join("one", bystander)
    set_gate(one, halted_until=FOR_THIS_RUN)
    await folder.wait(0, one)
    two = await folder.join("two", one, bystander)
    add(two, "page")
    assert (await two.take(1)).halted == [SHOP]
    await close(one, two)
    two = await folder.join("two", bystander)
    assert await drain(two) == ["page"]
    await close(two, bystander)


async def test_a_one_off_command_keeps_no_halt(folder):
    shell = await folder.join(Joiner("one-off", None))
    set_gate(shell, halted_until=FOR_THIS_RUN)
    crawl = await folder.join("crawl", shell)
    add(crawl, "page")
    assert await drain(crawl) == ["page"]
    await close(shell, crawl)


async def test_only_a_crash_is_taken_for_one(folder):
    one, two = await folder.pair()
    for run in (one, two):
        add(run, "seed")
        assert await drain(run) == ["seed"]  # Its start() has yet to end.
    two.abandon()
    await one.close()
    one, two = await folder.pair()
    await folder.wait(DELAY, one, two)
    for run in (one, two):
        add(run, "seed")
    assert (await drain(one), await drain(two)) == (["seed"], [])
    await close(one, two)


async def test_a_crash_of_the_released_version_is_noticed(folder):
    one = await folder.join("one")
    add(one, "page")
    await one.close()
    with closing(sqlite3.connect(folder.path / "frontier.db")) as db:
        db.executescript("DROP TABLE open_crawls; UPDATE run SET is_open = 1")
    started_at = folder.now
    one = await folder.join("one")
    assert (await gate_of(one)).next_at >= started_at + DELAY
    await one.close()


async def test_nobody_gets_a_permit_between_robots_txt_and_its_rules(folder):
    one, two = await folder.pair()
    for run in (one, two):
        run.add(entry("robots", priority=PREREQUISITE))
    permit, lease = await take_one(one)
    set_gate(one, permit=permit)
    await folder.wait(0, one)
    assert not (await two.take(1)).grants
    one.settle(SHOP, None, None, {"rules": b"text"})
    one.finish(lease)
    await folder.wait(POLL, one)
    assert (await take_one(two))[0].notes == {"rules": b"text"}
    await close(one, two)


async def test_queues_and_the_latest_gate_outlive_runs_that_wrote_together(folder):
    one, two = await folder.pair()
    for name in MANY:
        add(one, f"one {name}")
        add(two, f"two {name}")
    for run, learned in [(one, 0.1), (two, 0.2)]:
        run.settle(SHOP, None, lambda gate, learned=learned: replace(gate, learned_delay=learned))
        await run.take(0)
    await close(two, one)
    assert not (folder.path / "running" / "board.db").exists()
    for crawl in ("one", "two"):
        run = await folder.join(crawl)
        assert (await gate_of(run)).learned_delay == 0.2
        assert await drain(run) == [f"{crawl} {name}" for name in MANY]
        await run.close()


async def test_a_board_that_stays_locked_gives_no_permit_and_is_named(folder, caplog):
    one, two = await folder.pair()
    add(one, "page")
    with closing(sqlite3.connect(folder.path / "running" / "board.db")) as suspended:
        suspended.execute("BEGIN IMMEDIATE")
        for _ in range(3):
            folder.now += 30
            turn = await one.take(1)
            assert turn.is_unsettled and not turn.grants
    assert caplog.text.count("A suspended run has locked") == 1
    assert await drain(one) == ["page"]
    await close(one, two)
