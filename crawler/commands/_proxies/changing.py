"""The actions that change which proxies a domain may use."""

import argparse
import logging
from dataclasses import asdict
from pathlib import Path

from crawler.commands._proxies.action import Action, add_domains, add_proxies, amount, report
from crawler.errors import BadInput
from crawler.monitoring.words import plural
from proxies.formats import FORMATS, Defaults, ListError, parse_list
from proxies.formats.fields import read_country
from proxies.proxy import PROTOCOLS, Proxy
from proxies.standing import DEFAULT_POOL, DEFAULT_PRIORITY

logger = logging.getLogger(__name__)
MAX_LIST_BYTES = 16 * 2**20


class Import(Action):
    name = "import"
    summary = "Add proxies from a list, and assign them to domains"
    examples = (
        "import proxies.txt --domain shop.example",
        "import export.csv --domain shop.example --replace --provider acme --price-per-gb 4.5",
        "import proxies.txt --default    # for every domain that has no pool",
        "import gateway.txt --domain shop.example --rotating",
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
        add(
            "--rotating",
            action=argparse.BooleanOptionalAction,
            help="they are gateways that take a new exit for each connection",
        )

    def execute(self, opts: argparse.Namespace) -> None:
        from crawler.db.pools.names import pool_names
        from crawler.db.pools.store import import_proxies

        if opts.replace and not opts.domain:
            raise BadInput("--replace needs the --domain whose pool it replaces, or --default")
        domains, proxies = sorted(pool_names(opts.domain)), _read(opts)
        result = import_proxies(
            self.command.database,
            proxies,
            domains,
            replace=opts.replace,
            priority=opts.priority,
            price_per_gb=opts.price_per_gb,
            rotating=opts.rotating,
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


class _Change(Action):
    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add_proxies(parser)
        parser.add_argument("--all", action="store_true", help="in place of naming proxies")
        add_domains(parser, "on this domain only")

    def chosen(self, opts: argparse.Namespace) -> list[int] | None:
        if bool(opts.proxies) == opts.all:
            raise BadInput("either name proxies, by id or host:port, or give --all")
        return self.named_proxies(opts)


class Assign(_Change):
    name = "assign"
    summary = "Put proxies in domains' pools"
    examples = (
        "assign 3 proxy1.example:8080 --domain shop.example --priority 1",
        "assign --all    # every active proxy to every active domain",
    )

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--priority", type=int, metavar="N", help="lower goes first")

    def execute(self, opts: argparse.Namespace) -> None:
        from crawler.db.pools.manage import assign, set_priority

        database, ids = self.command.database, self.chosen(opts)
        domains = opts.domain or (self._active_domains() if opts.all else [])
        if not domains:
            raise BadInput("there is no domain to assign them to; name one with --domain")
        is_given = opts.priority is not None
        added = assign(database, ids, domains, opts.priority if is_given else DEFAULT_PRIORITY)
        moved = set_priority(database, ids, domains, opts.priority) if is_given else 0
        words = f"{added} assigned" + (f", {moved} given the new priority" if moved else "")
        report(opts, words, {"assigned": added, "reprioritised": moved})
        self.warn_of_misnamed(opts.domain)

    def _active_domains(self) -> list[str]:
        from crawler.db.pools.reports import domains_by_activity

        configured = dict.fromkeys(self.command.config.domains, True)
        domains = configured | domains_by_activity(self.command.database)
        return [name for name, is_active in domains.items() if is_active]


class Remove(_Change):
    name = "remove"
    summary = "Take proxies out of a domain's pool, or delete them altogether"
    examples = (
        "remove 3 --domain shop.example",
        "remove proxy1.example:8080",
        "remove --domain shop.example --go-direct",
        "remove --domain shop.example --use-default",
    )

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        super().add_arguments(parser)
        instead = parser.add_mutually_exclusive_group()
        instead.add_argument(
            "--use-default",
            action="store_true",
            help="drop the domain's whole pool, and let it use the default one",
        )
        instead.add_argument(
            "--go-direct",
            action="store_true",
            help="drop the domain's whole pool, and let it be fetched from this machine's address",
        )

    def execute(self, opts: argparse.Namespace) -> None:
        from crawler.db.pools.manage import delete_proxies, unassign
        from crawler.db.pools.reports import emptied_pools

        if opts.go_direct or opts.use_default:
            self._drop_pools(opts)
            return
        database, ids = self.command.database, self.chosen(opts)
        empty_before = set(emptied_pools(database))
        if opts.domain:
            removed = unassign(database, ids, opts.domain)
            report(opts, f"{removed} unassigned", {"unassigned": removed})
        else:
            removed = delete_proxies(database, ids)
            report(opts, f"{removed} deleted", {"deleted": removed})
        for domain in sorted(set(emptied_pools(database)) - empty_before):
            what = "A domain with no pool of its own" if domain == DEFAULT_POOL else domain
            logger.warning("%s is not fetched until it gets a proxy, or you give --go-direct", what)

    def _drop_pools(self, opts: argparse.Namespace) -> None:
        from crawler.config.domains import Domains
        from crawler.db.pools.manage import go_direct, use_default
        from crawler.db.pools.names import pool_names

        if opts.proxies or not opts.domain:
            flag = "--go-direct" if opts.go_direct else "--use-default"
            raise BadInput(f"{flag} drops a whole pool: give --domain and name no proxies")
        domains = sorted(pool_names(opts.domain))
        if opts.use_default:
            if DEFAULT_POOL in domains:
                raise BadInput("--use-default drops a domain's pool: give --domain, not --default")
            removed = use_default(self.command.database, domains)
            words = f"{removed} unassigned; no pool of its own is left for {', '.join(domains)}"
            report(opts, words, {"unassigned": removed, "default": domains})
            return
        names = ["a domain with no pool" if name == DEFAULT_POOL else name for name in domains]
        for domain, name in zip(domains, names, strict=True):
            if Domains(self.command.config).options(domain).require_proxy:
                raise BadInput(f"{name} cannot go direct while the config has require_proxy")
        removed = go_direct(self.command.database, domains)
        words = f"{removed} unassigned; no pool is left for {', '.join(domains)}"
        report(opts, words, {"unassigned": removed, "direct": domains})


class Enable(_Change):
    name = "enable"
    summary = "Bring proxies back now, and forget their streaks of failures"
    examples = ("enable 3", "enable --all --domain shop.example")

    def execute(self, opts: argparse.Namespace) -> None:
        from crawler.db.pools.manage import enable

        opts.all = opts.all or bool(opts.domain and not opts.proxies)
        changed = enable(self.command.database, self.chosen(opts), opts.domain)
        report(opts, f"enabled: {plural(changed, 'change')}", {"changed": changed})


class Disable(_Change):
    name = "disable"
    summary = "Stop using proxies until you enable them"
    examples = ("disable 3", "disable proxy1.example:8080 --domain shop.example")

    def execute(self, opts: argparse.Namespace) -> None:
        from crawler.db.pools.manage import disable

        changed = disable(self.command.database, self.chosen(opts), opts.domain)
        report(opts, f"disabled: {plural(changed, 'change')}", {"changed": changed})
