"""The commands that only read, run by a user who may not write to the state folder."""

import json
import os
import shutil
import tempfile
from argparse import Namespace
from contextlib import contextmanager
from pathlib import Path

import pytest

from crawler.commands import report, status
from crawler.commands.export import Command
from crawler.config.schema import Config
from crawler.db import migrations
from crawler.errors import ServiceUnavailable
from crawler.frontier.local.journal import Journal, read_note
from crawler.monitoring.alerts.watchdog import Watchdog
from tests.db.samples import page

NOBODY = 65534


@pytest.fixture
def folder(monkeypatch):
    """Not under tmp_path, which only its owner may enter. The same may go for the checkout."""
    revisions = migrations.known_revisions()
    monkeypatch.setattr(migrations, "known_revisions", lambda: revisions)
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        Path(name).chmod(0o777)
        monkeypatch.setattr(tempfile, "tempdir", name)
        yield Path(name)


@pytest.fixture
def database_url(folder):
    return f"sqlite:///{folder}/state/treadlight.db"


@contextmanager
def read_only(state, mode=0o555):
    """Root ignores permissions, so it acts as another user."""
    for file in state.iterdir():
        file.chmod(file.stat().st_mode & 0o400 and 0o444)
    state.chmod(mode)
    if is_root := os.geteuid() == 0:
        os.setresuid(NOBODY, NOBODY, 0)
    try:
        yield
    finally:
        if is_root:
            os.setresuid(0, 0, 0)
        state.chmod(0o700)


def exported(state, name):
    command, output = Command(), state.parent / f"{name}.jsonl"
    command.config = Config(state_dir=state)
    command.execute(Namespace(kind="pages", output=output, domain=None, since=None))
    return [json.loads(line)["url"] for line in output.read_text().splitlines()]


@pytest.mark.parametrize("side_files", [(), ("-wal",), ("-wal", "-shm")])
def test_every_row_is_exported_and_nothing_is_changed(folder, engine, write, side_files):
    write(page("/a"), page("/b"))
    expected, copy = exported(folder / "state", "writable"), folder / "backup"
    assert len(expected) == 2 and (folder / "state/treadlight.db-wal").stat().st_size
    if not side_files:
        with engine.connect() as connection:
            connection.connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
    copy.mkdir()
    for suffix in ("", *side_files):
        shutil.copy(folder / f"state/treadlight.db{suffix}", copy)
    before = {file: file.read_bytes() for file in copy.iterdir()}
    with read_only(copy):
        assert exported(copy, "read-only") == expected
    assert {file: file.read_bytes() for file in copy.iterdir()} == before
    assert not list(folder.glob("treadlight-*"))


def test_a_wal_file_that_cannot_be_read_is_an_error(folder, write):
    write(page())
    exported(folder / "state", "writable")
    copy = Path(shutil.copytree(folder / "state", folder / "backup"))
    (copy / "treadlight.db-wal").chmod(0)
    with read_only(copy), pytest.raises(ServiceUnavailable, match="-wal"):
        exported(copy, "read-only")


def test_a_closed_folder_is_not_taken_for_one_without_a_database(folder, engine):
    with read_only(state := folder / "state", 0), pytest.raises(ServiceUnavailable, match="owner"):
        exported(state, "closed")


def test_status_and_report_work_too_and_deliver_nothing(folder, engine, write, capfd, monkeypatch):
    write(page())
    engine.dispose()  # As a crawl that ends, it leaves no side files.
    (watchlist := folder / "list.csv").write_text("product,url\nLamp,https://shop.example/lamp\n")
    config = Config(state_dir=folder / "state", watchlist=watchlist)

    def outputs():
        for module in (status, report):
            command = module.Command()
            command.config = config
            command.execute(Namespace(json=True, check=False, since="7d", output=None))
            if "database" in vars(command):
                command.database.dispose()
        shown, product = map(json.loads, capfd.readouterr().out.splitlines())
        return [each["pages"] for each in shown["domains"]], product

    expected = outputs()
    monkeypatch.setattr(Watchdog, "deliver", None)
    with read_only(config.state_dir):
        assert outputs() == expected


def test_the_notes_that_why_shows_are_read_too(folder):
    (state := folder / "state").mkdir()
    Journal(path := state / "frontier.db").close()
    with read_only(state):
        assert read_note(path, "shop.example", "robots") is None
