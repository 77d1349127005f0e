import argparse

from crawler.command_base import BaseCommand


class Command(BaseCommand):
    summary = "Crawl a few shops on this machine, offline, and show what they saw"
    examples = ("demo", "demo --serve")
    is_styled = True

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "--serve", action="store_true", help="keep watching the shops, and serve the dashboard"
        )

    def execute(self, opts: argparse.Namespace) -> None:
        if opts.serve:
            from crawler.demo.live import run_live_demo

            run_live_demo()
        else:
            from crawler.demo.tour import run_demo

            run_demo()
