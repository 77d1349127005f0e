"""Workers and their host, in one event loop."""

import asyncio
import socket
from contextlib import asynccontextmanager
from dataclasses import replace

import pytest

from crawler.errors import BadInput
from crawler.frontier.interface import Keeper, Knowledge
from crawler.frontier.local.frontier import LocalFrontier
from crawler.frontier.team.frontier import TeamFrontier
from crawler.frontier.team.host import Host
from crawler.politeness.gate import Limits
from tests.frontier.moves import SHOP, add, beside, drain, entry, lease_one, opened, take_one

OTHER = "other.test"


@asynccontextmanager
async def team(folder, *, watching=False, seeded=True, company=()):
    host = Host(LocalFrontier(folder, "crawl"), max_wait=600, watching=watching)
    lines = [socket.socketpair() for _ in range(2)]
    seats = [host.add_seat(ours) for ours, _ in lines]
    serving = [
        asyncio.ensure_future(host.serve(seat, ours))
        for seat, (ours, _) in zip(seats, lines, strict=True)
    ]
    workers = [TeamFrontier(theirs) for _, theirs in lines]

    async def kill(worker):
        place = workers.index(worker)
        if not serving[place].done():
            worker._writer.close()
            await serving[place]

    host.kill = kill
    for worker in workers:
        worker.limits_of = lambda domain: Limits(delay=60, jitter=0)
        worker.declare(Knowledge(digest="first", domains=[]))
        await beside(opened(worker), *company)
    if seeded:
        await workers[0].claim_seeding()
        workers[0].mark_seeded()
    try:
        yield host, *workers
    finally:
        for worker in workers:
            await kill(worker)
        await host.close()


def count_error(gate):
    return replace(gate, errors_in_a_row=gate.errors_in_a_row + 1)


async def test_domains_are_dealt_out_and_each_key_is_taken_once(tmp_path):
    async with team(tmp_path) as (_, one, two):
        duplicates = []
        for number in range(8):
            add(one, f"page {number}", domain=f"{number}.test")
        await one.census()
        two.add(entry("page 0", "0.test"), if_duplicate=lambda: duplicates.append("page 0"))
        first, second = await drain(one), await drain(two)
        assert len(first) == len(second) == 4 and len({*first, *second}) == 8
        assert duplicates == ["page 0"]
        assert (await one.census())["1.test"].keeper is Keeper.OTHER


async def test_an_idle_worker_stays_while_another_may_find_it_work(tmp_path):
    async with team(tmp_path) as (_, one, two):
        add(one, "home")
        await one.census()
        assert (await two.take(1)).is_unsettled
        lease = await lease_one(one)
        add(one, "link", domain=OTHER)
        one.finish(lease)
        await one.census()
        assert await drain(two) == ["link"]
        last = await two.take(1)
        assert not (last.is_unsettled or last.leased)


async def test_a_worker_is_woken_when_another_adds_to_its_domain(tmp_path):
    async with team(tmp_path) as (_, one, two):
        woken = asyncio.Event()
        one.on_move = woken.set
        add(two, "due page")
        await two.census()
        await asyncio.wait_for(woken.wait(), 60)
        assert await drain(one) == ["due page"]


async def test_a_long_queue_comes_from_the_journal_and_resumes_without_workers(tmp_path):
    names = [str(number) for number in range(3000)]
    async with team(tmp_path) as (_, one, _):
        add(one, *names)
        for name in names[:300]:
            while not (grants := (await one.take(1)).grants):
                await asyncio.sleep(0.001)
            ((permit, lease),) = grants
            assert lease.entry.payload.decode() == name
            one.settle(SHOP, permit)
            one.finish(lease)
        await one.close()
    alone = await opened(LocalFrontier(tmp_path, "crawl"))
    assert await drain(alone) == names[300:]
    await alone.close()


async def test_no_change_to_a_gate_is_lost_among_workers_and_other_runs(tmp_path):
    side_job = await opened(LocalFrontier(tmp_path, "side job"))
    async with team(tmp_path, company=[side_job]) as (_, one, two):
        for _ in range(5):
            for frontier in (one, two, side_job, one):
                frontier.settle(SHOP, None, count_error)
            await asyncio.gather(one.census(), two.census(), side_job.census())
        assert (await two.census())[SHOP].gate.errors_in_a_row == 20
    await side_job.close()


async def test_a_dead_workers_requests_notes_and_seeding_go_to_another(tmp_path):
    async with team(tmp_path, seeded=False) as (host, one, two):
        assert await one.claim_seeding() and not await two.claim_seeding()
        add(one, "home")
        one.settle(SHOP, None, None, {"rules": b"1"})
        permit, _ = await take_one(one)
        assert permit.notes == {"rules": b"1"}
        await host.kill(one)
        waiting = await two.take(1)
        assert waiting.needs_seeder and not waiting.grants
        assert (await two.census())[SHOP].gate.next_at >= permit.granted_at + 60
        two.settle(SHOP, None, lambda gate: replace(gate, next_at=0))
        permit, lease = await take_one(two)
        assert (lease.entry.payload, permit.notes) == (b"home", {"rules": b"1"})


async def test_an_urgent_request_gets_its_turn_at_another_workers_domain(tmp_path):
    async with team(tmp_path) as (_, one, two):
        add(one, "a", "b")
        permit, _ = await take_one(one)
        assert SHOP in (await two.take(1, [SHOP])).closed
        one.settle(SHOP, permit)
        assert not (await one.take(1)).grants
        ((permit, lease),) = (await two.take(1, [SHOP])).grants
        two.settle(SHOP, permit)
        await two.census()
        assert lease is None and await drain(one) == ["b"]


@pytest.mark.parametrize("is_pinned", [False, True])
async def test_a_request_in_memory_takes_its_domain_along_unless_that_has_cookies(
    tmp_path, is_pinned
):
    async with team(tmp_path) as (_, one, two):
        add(one, "placeholder")
        if is_pinned:
            one.pin(SHOP, restart=False)
        one.pass_on(await lease_one(one), two.worker_id)
        assert (await one.census())[SHOP].given_up == is_pinned
        assert await drain(two) == ([] if is_pinned else ["placeholder"])


@pytest.mark.parametrize("has", ["login", "memory"])
async def test_the_team_stops_and_the_pass_starts_again_if_a_needed_worker_dies(tmp_path, has):
    async with team(tmp_path) as (host, one, two):
        add(one, "account")
        one.pin(SHOP, restart=True) if has == "login" else one.rely_on_memory(relies=True)
        await one.census()
        await host.kill(one)
        two.rely_on_memory(relies=False)
        assert host.team.is_stopping and not (await two.take(1)).grants
    alone = await opened(LocalFrontier(tmp_path, "crawl"))
    assert alone.wants_seeds(SHOP) and not await drain(alone)
    await alone.close()


async def test_a_worker_of_a_watch_gets_no_request_until_it_has_followed_an_edit(tmp_path):
    async with team(tmp_path, watching=True) as (_, one, two):
        two.declare(edited := Knowledge(digest="edited", domains=[SHOP]))
        add(two, "new shop")
        await two.census()
        assert not (await one.take(1)).grants
        one.declare(edited)
        assert await drain(one) == ["new shop"]


async def test_a_single_crawl_stops_if_its_workers_have_read_different_configs(tmp_path):
    async with team(tmp_path) as (host, _, two):
        two.declare(Knowledge(digest="edited", domains=[]))
        with pytest.raises(BadInput, match="run again"):
            await two.take(1)
        assert host.team.is_stopping


async def test_each_round_is_seeded_by_the_same_worker(tmp_path):
    async with team(tmp_path, watching=True) as (_, one, two):
        await one.census()
        assert not await two.claim_seeding()
        two.begin_round([SHOP], two.now())
        assert not (await two.take(1)).needs_seeder
        assert (await one.take(1)).needs_seeder and await one.claim_seeding()
        assert not (await one.take(1)).needs_seeder
