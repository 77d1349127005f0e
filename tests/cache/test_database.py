"""What the database's cache does beyond the storage suite: batches and outages."""

import asyncio
import threading

import pytest
from scrapy.utils.defer import deferred_f_from_coro_f
from sqlalchemy import event, text

from crawler.cache import threaded
from crawler.cache.database import DatabaseStorage
from crawler.cache.policy import new_entry, revalidated
from crawler.cache.storage import Delete, Put, Touch
from crawler.cache.threaded import DatabaseCache
from crawler.config.schema import Config, DomainOptions
from crawler.db.connection import open_database

OPTIONS = DomainOptions()
OLD, NEW = (new_entry("https://shop.example/", 200, [], b * 999, 1) for b in (b"old", b"new"))
CONFIRMED = revalidated(NEW, [("etag", "2")], 2, None)


@pytest.fixture
def storage(engine):
    return DatabaseStorage(engine, 10**7)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, False),
        ({"cache_storage": "database"}, True),
        ({"redis_url": "redis://127.0.0.1"}, True),
        ({"redis_url": "redis://127.0.0.1", "cache_storage": "files"}, False),
    ],
)
def test_the_database_is_the_default_with_redis(given, expected):
    assert Config.model_validate(given).caches_in_database is expected


def test_a_batch_is_one_transaction_and_keeps_the_order_of_its_changes(engine, storage):
    commits = []
    event.listen(engine, "commit", commits.append)
    storage.apply(
        [
            *(Put("replaced", OLD), Put("replaced", NEW), Touch("replaced", OLD)),
            *(Put("confirmed", NEW), Touch("confirmed", CONFIRMED)),
            *(Put("gone", OLD), Delete("gone"), Touch("gone", OLD)),
        ]
    )
    found = storage.get_many(["replaced", "confirmed", "gone"])
    assert (found, len(commits)) == ({"replaced": NEW, "confirmed": CONFIRMED}, 1)


def test_bodies_are_compressed_and_a_damaged_one_is_a_miss(engine, storage):
    storage.apply([Put("page", NEW)])
    assert storage.stats().bytes < len(NEW.body) / 2
    with engine.begin() as connection:
        connection.execute(text("UPDATE cache_entries SET body = details"))
    assert storage.get("page") is None


@deferred_f_from_coro_f
async def test_a_stuck_database_means_misses_and_then_one_query(
    engine, storage, close_later, monkeypatch, caplog
):
    storage.apply([Put("page", NEW)])
    queries, thawed = [], threading.Event()
    event.listen(engine, "checkout", lambda *_: (queries.append(1), thawed.wait(60)))
    cache = close_later(DatabaseCache(storage))
    with monkeypatch.context() as patch:
        patch.setattr(threaded, "PATIENCE", 0.2)
        missed = await asyncio.gather(*(cache.get(OPTIONS, "page") for _ in range(50)))
    assert missed == [None] * 50
    thawed.set()
    monkeypatch.setattr(threaded, "REST", 0)
    await until_found(cache)
    assert len(queries) <= 3
    assert caplog.text.count("without the cache") == 1


@deferred_f_from_coro_f
async def test_an_outage_is_reported_once_and_passes(postgres, close_later, monkeypatch, caplog):
    monkeypatch.setattr(threaded, "REST", 0)
    engine = open_database(postgres.new_database())
    storage = DatabaseStorage(engine, 10**7)
    storage.apply([Put("page", NEW)])
    cache = close_later(DatabaseCache(storage))
    postgres.stop()
    for _ in range(5):
        cache.submit(OPTIONS, Put("other", OLD))
        assert await cache.get(OPTIONS, "page") is None
    postgres.start()
    await until_found(cache)
    cache.submit(OPTIONS, Put("later", NEW))
    cache.close()
    assert storage.get("later") == NEW
    assert caplog.text.count("without the cache") == 1
    engine.dispose()


async def until_found(cache):
    async with asyncio.timeout(60):
        while await cache.get(OPTIONS, "page") != NEW:
            await asyncio.sleep(0.02)
