"""Spidermon's stock monitors see a crawl's failures."""

import re

import pytest

from tests.support.replies import Reply, in_turn, page
from tests.support.stock import ScrapyProject

SPIDER = """
class Mine(Base):
    name = "mine"

    def parse(self, response):
        yield from self.title(response)
        yield from response.follow_all(css="a", callback=self.title)
"""
SETTINGS = """
LOG_LEVEL = "INFO"
EXTENSIONS = {"spidermon.contrib.scrapy.extensions.Spidermon": 500}
SPIDERMON_ENABLED = SPIDERMON_ADD_FIELD_COVERAGE = True
SPIDERMON_SPIDER_CLOSE_MONITORS = ["spidermon.contrib.scrapy.monitors.SpiderCloseMonitorSuite"]
SPIDERMON_MIN_ITEMS = SPIDERMON_MIN_SUCCESSFUL_REQUESTS = 1
SPIDERMON_MAX_ERRORS = SPIDERMON_MAX_RETRIES = SPIDERMON_MAX_DOWNLOADER_EXCEPTIONS = 0
SPIDERMON_MAX_WARNINGS = SPIDERMON_MAX_ITEM_VALIDATION_ERRORS = 100
SPIDERMON_UNWANTED_HTTP_CODES = {500: 1}
"""
GIVEN_UP = {"Error Count Monitor", "Retry Count monitor", "Unwanted HTTP codes monitor"}


@pytest.mark.parametrize(
    ("pages", "status", "fired"),
    [
        ({"/1": in_turn(Reply(500), page())}, 0, set()),
        ({"/1": Reply(500)}, 3, GIVEN_UP),
        ({f"/{n}": Reply(500) for n in range(1, 13)}, 3, GIVEN_UP | {"Finish Reason Monitor"}),
    ],
    ids=["good", "given up", "halted"],
)
def test_its_monitors_fire_on_failure_alone(web, project, pages, status, fired):
    project.configure([], {"retry_backoff_base": 0, "max_retries": 1})
    scrapy = ScrapyProject(project, SPIDER, SETTINGS)
    scrapy.items(web.catalogue(12, pages), status=status)
    results = re.findall(r"\[Spidermon\] ([\w ]+)/.*\.\.\. (\w+)", scrapy.output)
    assert len(results) > 8
    assert {name for name, result in results if result in ("FAIL", "ERROR")} == fired
