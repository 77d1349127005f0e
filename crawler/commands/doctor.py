import argparse

from crawler.command_base import BaseCommand
from crawler.errors import ExitStatus


class Command(BaseCommand):
    summary = "Check the config, database, Redis, pools and robots.txt, and say what to fix"
    examples = ("doctor", "doctor --offline")

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--offline", action="store_true", help="send no request to any site")

    def execute(self, opts: argparse.Namespace) -> ExitStatus:
        from crawler.diagnosis.doctor import check_all

        return check_all(self, offline=opts.offline)
