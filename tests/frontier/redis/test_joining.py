"""Whether a worker that starts joins a run or begins one."""

import pytest
from redis import Redis

from crawler.frontier.redis.link import Link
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


async def test_a_frozen_worker_that_wakes_into_a_new_run_forgets_the_old_one(redis, monkeypatch):
    monkeypatch.setattr(Link, "_beat", lambda self: None)
    veteran, losses = await having_finished_a_pass(redis, lease_timeout=3600), []
    veteran.on_loss = lambda: losses.append("the links it had seen")
    monkeypatch.undo()
    newcomer = await opened(member_of(redis))
    assert await newcomer.claim_seeding()
    add(newcomer, "page")
    await newcomer.take(0)

    assert not await veteran.claim_seeding()

    assert losses == ["the links it had seen"]
    await veteran.close()
    await newcomer.close()


async def test_an_opener_that_was_replaced_opens_no_pass(redis):
    worker = await having_finished_a_pass(redis)
    worker._move(("open_pass", SHOP, False))
    add(worker, "page")
    assert await drain(worker) == []
    await worker.close()


async def test_a_new_run_ends_the_sessions_of_the_dead(redis):
    veteran = await having_finished_a_pass(redis, lease_timeout=3600)
    for domain, has_login in {SHOP: True, "half-done.test": True, "sticky.test": False}.items():
        veteran.pin(domain, restart=has_login)
    add(veteran, "order")
    veteran.give_up(await lease_one(veteran), b"order")
    add(veteran, "account", domain="half-done.test")
    add(veteran, "next", domain="sticky.test")
    await veteran.take(0)
    die(veteran)

    newcomer = await opened(member_of(redis))
    assert await newcomer.claim_seeding()
    add(newcomer, "login")
    add(newcomer, "login", domain="half-done.test")
    newcomer.mark_seeded()

    assert sorted(await drain(newcomer)) == ["login", "login", "next"]
    assert not (await newcomer.take(1)).is_unsettled
    await newcomer.close()


async def test_a_newcomer_listens_again_when_redis_has_forgotten_it(redis):
    die(await having_finished_a_pass(redis, lease_timeout=3600))
    with Redis.from_url(redis.url) as client:
        before = set(client.keys())
        newcomer = member_of(redis)
        client.delete(*set(client.keys()) - before)
    assert await (await opened(newcomer)).claim_seeding()
    await newcomer.close()


async def test_a_dead_seeder_is_not_waited_for(redis):
    veteran = await opened(member_of(redis, lease_timeout=3600))
    assert await veteran.claim_seeding()
    die(veteran)
    newcomer = await opened(member_of(redis))
    assert await newcomer.claim_seeding()
    await newcomer.close()


@pytest.mark.parametrize(("team", "begins"), [("ours", False), ("next", True), (None, True)])
async def test_a_worker_that_comes_after_its_team_has_finished_begins_nothing(redis, team, begins):
    first = await having_finished_a_pass(redis, team="ours")
    await (await opened(member_of(redis, team="another"))).close()
    await first.close()
    late = await opened(member_of(redis, team=team))
    assert await late.claim_seeding() == begins
    await late.close()
