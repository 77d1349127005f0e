from scrapy.commands import view

from crawler.command_base import ONE_OFF_SETTINGS, OneOffCommand


class Command(OneOffCommand, view.Command):
    """Scrapy's `view`, run as a one-off crawl."""

    default_settings = view.Command.default_settings | ONE_OFF_SETTINGS
