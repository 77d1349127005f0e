"""Somebody else's Scrapy project, run by `scrapy` with the add-on and without it."""

import json
from textwrap import dedent

_SETTINGS = """
import os

SPIDER_MODULES = ["bot.spiders"]
ADDONS = {"crawler.addon.Treadlight": 0} if os.environ["WITH_ADDON"] else {}
REMOTE_CONTROL_ENABLED = TELNETCONSOLE_ENABLED = False
LOG_LEVEL = "WARNING"
"""
_BASE = """
import json
import scrapy

class Base(scrapy.Spider):
    async def start(self):
        yield scrapy.Request(self.origin + "/")

    def parse(self, response):
        yield from self.title(response)

    def title(self, response):
        yield {"title": response.css("title::text").get()}

    def closed(self, reason):
        stats = self.crawler.stats.get_stats() | {"finish_reason": reason}
        with open("stats.json", "w") as file:
            json.dump(stats, file, default=str)
"""


class ScrapyProject:
    """The package `bot`. Its `spiders` subclass `Base`; the one that is run is named "mine"."""

    def __init__(self, project, spiders, settings=""):
        self.project = project
        (project.folder / "bot").mkdir(exist_ok=True)
        project.write("bot/__init__.py", "")
        project.write("bot/settings.py", _SETTINGS + dedent(settings))
        project.write("bot/spiders.py", _BASE + dedent(spiders))
        project.write("scrapy.cfg", "[settings]\ndefault = bot.settings\n")
        if not (project.folder / "treadlight.yaml").exists():
            project.configure([])

    def start(self, site, *arguments, addon=True, name="mine"):
        self.project.environment["WITH_ADDON"] = "1" if addon else ""
        crawl = ("crawl", name, "-a", f"origin={site.origin}")
        return self.project.start(*crawl, *arguments, program="scrapy")

    def items(self, site, *arguments, addon=True, status=0):
        """Crawls, and returns the feed in a fixed order. `output` and `stats` tell the rest."""
        run = self.start(site, "-O", "items.jsonl", *arguments, addon=addon).finish(status)
        self.output = run.output
        lines = (self.project.folder / "items.jsonl").read_text().splitlines()
        return [json.loads(line) for line in sorted(lines)]

    @property
    def stats(self):
        return json.loads((self.project.folder / "stats.json").read_text())

    def same_as_stock(self, new_site, *arguments, runs=1):
        """The items of each run with the add-on, which must be those that Scrapy alone gives."""
        stock, ours = (
            [self.items(site, *arguments, addon=addon) for _ in range(runs)]
            for site, addon in ((new_site(), False), (new_site(), True))
        )
        assert ours == stock, self.output
        return ours
