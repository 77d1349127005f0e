import argparse

from crawler.command_base import BaseCommand
from crawler.errors import BadInput

_SHOPS_PORT = 8765


class Command(BaseCommand):
    summary = "Crawl a few shops on this machine, offline, and show what they saw"
    examples = ("demo", "demo --serve", "demo --shops")
    is_styled = True

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        kind = parser.add_mutually_exclusive_group()
        kind.add_argument(
            "--serve", action="store_true", help="keep watching the shops, and serve the dashboard"
        )
        kind.add_argument(
            "--shops", action="store_true", help="only serve two shops, to crawl them yourself"
        )
        parser.add_argument("--port", type=int, help=f"for --shops; the default is {_SHOPS_PORT}")

    def execute(self, opts: argparse.Namespace) -> None:
        if opts.shops:
            from crawler.demo.practice import run_practice_shops

            run_practice_shops(_SHOPS_PORT if opts.port is None else opts.port)
        elif opts.port is not None:
            raise BadInput("--port needs --shops")
        elif opts.serve:
            from crawler.demo.live import run_live_demo

            run_live_demo()
        else:
            from crawler.demo.tour import run_demo

            run_demo()
