"""The guides' own files and commands, taken from their Markdown."""

import re

from tests.support.guide import Reader, is_as_shown
from tests.support.loopback import free_port
from tests.support.paths import ROOT

GUIDES = ROOT / "docs/guides"


def follow(name, project, stand_ins=()):
    """Follows the guide, and returns the shops' log as lines like `200 tea/mug`."""
    reader = Reader(project)
    reader.follow(GUIDES / name, {"8765": str(free_port()), **dict(stand_ins)})
    requests = re.findall(
        r" (\d{3}) http://(\w+).localhost:\d+(/.*)", reader.running["shops"].stdout
    )
    return [f"{status} {shop}{path}" for status, shop, path in requests]


def test_watching_prices_from_a_spreadsheet(project):
    asked = follow("prices.md", project)

    assert sorted(each for each in asked if each.startswith("304")) == [
        "304 books/mug",
        "304 books/umbrella",
    ]
    assert (project.folder / "prices.xlsx").exists()


def test_adding_it_to_a_scrapy_project(project):
    asked = follow("scrapy.md", project)

    assert "200 tea/oolong" in asked and "200 tea/cart" not in asked


def test_running_on_several_machines(project, postgres, redis):
    servers = {
        "postgresql:///treadlight": postgres.scratch_database(migrated=False),
        "redis://127.0.0.1:6390/0": redis.url,
    }

    asked = follow("machines.md", project, servers)

    assert {"200 books/novel", "200 tea/assam"} <= set(asked)
    assert not list(project.folder.rglob("treadlight.db"))


def test_only_times_spacing_and_elided_text_may_differ_from_what_a_guide_shows():
    shown = "Mug  8.90  8 s ago\nsince 2026-01-02 03:04 UTC, by …\n"

    assert is_as_shown(shown, "Mug 8.90 12 s ago\nsince 2030-11-12 13:14 UTC, by mill:7\n")
    assert not is_as_shown(shown, shown.replace("8.90", "8.91"))
    assert not is_as_shown(shown, "WARNING: something new\n" + shown)


def test_the_practice_shops_name_a_port_that_cannot_be_used(project):
    assert "--port needs --shops" in project.run("demo", "--port", "1", status=2).stderr
    assert "from 1 to 65535" in project.run("demo", "--shops", "--port=70000", status=2).stderr
