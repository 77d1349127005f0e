import argparse

from crawler.command_base import BaseCommand
from crawler.errors import ExitStatus


class Command(BaseCommand):
    summary = "Check the config, database, Redis, pools and robots.txt, and say what to fix"
    examples = ("doctor", "doctor --offline")

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--offline", action="store_true", help="ask no site for its robots.txt")

    def execute(self, opts: argparse.Namespace) -> ExitStatus:
        from crawler.diagnosis.doctor import pools, robots, set_up
        from crawler.diagnosis.doctor.checklist import Checklist

        report = Checklist()
        if report.run("config", set_up.check_config, self):
            has_database = report.run("database", set_up.check_database, self)
            report.run("redis", set_up.check_redis, self, has_database)
            # Without the pools, a request might go direct that must not.
            if has_database and report.run("pools", pools.check, self) and not opts.offline:
                report.run("robots.txt", robots.check, self)
        return report.finish()
