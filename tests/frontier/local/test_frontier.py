import os
import sqlite3
from contextlib import closing

import pytest

from crawler.errors import BadInput, ServiceUnavailable
from crawler.frontier.local.frontier import LocalFrontier


def test_a_second_run_is_refused_and_told_of_the_first(tmp_path):
    first = LocalFrontier(tmp_path, "site")
    with pytest.raises(BadInput, match=rf"crawl site \(pid {os.getpid()} "):
        LocalFrontier(tmp_path, "other")
    first.abandon()
    LocalFrontier(tmp_path, "other").abandon()


def test_a_newer_format_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "frontier.db")) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(BadInput, match="newer treadlight"):
        LocalFrontier(tmp_path, "site")


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "frontier.db").write_text("not a database, " * 100)
    with pytest.raises(ServiceUnavailable, match=r"frontier\.db.*move it away"):
        LocalFrontier(tmp_path, "site")
