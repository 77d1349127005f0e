import asyncio
from itertools import count
from types import SimpleNamespace

import pytest

from crawler import outages
from crawler.config.domains import Domains
from crawler.config.schema import Config
from crawler.errors import ServiceUnavailable
from crawler.recrawl import revisits
from tests.db.samples import on_sqlite
from tests.support.coroutines import run


@on_sqlite
def test_the_first_review_waits_out_an_outage_for_max_wait(engine, monkeypatch):
    monkeypatch.setattr(outages, "_RETRY_EVERY", 0)
    monkeypatch.setattr(outages, "time", SimpleNamespace(monotonic=count(1000).__next__))

    async def tries_until_prepared(failures):
        tries = count()

        async def mark_domains():
            if next(tries) < failures:
                raise ServiceUnavailable("the database is away")
            return set()

        tasks = []
        await revisits.Revisits(
            job=SimpleNamespace(notes_removals=True),
            frontier=None,
            database=engine,
            domains=Domains(Config(max_wait=10)),
            covered=set(),
            watched=SimpleNamespace(mark_domains=mark_domains),
            in_background=lambda work: tasks.append(asyncio.create_task(work)) or tasks[-1],
        ).prepare()
        await tasks[0]
        return next(tries)

    assert run(tries_until_prepared(3)) == 4
    with pytest.raises(ServiceUnavailable):
        run(tries_until_prepared(100))
