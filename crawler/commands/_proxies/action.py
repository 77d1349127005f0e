"""What the actions share."""

import argparse
import json
import logging
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar

from crawler import command_base
from crawler.errors import BadInput, ExitStatus
from proxies.standing import DEFAULT_POOL

logger = logging.getLogger(__name__)


@dataclass
class Action(ABC):
    """One subcommand of `proxies`."""

    name: ClassVar[str]
    summary: ClassVar[str]
    examples: ClassVar[tuple[str, ...]]

    command: command_base.BaseCommand

    @abstractmethod
    def add_arguments(self, parser: argparse.ArgumentParser) -> None: ...

    @abstractmethod
    def execute(self, opts: argparse.Namespace) -> ExitStatus | None: ...

    def named_proxies(self, opts: argparse.Namespace) -> list[int] | None:
        from crawler.db.pools.names import find_proxies

        return find_proxies(self.command.database, opts.proxies) if opts.proxies else None

    def warn_of_misnamed(self, domains: Iterable[str]) -> None:
        from crawler.config.domains import why_pool_may_be_misnamed
        from crawler.db.pools.names import pool_names

        if not (pooled := pool_names(domains) - {DEFAULT_POOL}):
            return
        try:
            named = {*self.command.config.domains, *self.command.listed_urls}
        except BadInput:  # The pool is stored, and the watchlist's mistake is a crawl's to report.
            return
        for domain in sorted(pooled):
            if doubt := why_pool_may_be_misnamed(named, domain):
                logger.warning("%s", doubt)


def add_proxies(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("proxies", nargs="*", metavar="PROXY", help="an id, or host:port")


def add_domains(parser: argparse.ArgumentParser, meaning: str) -> None:
    parser.add_argument(
        "--domain", action="append", default=[], metavar="NAME", help=f"{meaning}; repeatable"
    )
    parser.add_argument(
        "--default",
        action="append_const",
        dest="domain",
        const=DEFAULT_POOL,
        help="like --domain, for the pool of every domain that has none",
    )


def amount(text: str) -> float:
    if not 0 <= (number := float(text.removesuffix("%"))) < math.inf:
        raise argparse.ArgumentTypeError("must be a number, 0 or more")
    return int(number) if number.is_integer() else number


def report(opts: argparse.Namespace, words: str, values: Mapping[str, object]) -> None:
    print(as_json(values) if opts.json else words, flush=True)


def as_json(values: Mapping[str, object]) -> str:
    return json.dumps(values, default=datetime.isoformat)
