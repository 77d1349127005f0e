import argparse

from crawler.commands import pause
from crawler.urls import host_and_parents


class Command(pause.Command):
    summary = "Let a paused or halted domain be crawled again"
    examples = ("resume shop.example",)

    def execute(self, opts: argparse.Namespace) -> None:
        from crawler.db.control.orders import read_orders, resume_domain

        domain = self.known_domain(opts.domain)
        resume_domain(self.database, domain)
        if parents := read_orders(self.database).paused.intersection(host_and_parents(domain)):
            print(f"{domain} stays paused until you also resume {', '.join(sorted(parents))}.")
        else:
            print(f"{domain} is resumed. A wait that the site asked for still runs its course.")
