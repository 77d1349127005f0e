import re

import pytest
from scrapy.settings import Settings
from scrapy.utils.misc import load_object

import crawler.client
from crawler.addon import Treadlight
from tests.support.paths import ROOT

DOTTED = r"(?:crawler|middlewares|pipelines|proxies)\.[\w.]+"
PUBLIC = set(re.findall(f"`({DOTTED})`", (ROOT / "docs/python.md").read_text()))
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]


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


def anchors(page):
    """The headings of a page, as GitHub names them in links."""
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_to_a_section_finds_exactly_one(page):
    links = re.findall(r"\]\((?!http)([\w./-]*)#([^)]*)\)", page.read_text())
    assert [
        f"{name}#{anchor}"
        for name, anchor in links
        if anchors(page.parent / name if name else page).count(anchor) != 1
    ] == []


def test_the_readme_leads_to_every_page():
    linked = re.findall(r"\]\(([\w./-]+\.md)\)", (ROOT / "README.md").read_text())
    assert {ROOT / name for name in [*linked, "README.md"]} == set(PAGES)


def test_every_page_that_the_source_names_exists():
    folders = ["crawler", "middlewares", "pipelines", "proxies", "benchmarks", "deploy"]
    kinds = {".py", ".toml", ".yaml", ".html", ".js", ".lua", ".service"}
    files = [f for folder in folders for f in (ROOT / folder).rglob("*") if f.suffix in kinds]
    named = {name for f in files for name in re.findall(r"\bdocs/[\w/-]+\.md", f.read_text())}
    assert named and [name for name in named if not (ROOT / name).exists()] == []
