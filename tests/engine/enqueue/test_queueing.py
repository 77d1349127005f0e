from dataclasses import dataclass

import pytest
from scrapy import Request

from crawler.engine.enqueue.memory import is_placeholder
from crawler.engine.keys import FLIGHT, IS_START
from tests.engine.path import SHOP


@dataclass(frozen=True)
class Frozen:
    name: str


async def children(path, *arguments, parent=None):
    """The flights of the requests that one callback yields with these arguments."""
    if parent is None:
        path.queue("/")
        parent = await path.next_flight()
    path.deliver(parent)
    for number, own in enumerate(arguments):
        meta = {FLIGHT: parent, **own.pop("meta", {})}
        path.intake.accept(Request(f"{parent.request.url}/{number}", meta=meta, **own))
    await path.finish(parent)
    flights = []
    while flight := await path.next_flight():
        path.deliver(flight)
        flights.append(flight)
    assert len(flights) == len(arguments)
    return flights


def held(flights):
    return [is_placeholder(flight.lease.entry.payload) for flight in flights]


async def test_an_item_of_its_own_is_copied_and_a_shared_one_is_not(open_path):
    shared = {"sizes": []}
    own, first, second, inner = flights = await children(
        await open_path(),
        {"cb_kwargs": {"item": {"sizes": []}}},
        {"cb_kwargs": {"item": shared}},
        {"meta": {"item": shared}},
        {"meta": {"pair": (1, {"sizes": shared["sizes"]})}},
    )
    assert held(flights) == [False, True, True, True]
    assert first.request.cb_kwargs["item"] is second.request.meta["item"] is shared
    assert inner.request.meta["pair"][1]["sizes"] is shared["sizes"]
    assert own.request.cb_kwargs["item"] == shared


@pytest.mark.parametrize("meta", [{"kind": Frozen("a")}, {"redirect_urls": ["x"]}, {"at": (1, 2)}])
async def test_what_nobody_changes_may_be_shared_as_data(open_path, meta):
    assert held(await children(await open_path(), {"meta": meta}, {"meta": meta})) == [False] * 2


async def test_a_lambda_may_refer_to_its_siblings_item(open_path):
    item = {}
    flights = await children(
        await open_path(), {"meta": {"item": item}}, {"callback": lambda _: item}
    )
    assert held(flights) == [True, True]


async def test_a_shared_item_stays_shared_down_a_chain(open_path):
    path, item = await open_path(), {}
    first, _ = await children(path, {"meta": {"item": item}}, {"meta": {"item": item}})
    (child,) = await children(path, {"meta": {"item": item}}, parent=first)
    assert child.request.meta["item"] is item


async def test_an_attribute_of_the_spider_is_shared_with_it(open_path):
    path = await open_path()
    found = path.intake.job.spider.found = []
    (flight,) = await children(path, {"cb_kwargs": {"found": found}})
    assert flight.request.cb_kwargs["found"] is found


async def test_a_proxys_password_is_not_written_to_the_queue(open_path):
    (flight,) = await children(await open_path(), {"meta": {"proxy": "http://u:secret@proxy.test"}})
    assert b"secret" not in flight.lease.entry.payload
    assert "secret" in flight.request.meta["proxy"]


async def test_start_requests_wait_for_their_neighbours(open_path):
    path, found = await open_path(), []
    for name in "ab":
        path.queue(f"/{name}", meta={IS_START: True, "found": found})
        path.queueing.release_due()
    path.queueing.release(None)
    assert (await path.next_flight()).request.meta["found"] is found


async def test_nothing_stays_in_memory_after_a_duplicate_or_a_finished_request(open_path):
    path, item = await open_path(), {}
    for _ in range(2):
        path.intake.accept(Request(SHOP, callback=lambda _: None, meta={"item": item}))
    path.queueing.release_due()
    flight = await path.next_flight()
    assert path.held.has_any_of({id(item)})
    await path.finish(flight)
    assert not path.held.has_any_of({id(item)})


class ForSku(Request):
    def __init__(self, sku):
        super().__init__(f"{SHOP}/{sku}")
        self.sku = sku


class Tags(list):
    pass


async def test_what_would_come_back_as_something_else_is_kept_as_it_is(open_path):
    path = await open_path()
    (flight,) = await children(path, {"meta": {"tags": Tags()}})
    assert type(flight.request.meta["tags"]) is Tags
    path.intake.accept(ForSku("k1"))
    path.queueing.release_due()
    assert (await path.next_flight()).request.sku == "k1"


async def test_an_item_and_a_part_of_it_stay_one(open_path):
    item = {"variants": [{}]}
    (flight,) = await children(
        await open_path(), {"meta": {"item": item, "variant": item["variants"][0]}}
    )
    assert flight.request.meta["variant"] is flight.request.meta["item"]["variants"][0]


async def test_a_callback_that_goes_on_does_not_keep_its_requests_waiting(open_path, monkeypatch):
    monkeypatch.setattr("crawler.engine.enqueue.queueing._LONGEST_WAIT", 0)
    path, item = await open_path(), {}
    path.queue("/")
    path.deliver(parent := await path.next_flight())
    path.queue("/poll", meta={FLIGHT: parent, "item": item})
    path.queueing.release_due()
    assert (await path.next_flight()).request.meta["item"] is item
