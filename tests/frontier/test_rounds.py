"""How every frontier drops passes, begins them again, and allows for requests held in memory."""

import asyncio

from tests.frontier.moves import SHOP, add, drain, entry, lease_one, member_of, opened, set_gate

OTHER = "other.test"


async def seeded(frontier, *names, **fields):
    assert await frontier.claim_seeding()
    add(frontier, *names, **fields)
    frontier.mark_seeded()
    return frontier


async def test_a_duplicate_is_reported(open_frontier):
    frontier, dropped = await open_frontier(), []
    for number, name in enumerate("aba"):
        frontier.add(entry(name), if_duplicate=lambda number=number: dropped.append(number))
    assert await drain(frontier) == ["a", "b"]
    assert dropped == [2]
    await frontier.close()


async def unfinished(open_frontier):
    frontier = await seeded(await open_frontier(), *map(str, range(600)))
    frontier.finish(await lease_one(frontier))
    frontier.give_up(await lease_one(frontier), b"failed")
    return frontier


async def assert_new_pass(frontier, number):
    await frontier.claim_seeding()
    assert frontier.wants_seeds(SHOP)
    add(frontier, "0")
    frontier.mark_seeded()
    lease = await lease_one(frontier)
    assert (lease.entry.payload, lease.pass_number) == (b"0", number)
    assert await drain(frontier) == []
    await frontier.close()


async def test_a_dropped_pass_is_followed_by_a_new_one(open_frontier):
    frontier = await unfinished(open_frontier)
    frontier.drop_passes()
    census = (await frontier.census())[SHOP]
    assert (census.queued, census.given_up) == (0, 0)
    await frontier.close()
    await assert_new_pass(await open_frontier(), 2)


async def test_a_fresh_run_resumes_nothing(open_frontier):
    await (await unfinished(open_frontier)).close()
    await assert_new_pass(await open_frontier(fresh=True), 2)


async def test_a_pass_that_relied_on_memory_starts_again_in_every_domain(open_frontier):
    frontier = await unfinished(open_frontier)
    frontier.rely_on_memory(relies=True)
    add(frontier, "placeholder", domain=OTHER)
    await frontier.close()
    frontier = await open_frontier()
    assert set(await frontier.census()) == {SHOP, OTHER}
    await assert_new_pass(frontier, 1)


async def test_it_resumes_once_memory_is_no_longer_relied_on(open_frontier):
    frontier = await unfinished(open_frontier)
    frontier.rely_on_memory(relies=True)
    frontier.rely_on_memory(relies=False)
    await frontier.close()
    frontier = await open_frontier()
    assert (await frontier.census())[SHOP].queued == 599
    await frontier.close()


async def test_a_round_seeds_the_due_and_forgets_what_the_idle_have_seen(open_frontier):
    frontier = await seeded(await open_frontier(), "failed", "a")
    frontier.give_up(await lease_one(frontier), b"failed")
    add(frontier, "b", domain=OTHER)
    add(frontier, "waits", domain="closed.test")
    set_gate(frontier, "closed.test", paused_until=frontier.now() + 100)
    await frontier.claim_seeding()
    frontier.mark_seeded()
    await drain(frontier)
    before, first = await frontier.census(), await frontier.take(0)

    frontier.begin_round([SHOP], frontier.now())

    after, second = await frontier.census(), await frontier.take(0)
    assert second.needs_seeder and second.round_at > first.round_at
    assert after[SHOP].seeded_at > before[SHOP].seeded_at
    assert after[OTHER].seeded_at == before[OTHER].seeded_at
    await seeded(frontier, "a")
    add(frontier, "b", domain=OTHER)
    assert sorted(await drain(frontier)) == ["a", "b", "failed"]
    assert after["closed.test"].queued == 1
    await frontier.close()


async def test_no_round_begins_while_a_request_is_out_or_on_an_old_view(open_frontier):
    frontier = await seeded(await open_frontier(), "a")
    lease = await lease_one(frontier)
    frontier.begin_round([SHOP], frontier.now())
    frontier.finish(lease)
    frontier.begin_round([SHOP], frontier.now() - 60)
    assert not (await frontier.take(0)).needs_seeder
    await frontier.close()


async def test_a_placeholder_is_left_to_its_holder_and_dropped_without_one(redis):
    holder = await seeded(await opened(member_of(redis)), "held", "orphan")
    await holder.take(0)
    other = await opened(member_of(redis))
    first, second = await lease_one(other), await lease_one(other)
    other.pass_on(first, holder.worker_id)
    other.pass_on(second, "gone")
    await other.close()
    await asyncio.sleep(0.05)
    assert await drain(holder) == ["held"]
    await holder.close()
