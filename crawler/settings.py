"""Scrapy settings. The add-on does the wiring; treadlight.yaml holds what users tune."""

from importlib.util import find_spec
from pathlib import Path

BOT_NAME = "treadlight"
SPIDER_MODULES = ["crawler.spiders"]
# Outside a checkout, `genspider` writes to the working folder, not into the installed package.
NEWSPIDER_MODULE = "crawler.spiders" if Path("crawler/spiders").is_dir() else ""
COMMANDS_MODULE = "crawler.commands"
ADDONS = {"crawler.addon.Treadlight": 0}

ASYNCIO_EVENT_LOOP = "uvloop.Loop" if find_spec("uvloop") else None
FEED_EXPORT_ENCODING = "utf-8"
FEED_EXPORTERS = {
    "json": "crawler.engine.json_feed.JsonExporter",
    **dict.fromkeys(("jsonl", "jsonlines", "jl"), "crawler.engine.json_feed.JsonLinesExporter"),
}

LOG_LEVEL = "WARNING"
LOG_FORMAT = "%(asctime)s %(levelname)s: %(message)s"
LOG_VERSIONS: list[str] = []
