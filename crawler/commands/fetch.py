from scrapy.commands import fetch

from crawler.command_base import ONE_OFF_SETTINGS, OneOffCommand


class Command(OneOffCommand, fetch.Command):
    """Scrapy's `fetch`, run as a one-off crawl."""

    default_settings = fetch.Command.default_settings | ONE_OFF_SETTINGS
