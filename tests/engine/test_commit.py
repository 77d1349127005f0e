import asyncio

import pytest

from crawler.db.models import ItemRow
from crawler.db.sql.transactions import writing
from crawler.engine.keys import REVISIT
from crawler.monitoring.tally import Count
from crawler.politeness.retry import Decision, Fate
from crawler.politeness.ticket import Ticket
from crawler.transport.interface import Transfer
from tests.engine.path import DOMAIN, SHOP


async def test_a_lease_ends_only_after_its_items_are_committed(open_path):
    path = await open_path()
    path.queue("/a")
    path.deliver(flight := await path.next_flight())
    flight.items.append(("dict", {"price": "9.50"}))
    with writing(path.database):
        path.committer.finished(flight.request)
        await asyncio.sleep(0.2)
        assert (await path.census()).leased == 1
    await path.committed()
    assert (await path.census()).unfinished == 0
    assert path.stored(ItemRow.fields) == [{"price": "9.50"}]


@pytest.mark.parametrize(("fate", "next_path"), [(Fate.RETRY_FIRST, "/a"), (Fate.RETRY_LAST, "/b")])
async def test_a_retry_is_queued_as_it_was_with_its_new_ticket(open_path, fate, next_path):
    path = await open_path()
    path.queue("/a", "/b")
    flight = await path.next_flight()
    flight.request.headers["Added-By"] = "a middleware"
    flight.decision = Decision(fate, Ticket(tries=1))
    await path.finish(flight)
    following = await path.next_flight()
    assert (following.request.url, following.request.headers) == (SHOP + next_path, {})
    assert following.ticket.tries == (next_path == "/a")


@pytest.mark.parametrize(
    ("meta", "switches", "kept"),
    [
        ({}, {}, 1),
        ({"dont_retry": True}, {}, 0),
        ({REVISIT: SHOP}, {}, 1),
        ({REVISIT: SHOP}, {"watching": True}, 0),
    ],
    ids=["plain", "sent once only", "revisit", "revisit under watch"],
)
async def test_a_failed_request_is_kept_for_the_next_run(open_path, meta, switches, kept, caplog):
    path = await open_path(switches=switches)
    path.queue("/a", meta=meta)
    flight = await path.next_flight()
    flight.transfer = Transfer(path.frontier.now())
    flight.give_up("its callback raised")
    await path.finish(flight)
    census = await path.census()
    assert (census.unfinished, census.given_up) == (0, kept)
    assert path.tallies.by_domain[DOMAIN][Count.FAILED] == 1
    assert f"Gave up on {SHOP}/a: its callback raised" in caplog.text


async def test_a_page_that_shutdown_interrupts_stores_nothing_and_is_queued_again(open_path):
    path = await open_path()
    path.queue("/a")
    path.deliver(flight := await path.next_flight())
    flight.items.append(("dict", {"image": None}))
    path.committer.repeat_interrupted()
    await path.finish(flight)
    assert (await path.census()).queued == 1
    assert path.stored(ItemRow.fields) == []
