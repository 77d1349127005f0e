import re

import pytest
from scrapy.settings import Settings
from scrapy.utils.misc import load_object

import crawler.client
from crawler.addon import Treadlight
from tests.support.paths import ROOT

DOTTED = r"(?:crawler|middlewares|pipelines|proxies)\.[\w.]+"
PUBLIC = set(re.findall(f"`({DOTTED})`", (ROOT / "docs/python.md").read_text()))
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def test_every_public_name_loads():
    assert all(load_object(name) for name in PUBLIC)


def test_the_client_and_all_that_the_add_on_sets_are_public():
    Treadlight().update_settings(settings := Settings())
    in_settings = re.findall(f"'({DOTTED})'", repr(settings.copy_to_dict()))
    assert len(in_settings) > 15
    assert {*in_settings, *(f"crawler.client.{n}" for n in crawler.client.__all__)} <= PUBLIC


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_file_that_a_page_names_exists(page):
    text = page.read_text()
    sources = re.findall(r"`((?:crawler|middlewares|pipelines|tests|benchmarks)/[\w./]*)`", text)
    links = re.findall(r"\]\((?!http)([\w./-]+)", text)
    named = [*(ROOT / name for name in sources), *(page.parent / name for name in links)]
    assert [path for path in named if not path.exists()] == []
