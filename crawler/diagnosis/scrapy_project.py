"""The Scrapy project of the working folder, and what has no effect in it, for `doctor`."""

import os

from scrapy import Spider
from scrapy.settings import Settings
from scrapy.spiderloader import get_spider_loader
from scrapy.utils.conf import get_config, init_env

from crawler.config.load import load_for_scrapy
from crawler.engine.overruled import in_lines, overruled
from crawler.errors import BadInput


def load_project(own: Settings) -> tuple[Settings, list[type[Spider]]]:
    name = os.environ.get("SCRAPY_PROJECT", "default")
    module = get_config().get("settings", name, fallback=None)
    settings = own.copy()
    try:
        if module:
            init_env(name)  # Puts the project on the path.
            settings.setmodule(module, "project")
        loader = get_spider_loader(settings)
        spiders = [loader.load(each) for each in sorted(loader.list())]
    except Exception as error:
        raise BadInput(
            f"the Scrapy project does not load: {type(error).__name__}: {error}"
        ) from None
    return settings, spiders


def overruled_in_project(own: Settings) -> list[str]:
    """The project's lines, then those that a spider's `custom_settings` add."""
    settings, spiders = load_project(own)
    config = load_for_scrapy(settings)
    common = overruled(settings, config)
    lines = in_lines(common)
    for spider in spiders:
        spider.update_settings(its_own := settings.copy())
        added = in_lines(each for each in overruled(its_own, config) if each not in common)
        lines += [f"spider {spider.name}: {line}" for line in added]
    return lines
