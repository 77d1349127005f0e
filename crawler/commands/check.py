from scrapy.commands import check

from crawler.command_base import ONE_OFF_SETTINGS, OneOffCommand


class Command(OneOffCommand, check.Command):
    default_settings = check.Command.default_settings | ONE_OFF_SETTINGS
    takes_url = False
