import argparse

from scrapy.commands import fetch

from crawler.commands._crawls import check_url_argument, reporting_failures
from crawler.engine.keys import ONE_OFF_SETTINGS


class Command(fetch.Command):
    default_settings = fetch.Command.default_settings | ONE_OFF_SETTINGS

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        with reporting_failures(self):
            check_url_argument(args)
            super().run(args, opts)
