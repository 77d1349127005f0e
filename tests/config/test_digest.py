import pytest

from crawler.config.digest import digest_of, settings_hash
from crawler.config.schema import Config

OPTIONS = {
    "deny": ["/cart"],
    "hours": "09:00-17:00",
    "blocked_if": "text: go away",
    "fields": {"price": ".price"},
    "cookies": {"country": "de"},
}


def digest(folder, urls="https://a.example/", top_level=None, **options):
    folder.mkdir()
    (folder / "urls.txt").write_text(urls)
    domains = {"a.example": OPTIONS | {"urls_file": "urls.txt"} | options, "b.example": {}}
    given = {"domains": domains, "watchlist": "list.csv"} | (top_level or {})
    return digest_of(settings_hash(Config.model_validate(given, context={"folder": folder})), "id")


def test_two_machines_with_the_same_settings_have_one_digest(tmp_path):
    own = {"state_dir": "elsewhere", "redis_url": "redis://:other@localhost"}
    assert digest(tmp_path / "a") == digest(tmp_path / "b", top_level=own, request_delay="3s")


@pytest.mark.parametrize(
    "change",
    [{"deny": ["/basket"]}, {"cookies": {"country": "fr"}}, {"urls": "https://a.example/x"}],
)
def test_any_setting_changes_it(tmp_path, change):
    assert digest(tmp_path / "a") != digest(tmp_path / "b", **change)
