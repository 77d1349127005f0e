from scrapy.commands import parse

from crawler.command_base import ONE_OFF_SETTINGS, OneOffCommand


class Command(OneOffCommand, parse.Command):
    """Scrapy's `parse`, run as a one-off crawl."""

    default_settings = parse.Command.default_settings | ONE_OFF_SETTINGS
