import argparse
from difflib import get_close_matches

from crawler.command_base import BaseCommand
from crawler.errors import BadInput


class Command(BaseCommand):
    summary = "Stop all requests to a domain, in running crawls and later ones"
    arguments = "DOMAIN [options]"
    examples = ("pause shop.example",)

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("domain", metavar="DOMAIN", help="as `status` names it")

    def execute(self, opts: argparse.Namespace) -> None:
        from crawler.db.control.orders import pause_domain

        domain = self.known_domain(opts.domain)
        pause_domain(self.database, domain)
        print(
            f"{domain} is paused; a running crawl obeys within about 2 s. "
            f"Undo it with `treadlight resume {domain}`."
        )

    def known_domain(self, written: str) -> str:
        """The domain's name. Registers it if it is configured, or was crawled without being so."""
        from crawler.db.pools.names import spelled
        from crawler.db.pools.store import register_domains
        from crawler.db.sql.columns import utc_now
        from crawler.monitoring.overview import Survey

        (name,) = spelled([written])
        known = Survey(self.database, self.config, utc_now()).conditions
        if name not in known:
            nearest = get_close_matches(name, known, n=1, cutoff=0.8)
            advice = f"did you mean {nearest[0]}?" if nearest else "see `treadlight status`"
            raise BadInput(f"{name} is not in the config and has never been crawled; {advice}")
        register_domains(self.database, [name])
        return name
