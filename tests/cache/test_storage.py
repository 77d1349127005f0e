"""What every storage must do."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime
from random import Random

import pytest

from crawler.cache.database import DatabaseStorage
from crawler.cache.entry import cache_key
from crawler.cache.files import FileStorage
from crawler.cache.policy import new_entry, revalidated
from crawler.cache.storage import CacheStats, Delete, Put, Touch
from crawler.db.connection import open_database

KEY = cache_key("https://shop.example/")


@pytest.fixture(params=["files", "sqlite", "postgres"])
def open_storage(request, tmp_path):
    """Each call opens the same store again, as another process would."""
    if request.param == "files":
        return lambda max_bytes=10**7: FileStorage(tmp_path / "cache", max_bytes)
    url = f"sqlite:///{tmp_path / 'test.db'}"
    if request.param == "postgres":
        url = request.getfixturevalue("postgres").new_database()
    engine = open_database(url)
    request.addfinalizer(engine.dispose)
    return lambda max_bytes=10**7: DatabaseStorage(engine, max_bytes)


@pytest.fixture
def storage(open_storage):
    return open_storage()


def entry(body=b"body", at=1000.5):
    url, headers = "https://shop.example/é", {"etag": "ÿ"}
    made = new_entry(url, 200, list(headers.items()), body, at, proxy_id=3, personal=True)
    return replace(made, reading=b"\xff\0read")


def noise(size):
    """Bytes that take as much room compressed."""
    return Random(0).randbytes(size)


def fill(storage, numbers):
    for number in numbers:
        storage.apply([Put(cache_key(str(number)), entry(noise(10_000), at=number))])


@pytest.mark.parametrize("size", [0, 256, 65536, 200_000])
def test_an_entry_comes_back_whole(open_storage, size):
    stored = entry((bytes(range(256)) * 800)[:size])
    open_storage().apply([Put(KEY, stored)])
    assert open_storage().get(KEY) == stored


def test_a_body_that_was_not_read_displaces_the_reading_of_the_last(storage):
    storage.apply([Put(KEY, entry(b"old"))])
    storage.apply([Put(KEY, unread := replace(entry(b"new"), reading=None))])
    assert storage.get(KEY) == unread


def test_an_empty_storage(storage):
    storage.apply([Delete(KEY)])
    assert (storage.get(KEY), storage.stats(), storage.clear()) == (None, CacheStats(0, 0, None), 0)


def test_put_replaces_and_delete_removes(storage):
    storage.apply([Put(KEY, entry(b"old"))])
    storage.apply([Put(KEY, entry(b"new"))])
    assert (storage.get(KEY).body, storage.stats().entries) == (b"new", 1)
    storage.apply([Delete(KEY)])
    assert storage.get(KEY) is None


def test_touch_stores_the_revalidation(storage):
    storage.apply([Put(KEY, entry())])
    confirmed = revalidated(entry(), [("etag", "2")], 2000, None)
    storage.apply([Touch(KEY, confirmed)])
    assert storage.get(KEY) == confirmed


def test_touch_does_not_revive_a_deleted_entry(storage):
    storage.apply([Touch(KEY, entry())])
    assert (storage.get(KEY), storage.stats().entries) == (None, 0)


def test_a_late_touch_never_describes_another_body(storage):
    storage.apply([Put(KEY, entry(b"new"))])
    storage.apply([Touch(KEY, entry(b"old"))])
    assert storage.get(KEY) in (None, entry(b"new"))


def test_stats_and_clear(storage):
    fill(storage, [20, 10, 30])
    stats = storage.stats()
    assert (stats.entries, stats.oldest) == (3, datetime.fromtimestamp(10, UTC))
    assert 30_000 <= stats.bytes < 33_000
    assert (storage.clear(), storage.stats().entries) == (3, 0)


def test_the_least_recently_checked_are_evicted(open_storage):
    storage = open_storage(100_000)
    fill(storage, range(5))
    storage.apply([Touch(cache_key("0"), entry(noise(10_000), at=99))])
    for number in range(5, 14):
        fill(storage, [number])
        assert storage.stats().bytes <= 100_000
    kept = [number for number in range(14) if storage.get(cache_key(str(number)))]
    assert len(kept) >= 8
    assert kept == [0, *range(15 - len(kept), 14)]


def test_the_cap_counts_what_earlier_runs_stored(open_storage):
    fill(open_storage(), range(20))
    fill(open_storage(100_000), [20])
    assert open_storage().stats().bytes <= 100_000


def test_an_entry_beyond_the_cap_evicts_only_its_own_older_copy(open_storage):
    storage = open_storage(100_000)
    fill(storage, range(3))
    storage.apply([Put(cache_key("2"), entry(noise(200_000)))])
    assert (storage.get(cache_key("2")), storage.stats().entries) == (None, 2)


def test_a_reader_among_writers_sees_a_whole_entry_or_none(open_storage):
    versions = [entry(bytes([n]) * 100_000, at=n) for n in range(2)]

    def write(version):
        storage = open_storage()
        for _ in range(100):
            storage.apply([Put(KEY, version)])
            storage.clear()

    with ThreadPoolExecutor() as threads:
        writers = [threads.submit(write, version) for version in versions]
        while not all(writer.done() for writer in writers):
            assert open_storage().get(KEY) in (None, *versions)
    assert [writer.exception() for writer in writers] == [None, None]


def test_every_key_is_listed(storage, monkeypatch):
    monkeypatch.setattr("crawler.cache.database._LISTED_AT_ONCE", 2)
    fill(storage, range(5))
    assert sorted(storage.all_keys()) == sorted(cache_key(str(number)) for number in range(5))
