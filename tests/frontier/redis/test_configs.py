"""Workers of one crawl whose configs differ."""

from crawler.frontier.interface import Keeper, Knowledge
from tests.frontier.moves import SHOP, add, beside, drain, lease_one, member_of, opened

NEW = "new.test"


async def worker(redis, digest, *domains, listed=(), running=()):
    frontier = member_of(redis)
    frontier.declare(Knowledge(digest=digest, domains=domains, listed_domains=listed))
    await beside(opened(frontier), *running)
    if await frontier.claim_seeding():
        for domain in (*domains, *listed):
            add(frontier, domain, domain=domain)
        frontier.mark_seeded()
    await frontier.take(0)
    return frontier


async def test_a_new_shop_is_seeded_by_and_left_to_whoever_knows_it(redis):
    old = await worker(redis, "old", SHOP)
    new = await worker(redis, "new", SHOP, NEW, running=[old])
    assert await drain(old) == [SHOP]
    await lease_one(new)
    turn = await old.take(1)
    assert (turn.wait, turn.leased, turn.is_unsettled) == (None, 0, False)
    assert (await old.census())[NEW].keeper is Keeper.OTHER
    await new.close()
    assert await drain(old) == []
    assert (await old.census())[NEW].keeper is Keeper.GONE
    await old.close()


async def test_a_removed_shop_is_dropped_after_its_last_worker_and_can_come_back(redis):
    old = await worker(redis, "old", SHOP)
    new = await worker(redis, "new", running=[old])
    assert await drain(new) == []
    await old.close()
    assert await drain(new) == [SHOP]
    again = await worker(redis, "old", SHOP, running=[new])
    assert await drain(again) == [SHOP]
    await new.close()
    await again.close()


async def test_a_listed_domain_is_left_to_the_config_that_has_options_for_it(redis):
    lister = await worker(redis, "list", listed=[SHOP, NEW])
    other = await worker(redis, "options", SHOP, running=[lister])
    assert await drain(other) == [SHOP]
    add(lister, "more")
    assert await drain(lister) == [NEW]
    await lister.close()
    await other.close()


async def test_a_request_is_offered_to_each_config_once(redis):
    one = await worker(redis, "one", SHOP)
    two = await worker(redis, "two", SHOP, running=[one])
    one.decline(await lease_one(one))
    assert await drain(one) == []
    assert not (await lease_one(two)).next_taker
    await one.close()
    await two.close()
