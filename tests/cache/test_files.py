import errno
import json
import os
from unittest.mock import Mock

import pytest

from crawler.cache.entry import cache_key
from crawler.cache.files import FileStorage
from crawler.cache.policy import new_entry

ENTRY = new_entry("https://shop.example/", 200, [], b"<p>tea", 86400)
KEY = cache_key(ENTRY.url)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "state" / "cache"


@pytest.fixture
def storage(folder):
    storage = FileStorage(folder, 10**6)
    storage.put(KEY, ENTRY)
    return storage


def names(folder):
    return {file.name for file in folder.iterdir()}


def test_the_layout_is_readable_and_private(storage, folder):
    metadata = json.loads((folder / f"{KEY}.json").read_text())
    assert (metadata["url"], metadata["content_hash"]) == (ENTRY.url, ENTRY.content_hash)
    assert metadata["fetch_time"] == "1970-01-02T00:00:00+00:00"
    assert (folder / f"{KEY}.html").read_bytes() == ENTRY.body
    assert [file.stat().st_mode & 0o777 for file in folder.iterdir()] == [0o600, 0o600]
    assert folder.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("suffix", ["html", "json"])
@pytest.mark.parametrize(
    "content", [None, b"", b'{"format": 1', b"[]", b"\xff\0", b"[" * 5000], ids=range(6)
)
def test_a_damaged_file_is_a_miss(storage, folder, suffix, content):
    file = folder / f"{KEY}.{suffix}"
    file.unlink()
    if content is not None:
        file.write_bytes(content)
    assert storage.get(KEY) is None


@pytest.mark.parametrize(
    "change",
    [
        *({"format": 2}, {"key": cache_key("other")}, {"status": "200"}, {"headers": {"a": 1}}),
        *({"headers": None}, {"fetch_time": "yesterday"}, {"checked_time": 5}),
    ],
)
def test_wrong_metadata_is_a_miss(storage, folder, change):
    file = folder / f"{KEY}.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    assert storage.get(KEY) is None


def test_a_full_disk_keeps_the_old_entry_and_leaves_no_draft(storage, folder, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(OSError, match="full"):
        patch.setattr(os, "write", Mock(side_effect=OSError(errno.ENOSPC, "full")))
        storage.put(KEY, new_entry(ENTRY.url, 200, [], b"new", 1))
    assert (storage.get(KEY), len(names(folder))) == (ENTRY, 2)


def test_old_leftovers_are_swept_but_not_a_write_in_progress(storage, folder):
    for name in (f"{KEY}.{'a' * 16}-1.tmp", f"{cache_key('orphan')}.html"):
        (folder / name).touch()
        os.utime(folder / name, (0, 0))
    in_progress = f"{KEY}.{'b' * 16}-1.tmp"
    (folder / in_progress).touch()
    FileStorage(folder, 10**6).put(KEY, ENTRY)
    assert names(folder) == {f"{KEY}.html", f"{KEY}.json", in_progress}


def test_other_files_survive_eviction_and_clear(storage, folder):
    others = {"index.html", "index.json", "notes.tmp", f"{KEY}.html.bak"}
    for name in others:
        (folder / name).write_bytes(bytes(5000))
        os.utime(folder / name, (0, 0))
    FileStorage(folder, 600).put(cache_key("next"), ENTRY)
    assert (storage.clear(), names(folder)) == (1, others)


def test_the_folder_is_scanned_on_the_first_write_and_not_on_each(folder, monkeypatch):
    monkeypatch.setattr(os, "scandir", scandir := Mock(wraps=os.scandir))
    storage = FileStorage(folder, 10**6)
    assert (storage.get(KEY), scandir.call_count, folder.exists()) == (None, 0, False)
    for number in range(100):
        storage.put(cache_key(str(number)), ENTRY)
    assert scandir.call_count == 1
