"""The `site` spider's pages skip Scrapy's scraper, but never anything that a user has put there."""

import json

import pytest

COMPONENTS = """
import asyncio
from scrapy import signals
from scrapy.core.scraper import Scraper
from scrapy.logformatter import LogFormatter
from crawler.extraction.reading import Reading
from crawler.spiders.site.following import Follower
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

class Unwrapper:
    def process_response(self, request, response):
        return response.replace(body=response.body.replace(b"Item", b"Unwrapped"))

class Formatter(LogFormatter):
    def scraped(self, item, response, spider):
        print(item.title)

class Listener:
    @classmethod
    def from_crawler(cls, crawler):
        listener = cls()
        crawler.signals.connect(listener.scraped, signals.item_scraped)
        return listener

    async def scraped(self, item):
        await asyncio.sleep(0)
        print(item.title)

class ScraperSpy:
    def __init__(self):
        Scraper._scrape = lambda *arguments: print("scraped")

class Fault:
    def __init__(self):
        Follower.follow = lambda *arguments: 1 / 0

class ReaderFault:
    def __init__(self):
        Reading.of = lambda *arguments: 1 / 0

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


def test_a_body_that_a_middleware_replaces_is_what_every_run_reads(project):
    for _ in range(3):
        project.crawl("-s", 'DOWNLOADER_MIDDLEWARES={"own.Unwrapper": 800}')
        assert titles(project) == ["Home", "Unwrapped 1"]


@pytest.mark.parametrize(
    "setting", ['EXTENSIONS={"own.Listener": 0}', "LOG_FORMATTER=own.Formatter"]
)
def test_an_onlooker_hears_of_every_page(project, setting):
    run = project.crawl("-s", setting)
    assert run.stdout.splitlines() == ["Home", "Item 1"]


def test_feeds_and_stats_get_every_page_without_the_scraper(project):
    run = project.crawl("-o", "pages.json", "-L", "INFO", "-s", 'EXTENSIONS={"own.ScraperSpy": 0}')
    assert run.stdout == ""
    assert len(json.loads((project.folder / "pages.json").read_text())) == 2
    assert "'item_scraped_count': 2" in run.stderr


def test_a_fault_in_the_callback_leaves_the_page_for_the_next_run(project):
    run = project.crawl("-s", 'EXTENSIONS={"own.Fault": 0}', status=3)
    assert "ZeroDivisionError" in run.stderr
    project.crawl()
    assert titles(project) == ["Home", "Item 1"]


def test_a_page_that_cannot_be_read_is_on_record_and_left_for_the_next_run(project):
    run = project.crawl("-s", 'EXTENSIONS={"own.ReaderFault": 0}', status=3)
    assert "ZeroDivisionError" in run.stderr
    assert [row["verdict"] for row in project.export("attempts")] == ["gone", "ok"]
    project.crawl()
    assert titles(project) == ["Home", "Item 1"]
