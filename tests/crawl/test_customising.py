"""The `site` spider's pages skip Scrapy's scraper, but never anything that a user has put there."""

import json

import pytest

COMPONENTS = """
import asyncio
from scrapy import signals
from crawler.spiders.site.spider import SiteSpider

class Pipeline:
    def process_item(self, item):
        item.title = item.title.upper()
        return item

class Middleware:
    async def process_spider_output(self, response, result):
        async for output in result:
            if hasattr(output, "title"):
                output.title = output.title.upper()
            yield output

class Listener:
    @classmethod
    def from_crawler(cls, crawler):
        listener = cls()
        crawler.signals.connect(listener.scraped, signals.item_scraped)
        return listener

    async def scraped(self, item):
        await asyncio.sleep(0)
        print(item.title)

class Fault:
    def __init__(self):
        SiteSpider._follow = lambda *arguments: 1 / 0

class Shouting(SiteSpider):
    name = "shouting"

    async def parse(self, response):
        for item in super().parse(response):
            item.title = item.title.upper()
            yield item
"""


@pytest.fixture(autouse=True)
def site(web, project):
    project.configure([site := web.catalogue(1)])
    project.write("own.py", COMPONENTS)
    return site


def titles(project):
    return sorted(page["title"] for page in project.export("pages"))


@pytest.mark.parametrize(
    "arguments",
    [
        ("site", "-s", 'ITEM_PIPELINES={"own.Pipeline": 1}'),
        ("site", "-s", 'SPIDER_MIDDLEWARES={"own.Middleware": 1}'),
        ("shouting", "-s", "SPIDER_MODULES=own"),
    ],
    ids=["pipeline", "middleware", "subclass"],
)
def test_a_users_component_sees_every_page(project, arguments):
    project.run("crawl", *arguments)
    assert titles(project) == ["HOME", "ITEM 1"]


def test_a_listener_is_awaited(project):
    run = project.crawl("-s", 'EXTENSIONS={"own.Listener": 0}')
    assert run.stdout.splitlines() == ["Home", "Item 1"]


def test_feeds_and_stats_get_every_page(project):
    run = project.crawl("-o", "pages.json", "-L", "INFO")
    assert len(json.loads((project.folder / "pages.json").read_text())) == 2
    assert "'item_scraped_count': 2" in run.stderr


def test_a_fault_in_the_callback_leaves_the_page_for_the_next_run(project):
    run = project.crawl("-s", 'EXTENSIONS={"own.Fault": 0}', status=3)
    assert "ZeroDivisionError" in run.stderr
    project.crawl()
    assert titles(project) == ["Home", "Item 1"]
