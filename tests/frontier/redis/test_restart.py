import time

from crawler.frontier.redis.link import Link
from tests.frontier.moves import add, member_of, opened, take_one

LEASE_TIMEOUT = 2


async def test_a_newcomer_does_not_take_an_outage_for_the_others_death(redis, monkeypatch):
    monkeypatch.setattr(Link, "_beat", lambda self: None)  # The newcomer is heard first.
    veteran = await opened(member_of(redis, lease_timeout=LEASE_TIMEOUT))
    add(veteran, "page")
    await take_one(veteran)
    redis.stop()
    time.sleep(LEASE_TIMEOUT)
    redis.start()

    newcomer = member_of(redis, lease_timeout=LEASE_TIMEOUT)
    await veteran.take(0)
    await opened(newcomer)

    turn = await newcomer.take(1)
    assert (turn.grants, turn.leased) == ([], 1)
    await newcomer.close()
    await veteran.close()
