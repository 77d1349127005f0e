from scrapy.commands import check

from crawler.command_base import ONE_OFF_SETTINGS, OneOffCommand


class Command(OneOffCommand, check.Command):
    """Scrapy's `check`, run as a one-off crawl."""

    default_settings = check.Command.default_settings | ONE_OFF_SETTINGS
    takes_url = False
