"""How every frontier drops passes, begins them again, and allows for requests held in memory."""

from dataclasses import replace

from redis import Redis

from crawler.frontier.interface import FEED, PASS_ONLY
from tests.frontier.moves import SHOP, add, drain, entry, lease_one, member_of, opened, set_gate

OTHER = "other.test"


async def seeded(frontier, *names, **fields):
    assert await frontier.claim_seeding()
    frontier.note_seed(SHOP)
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
    assert not after[OTHER].seeded_at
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
    assert await drain(other) == []
    assert await drain(holder) == ["held"]
    await other.close()
    await holder.close()


async def tied(open_frontier, **gate):
    """The shop's pass is finished but for a failure, and has led to a request that is left."""
    frontier = await seeded(await open_frontier(), "list", "failed")
    frontier.finish(await lease_one(frontier))
    frontier.give_up(await lease_one(frontier), PASS_ONLY + b"1}")
    frontier.tie_passes()
    frontier.add(replace(entry("detail", OTHER), payload=PASS_ONLY + b"2}"))
    set_gate(frontier, OTHER, **gate)
    await frontier.close()
    return await open_frontier(reopen=lambda domain, gate, at: replace(gate, halted_until=0))


async def test_tied_passes_resume_together(open_frontier):
    frontier = await seeded(await tied(open_frontier), "list")
    assert sorted(await drain(frontier)) == ['{"pass_only":1}', '{"pass_only":2}']
    await frontier.close()


async def test_after_a_halt_they_begin_together_and_know_what_has_failed(open_frontier):
    frontier = await seeded(await tied(open_frontier, halted_until=1e11), "list")
    assert await drain(frontier) == ["list"]
    frontier.add(replace(entry("detail", OTHER), payload=PASS_ONLY + b"3}"))
    lease = await lease_one(frontier)
    assert (lease.entry.payload, lease.failed_before) == (PASS_ONLY + b"3}", True)
    await frontier.close()


async def test_a_fresh_run_does_not_wait_for_what_the_dead_have_leased(redis):
    dead = await seeded(await opened(member_of(redis)), "0", "1")
    await lease_one(dead)
    dead._link.close()
    frontier = member_of(redis)
    await frontier.open(lambda domain, gate, crashed_at: gate, fresh=True)
    set_gate(frontier, limit=2)  # The permit of the dead is still out.
    await assert_new_pass(frontier, 2)


async def test_lost_memory_replays_the_feed_and_outdates_what_others_have_in_hand(redis):
    Redis.from_url(redis.url).rpush("feed", "message")
    holder = await seeded(await opened(member_of(redis, feed="feed")))
    message = await lease_one(holder)
    add(holder, "page", "placeholder")
    holder.finish(message)
    holder.rely_on_memory(relies=True)
    await holder.take(0)
    other, dropped = await opened(member_of(redis)), []
    page = await lease_one(other)

    await holder.close()

    other.add(entry("link"), if_duplicate=lambda: dropped.append("link"))
    other.release(page)
    lease = await lease_one(other)
    assert (lease.entry.domain, lease.entry.payload, dropped) == (FEED, b"message", ["link"])
    assert await drain(other) == []
    await other.close()
