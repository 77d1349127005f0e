import os
import sqlite3
from contextlib import closing

import pytest

from crawler.errors import BadInput, ServiceUnavailable
from crawler.frontier.local.board import Joiner
from crawler.frontier.local.frontier import LocalFrontier


def test_the_same_crawl_twice_is_refused_and_told_of_the_first(tmp_path):
    first = LocalFrontier(tmp_path, "site")
    with pytest.raises(BadInput, match=rf"crawl site \(pid {os.getpid()} "):
        LocalFrontier(tmp_path, "site")
    first.abandon()
    LocalFrontier(tmp_path, "site").abandon()


def test_another_crawl_of_the_same_name_gets_its_own(tmp_path):
    identities = ["books-a", "books-b", "books", None, None]
    runs = [LocalFrontier(tmp_path, Joiner("books", identity)) for identity in identities]
    assert [run.crawl for run in runs] == ["books", "books-b", "books-2", "books-3", "books-4"]
    runs.pop(0).abandon()
    with pytest.raises(BadInput, match="crawl books-b "):
        LocalFrontier(tmp_path, Joiner("books", "books-b"))
    for run in runs:
        run.abandon()


def test_a_damaged_board_that_a_crash_has_left_is_replaced(tmp_path):
    LocalFrontier(tmp_path, "site").abandon()
    (tmp_path / "running" / "board.db").write_text("not a database, " * 100)
    frontier = LocalFrontier(tmp_path, "site")
    assert frontier.crawl == "site"
    frontier.abandon()


def test_a_newer_format_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "frontier.db")) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(BadInput, match="newer treadlight"):
        LocalFrontier(tmp_path, "site")


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "frontier.db").write_text("not a database, " * 100)
    with pytest.raises(ServiceUnavailable, match=r"frontier\.db.*move it away"):
        LocalFrontier(tmp_path, "site")


@pytest.mark.parametrize("table", ["gates", "notes", "queues", "entries"])
def test_a_damaged_table_is_blamed_on_its_own_file(tmp_path, table):
    LocalFrontier(tmp_path, "site").abandon()
    with closing(sqlite3.connect(file := tmp_path / "frontier.db")) as db:
        (size,) = db.execute("PRAGMA page_size").fetchone()
        roots = db.execute("SELECT rootpage FROM sqlite_master WHERE tbl_name = ?", (table,))
        pages = [page for (page,) in roots if page]
    with file.open("r+b") as raw:
        for page in pages:
            raw.seek((page - 1) * size)
            raw.write(b"\xff" * size)
    with pytest.raises(ServiceUnavailable, match=r"frontier\.db.*move it away"):
        LocalFrontier(tmp_path, "site")
