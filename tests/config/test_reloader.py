import logging

import pytest

from crawler.config import edited_files, reloader
from crawler.config.config_file import RESTART_KEYS, ConfigFile
from crawler.config.domains import Domains
from crawler.config.edited_files import EditedFiles
from crawler.config.reloader import Reloader
from crawler.config.schema import Config
from crawler.errors import BadInput
from tests.support.coroutines import run

LIVE_KEYS = {
    *("max_concurrency", "require_proxy", "watchlist", "alerts", "fetcher", "domains"),
    *("attempts_retention", "evidence_retention", "evidence_max_size", "max_rendered_pages"),
}


def test_each_key_is_known_to_take_effect_or_to_need_a_restart():
    """For a new one: either no part keeps a copy of it, or it belongs in RESTART_KEYS."""
    assert sorted([*LIVE_KEYS, *RESTART_KEYS]) == sorted(Config.model_fields)


class Process:
    """A reloader on a clock that the test moves."""

    def __init__(self, folder, text):
        self.path, self.now = folder / "treadlight.yaml", 0
        self.path.write_text(text)
        self.problem, self.lists = None, []
        file = ConfigFile({"TREADLIGHT_CONFIG": self.path})
        file.files, file.watchlist_files = (EditedFiles(lambda: self.now) for _ in range(2))
        self.domains, self.while_reading = Domains(file.read()), lambda: None
        self.reloader = Reloader(
            file=file,
            domains=self.domains,
            prepare=self._prepare,
            store_watchlist=self._store_watchlist,
            on_edit=lambda: None,
            on_problem=lambda problem: setattr(self, "problem", problem),
        )

    @property
    def shops(self):
        return list(self.domains.config.domains)

    def look(self, times=3, at_once=False):
        for _ in range(times):
            self.now += 0.5
            run(self.reloader.look(at_once=at_once))

    def _prepare(self, config):
        self.while_reading()

        async def adopt():
            self.domains.take_up(config)

        return adopt

    def _store_watchlist(self):
        path = self.domains.config.watchlist
        if (text := path and path.read_text()) == "broken":
            raise BadInput(f"{path}:1: no URL")
        self.lists.append(text)


@pytest.fixture
def process(tmp_path):
    return Process(tmp_path, "domains: {a.test: {}}")


def errors(caplog):
    return [record.getMessage() for record in caplog.records if record.levelno == logging.ERROR]


def test_a_save_by_rename_or_by_symlink_is_an_edit(process, tmp_path, caplog):
    process.path.rename(tmp_path / "backup")
    process.look(1)
    (tmp_path / "new").write_text("domains: {b.test: {}}")
    (tmp_path / "new").replace(process.path)
    process.look()
    assert process.shops == ["b.test"]
    (tmp_path / "link").symlink_to("backup")
    (tmp_path / "link").replace(process.path)
    process.look()
    assert process.shops == ["a.test"] and not errors(caplog)


def test_an_edit_that_leaves_size_and_time_stamp_alone_is_seen(process, monkeypatch):
    monkeypatch.setattr(edited_files, "_identity", lambda path: (1,))
    process.look(2)
    process.path.write_text("domains: {b.test: {}}")
    process.look()
    assert process.shops == ["b.test"]


def test_a_file_that_is_only_touched_is_not_read(process):
    before = process.domains.config
    process.look(10)
    process.path.touch()
    process.look(10)
    assert process.domains.config is before


def test_a_file_is_left_alone_while_it_is_being_written(process):
    for text in ("", "domains:\n", "domains:\n  b.test:\n"):
        process.path.write_text(text)
        process.look(2)
    process.while_reading = lambda: process.path.write_text("domains:\n  b.test:\n  c.test:\n")
    process.look(1)
    assert process.shops == ["a.test"]
    process.while_reading = lambda: None
    process.look()
    assert process.shops == ["b.test", "c.test"]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("fetcher:\n  concurency: 2", "treadlight.yaml:2: fetcher.concurency: unknown key"),
        ("domains: [", "not valid YAML"),
        ("", "it is empty"),
        ("# domains: {}\n", "it is empty"),
        (None, "there is no file"),
    ],
    ids=["key", "yaml", "empty", "comments", "gone"],
)
def test_a_broken_edit_is_reported_once_and_changes_nothing(
    process, caplog, monkeypatch, text, problem
):
    monkeypatch.setattr(reloader, "_RETRY_AFTER", 0)
    process.path.unlink() if text is None else process.path.write_text(text)
    process.look(8)
    (said,) = errors(caplog)
    assert problem in said and problem in process.problem and process.shops == ["a.test"]
    process.path.write_text("{}")
    process.look(1, at_once=True)
    assert process.shops == [] and process.problem is None


def test_an_unforeseen_failure_keeps_the_old_config_too(process):
    process.while_reading = lambda: {}["key"]
    process.path.write_text("{}")
    process.look()
    assert process.problem == "KeyError: 'key'" and process.shops == ["a.test"]


def test_a_config_that_was_empty_from_the_start_is_no_mistake(tmp_path):
    process = Process(tmp_path, "")
    process.look(1, at_once=True)
    assert process.problem is None and not process.lists


def test_an_edit_is_tried_again_until_the_file_that_it_names_is_there(
    process, tmp_path, monkeypatch
):
    monkeypatch.setattr(reloader, "_RETRY_AFTER", 0)
    monkeypatch.setattr(reloader, "_REST_PER_SECOND_OF_WORK", 0)
    process.path.write_text("domains: {b.test: {urls_file: urls.txt}}")
    process.look()
    assert "urls.txt" in process.problem
    (tmp_path / "urls.txt").touch()
    process.look(1)
    assert process.shops == ["b.test"]


def test_keys_that_need_a_restart_are_named_and_the_rest_takes_effect(process, tmp_path, caplog):
    process.path.write_text(
        "state_dir: other\ndatabase_url: postgresql://u:secret@db/x\ndomains: {b.test: {}}"
    )
    process.look()
    config = process.domains.config
    assert process.shops == ["b.test"] and config.database_url is None
    assert config.cache_dirs == [tmp_path / ".treadlight" / "cache"]
    for said in (caplog.text, process.problem):
        assert "state_dir, database_url need a restart" in said and "secret" not in said


def test_the_watchlist_is_stored_when_it_is_named_edited_or_dropped(process, tmp_path, caplog):
    listed = tmp_path / "list.csv"
    listed.write_text("first")
    process.path.write_text("watchlist: list.csv")
    for text in ("first", "broken", "second"):
        listed.write_text(text)
        process.look()
    process.path.write_text("{}")
    process.look()
    assert process.lists == ["first", "second", None]
    assert errors(caplog) == [f"Keeping the old watchlist: {listed}:1: no URL"]
