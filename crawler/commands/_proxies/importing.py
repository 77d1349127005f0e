import argparse
from dataclasses import asdict
from pathlib import Path

from crawler.commands._proxies.action import Action, add_domains, amount, report
from crawler.errors import BadInput
from proxies.formats import FORMATS, Defaults, ListError, parse_list
from proxies.formats.fields import read_country
from proxies.proxy import PROTOCOLS, Proxy
from proxies.standing import DEFAULT_PRIORITY

MAX_LIST_BYTES = 16 * 2**20


class Import(Action):
    name = "import"
    summary = "Add proxies from a list, and assign them to domains"
    examples = (
        "import proxies.txt --domain shop.example",
        "import export.csv --domain shop.example --replace --provider acme --price-per-gb 4.5",
        "import - --format user:pass:host:port --protocol socks5h",
    )

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        add("file", type=Path, metavar="FILE", help="text, CSV or JSON; - for standard input")
        add_domains(parser, "assign them to it")
        add("--replace", action="store_true", help="drop the domains' other proxies")
        add("--format", choices=FORMATS, metavar="FORMAT", help=", ".join(FORMATS))
        add("--protocol", choices=PROTOCOLS, default="http", help="for entries that name none")
        add("--provider", metavar="NAME", help="for entries that name none")
        add("--country", metavar="CODE", help="two letters, for entries that name none")
        add("--priority", type=int, default=DEFAULT_PRIORITY, metavar="N", help="lower goes first")
        add("--price-per-gb", type=amount, metavar="PRICE", help="to show costs in `proxies list`")

    def execute(self, opts: argparse.Namespace) -> None:
        from crawler.db.pools.names import spelled
        from crawler.db.pools.store import import_proxies

        if opts.replace and not opts.domain:
            raise BadInput("--replace needs the --domain whose pool it replaces")
        domains, proxies = sorted(spelled(opts.domain)), _read(opts)
        result = import_proxies(
            self.command.database,
            proxies,
            domains,
            replace=opts.replace,
            priority=opts.priority,
            price_per_gb=opts.price_per_gb,
        )
        words = f"{result.added} added, {result.known} already known, {result.assigned} assigned"
        if opts.replace:
            words += f", {result.unassigned} unassigned"
        if not domains and result.added:
            words += "; no crawl uses them before `treadlight proxies assign`"
        report(opts, words, asdict(result))
        self.warn_of_misnamed(domains)


def _read(opts: argparse.Namespace) -> list[Proxy]:
    from crawler.config.textfile import read_text

    try:
        defaults = Defaults(
            opts.protocol, opts.provider, opts.country and read_country(opts.country)
        )
    except ListError as error:
        raise BadInput(f"--country: {error}") from None
    try:
        return parse_list(read_text(opts.file, MAX_LIST_BYTES), opts.format, defaults)
    except ListError as error:
        source = "standard input" if str(opts.file) == "-" else opts.file
        raise BadInput(f"{source}: {error}; nothing was imported") from None
