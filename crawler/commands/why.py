import argparse

from crawler.command_base import BaseCommand
from crawler.errors import BadInput
from crawler.urls import why_unfetchable, with_scheme, without_credentials


class Command(BaseCommand):
    summary = "Show a URL's history, its next visit, and what holds it up"
    arguments = "URL [options]"
    examples = ("why https://shop.example/tea",)

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("url", metavar="URL", help="with no scheme, https://")

    def execute(self, opts: argparse.Namespace) -> None:
        from crawler.diagnosis.why import explain

        url = with_scheme(opts.url)
        if reason := why_unfetchable(url):
            raise BadInput(f"that URL cannot be fetched: {reason}")
        with self.copy_if_read_only():
            explain(self, without_credentials(url))
