"""Whether a worker that starts joins a run or begins one."""

import pytest

from tests.frontier.moves import SHOP, add, drain, lease_one, member_of, opened


async def having_finished_a_pass(redis, **membership):
    frontier = await opened(member_of(redis, **membership))
    assert await frontier.claim_seeding()
    add(frontier, "page")
    frontier.mark_seeded()
    assert await drain(frontier) == ["page"]
    return frontier


def die(frontier):
    frontier._link.close()


async def test_a_newcomer_joins_the_living(redis):
    veteran = await having_finished_a_pass(redis)
    newcomer = await opened(member_of(redis))
    assert not await newcomer.claim_seeding()
    add(newcomer, "page")
    assert await drain(newcomer) == []
    await newcomer.close()
    await veteran.close()


async def test_newcomers_to_the_dead_begin_one_run_and_keep_what_was_leased(redis):
    veteran = await having_finished_a_pass(redis, lease_timeout=3600)
    add(veteran, "held", domain="busy.test")
    await lease_one(veteran)
    await veteran.take(0)
    die(veteran)

    first, second = member_of(redis), member_of(redis)
    await opened(first), await opened(second)

    assert [await first.claim_seeding(), await second.claim_seeding()] == [True, False]
    assert first.wants_seeds(SHOP)
    add(first, "page")
    add(first, "held", domain="busy.test")
    assert await drain(first) == ["page"]
    assert (await first.census())["busy.test"].leased == 1
    await first.close()
    await second.close()


async def test_a_dead_seeder_is_not_waited_for(redis):
    veteran = await opened(member_of(redis, lease_timeout=3600))
    assert await veteran.claim_seeding()
    die(veteran)
    newcomer = await opened(member_of(redis))
    assert await newcomer.claim_seeding()
    await newcomer.close()


@pytest.mark.parametrize(("team", "begins"), [("ours", False), ("next", True), (None, True)])
async def test_a_worker_that_comes_after_its_team_has_finished_begins_nothing(redis, team, begins):
    await (await having_finished_a_pass(redis, team="ours")).close()
    late = await opened(member_of(redis, team=team))
    assert await late.claim_seeding() == begins
    await late.close()
