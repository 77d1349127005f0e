import sys

from scrapy.commands import fetch

from crawler.command_base import ONE_OFF_SETTINGS, OneOffCommand
from crawler.controls import for_terminal


class Command(OneOffCommand, fetch.Command):
    """Scrapy's `fetch`, run as a one-off crawl."""

    default_settings = fetch.Command.default_settings | ONE_OFF_SETTINGS

    def _print_bytes(self, bytes_: bytes) -> None:
        """A file or a pipe gets the very bytes."""
        if sys.stdout.isatty():
            bytes_ = for_terminal(bytes_.decode(errors="replace")).encode()
        super()._print_bytes(bytes_)
