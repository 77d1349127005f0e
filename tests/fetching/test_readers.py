"""The pool, with real processes."""

import asyncio
import logging
import os
import signal
import sys
from functools import partial

import pytest

from crawler.config.load import config_from
from crawler.fetching.content import read_reply
from crawler.fetching.readers import pool, processes
from crawler.fetching.readers.messages import framed
from crawler.fetching.readers.pool import SMALL, Readers
from crawler.fetching.readers.processes import ReaderLost
from crawler.transport.interface import Reply
from tests.support.processes import descendants, is_running
from tests.support.replies import challenge, content

pytestmark = pytest.mark.slow
LARGE = SMALL + 1
HANG = partial(signal.raise_signal, signal.SIGSTOP)


class Pool(Readers):
    async def __aenter__(self):
        return self

    async def __aexit__(self, *error):
        await self.close()

    def call(self, call, domain="a.test", size=LARGE):
        return asyncio.ensure_future(self.run(call, domain, size))


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


async def test_a_reader_finds_what_the_crawl_would_and_passes_on_errors_and_log_lines(caplog):
    fields = {
        "price": {"css": "#data", "json": "cents", "minor_units": True},
        "sku": {"xpath": "//h1", "regex": r"L\d+"},
        "currency": {"value": "EUR"},
    }
    own = {"fields": fields, "ignore": ".ad", "blocked_if": "text: go away", "cookies": {"a": "s3"}}
    options = config_from({"domains": {"a.test": own}}).domains["a.test"]
    lamp = content('<h1>Lamp L7</h1><script id="data">{"cents": 1990}</script>')
    calls = [
        partial(
            read_reply,
            "http://a.test/",
            Reply(reply.status, [(b"content-type", b"text/html")], reply.body),
            options,
            as_page=True,
        )
        for reply in (lamp, challenge(200), content("<p>Go away"), content("<p>Hi<p class=ad>Ad"))
    ]

    async with Pool(1) as readers:
        found = [await readers.call(call) for call in calls]
        assert await readers.call(os.getpid) != os.getpid()
        with pytest.raises(ValueError, match="invalid literal"):
            await readers.call(partial(int, "x"))
        await readers.call(partial(logging.getLogger("crawler.odd").warning, "An odd %s", "page"))

    assert found == [call() for call in calls]
    assert found[0].page.reading.products[0]["price"] == "19.90" and found[2].challenge
    assert b"s3" not in framed(calls[0])
    assert caplog.messages == ["An odd page"]


async def test_readers_start_only_for_enough_work_and_end_when_idle(monkeypatch):
    monkeypatch.setattr(pool, "IDLE_LIMIT", 0.3)
    async with Pool(2) as readers:
        assert await readers.call(os.getpid, size=SMALL) == os.getpid()
        assert not readers._tasks

        monkeypatch.setattr(pool, "WORTH_STARTING", 0)
        async with asyncio.timeout(60):
            while (server := await readers.call(os.getppid, size=1)) == os.getppid():
                await asyncio.sleep(0.01)

        await until(lambda: not is_running(server))
        assert await readers.call(os.getpid) != os.getpid()


async def test_a_reader_that_dies_or_hangs_loses_only_its_own_call(monkeypatch):
    async with Pool(1) as readers:
        dying, waiting = readers.call(partial(os._exit, 1)), readers.call(os.getpid)
        with pytest.raises(ReaderLost, match="died"):
            await dying
        first = await waiting

        with monkeypatch.context() as quick:
            quick.setattr(pool, "TIME_LIMIT", 0.2)
            with pytest.raises(ReaderLost, match="no answer"):
                await readers.call(HANG)
        await until(lambda: not is_running(first))

        for pid in (killed := [await readers.call(os.getppid), await readers.call(os.getpid)]):
            os.kill(pid, signal.SIGKILL)
        await until(lambda: not any(map(is_running, killed)))
        await asyncio.sleep(0.01)  # For the loop to notice.
        assert await readers.call(os.getpid) != os.getpid()


async def test_after_a_hang_the_idle_readers_cost_no_further_call(monkeypatch):
    async with Pool(2) as readers:
        server, _ = await asyncio.gather(readers.call(os.getppid), readers.call(os.getppid))
        for pid in descendants(server):
            os.kill(pid, signal.SIGSTOP)
        with monkeypatch.context() as quick:
            quick.setattr(pool, "TIME_LIMIT", 0)
            with pytest.raises(ReaderLost):
                await readers.call(HANG)
        assert await readers.call(os.getpid) != os.getpid()


async def test_a_server_that_dies_before_it_forks_is_replaced():
    server = processes.ForkServer()
    first = await server.new_reader()
    pid = (await first.call(framed(os.getppid), 60)).value
    os.kill(pid, signal.SIGSTOP)
    asyncio.get_running_loop().call_soon(os.kill, pid, signal.SIGKILL)

    for reader in (await server.new_reader(), first):
        assert (await reader.call(framed(partial(int, "7")), 60)).value == 7
        reader.close()
    server.stop()


async def test_slow_pages_hold_up_only_their_own_domain_and_not_a_stop(monkeypatch):
    monkeypatch.setattr(pool, "STOP_LIMIT", 0)
    async with Pool(2) as readers:
        server = await readers.call(os.getppid)
        stuck = [readers.call(HANG, "heavy.test") for _ in range(10)]

        assert await readers.call(partial(int, "7"), "quick.test") == 7
        assert not any(each.done() for each in stuck)
        hung = descendants(server)
        assert len(hung) == 3

        readers.hurry()
        ends = await asyncio.gather(*stuck, return_exceptions=True)
        assert all(isinstance(each, ReaderLost) for each in ends)
    await until(lambda: not any(is_running(each) for each in (server, *hung)))


@pytest.mark.parametrize("fault", ["no interpreter", "not Python", "other code"])
async def test_without_readers_pages_are_read_here_after_one_warning(fault, monkeypatch, caplog):
    if fault == "other code":
        monkeypatch.setattr(processes, "hash_of_reader", lambda: b"before an upgrade")
    else:
        monkeypatch.setattr(sys, "executable", "false" if fault == "not Python" else "/nowhere")
    async with Pool(2) as readers:
        pids = await asyncio.gather(*(readers.call(os.getpid) for _ in range(5)))
        assert {*pids, await readers.call(os.getpid)} == {os.getpid()}
    assert [line.partition(":")[0] for line in caplog.messages] == [
        "Reading pages in this process for now"
    ]
