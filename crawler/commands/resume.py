import argparse

from crawler.command_base import BaseCommand
from crawler.commands.pause import known_domain


class Command(BaseCommand):
    summary = "Let a paused or halted domain be crawled again"
    arguments = "DOMAIN [options]"
    examples = ("resume shop.example",)

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("domain", metavar="DOMAIN", help="as `status` names it")

    def execute(self, opts: argparse.Namespace) -> None:
        from crawler.db.control.orders import read_orders, resume_domain
        from crawler.urls import host_and_parents

        domain = known_domain(self, opts.domain)
        resume_domain(self.database, domain)
        if parents := read_orders(self.database).paused.intersection(host_and_parents(domain)):
            print(f"{domain} stays paused until you also resume {', '.join(sorted(parents))}.")
        else:
            print(f"{domain} is resumed. A wait that the site asked for still runs its course.")
