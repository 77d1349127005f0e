"""The actions that report on pools, and change nothing."""

from __future__ import annotations

import argparse
import math
import sys
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from typing import TYPE_CHECKING

from crawler.command_base import since_option
from crawler.commands._proxies.action import Action, add_domains, amount, as_json, report
from crawler.errors import BadInput
from crawler.monitoring.words import aligned, money, one_line, percent, plural
from proxies.standing import DEFAULT_POOL

if TYPE_CHECKING:
    from crawler.db.pools.reports import PoolEntry
_HISTORY = timedelta(days=7)
DEFAULT_BUFFER = 20


class List(Action):
    name = "list"
    summary = "Show each pool's proxies, with their health, traffic and cost"
    examples = ("list", "list --since 7d", "list --domain shop.example --json")

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add_domains(parser, "only its pool")
        parser.add_argument(
            "--since",
            metavar="WHEN",
            help="traffic and cost since this age, like 7d, or ISO date or time, "
            "with a total and a monthly projection",
        )

    def execute(self, opts: argparse.Namespace) -> None:
        if opts.since is None:
            self._list_pools(opts)
        else:
            self._list_period(opts)

    def _list_period(self, opts: argparse.Namespace) -> None:
        from crawler.commands._proxies import period
        from crawler.monitoring.traffic import TrafficReport

        now, database = datetime.now(UTC), self.command.database
        traffic = TrafficReport.read(
            database,
            self.command.config,
            since=since_option(opts.since, now),
            now=now,
            domains=period.domains_of(database, opts.domain),
        )
        lines = period.with_unused(database, traffic, opts.domain)
        if opts.json:
            for line in lines:
                print(as_json(period.as_values(line, traffic)))
            for note in traffic.notes():
                print(note, file=sys.stderr)
        else:
            print("\n".join(period.as_text(lines, traffic)))

    def _list_pools(self, opts: argparse.Namespace) -> None:
        from crawler.db.pools.names import pool_names
        from crawler.db.pools.reports import emptied_pools, list_proxies, with_default_totals

        entries = list_proxies(self.command.database, opts.domain)
        if opts.domain or not opts.json:  # A program may add up the lines of the whole list.
            entries = with_default_totals(self.command.database, entries)
        if opts.json:
            for entry in entries:
                print(as_json(asdict(entry)))
            return
        print(_table(entries) if entries else "No proxies; see `treadlight proxies import --help`")
        for domain in emptied_pools(self.command.database):
            if not opts.domain or domain in pool_names(opts.domain):
                what = "Every domain that uses the default" if domain == DEFAULT_POOL else domain
                print(f"{what} has an empty pool and is not fetched; see `proxies remove --help`")


def _table(entries: list[PoolEntry]) -> str:
    """Empty columns are left out."""
    rows = [_cells(entry) for entry in entries]
    names = [name for name in rows[0] if any(row[name] for row in rows)]
    return "\n".join(aligned([names, *([row[name] for name in names] for row in rows)]))


def _cells(entry: PoolEntry) -> dict[str, str]:
    from pydantic import ByteSize

    ms = entry.avg_response_time_ms
    trial = f"; trial at {entry.trial_at:%Y-%m-%d %H:%M} UTC" if entry.trial_at else ""
    return {
        "domain": entry.domain or "",
        "id": str(entry.id),
        "proxy": entry.proxy,
        "pool": "default" if entry.is_default and entry.domain != DEFAULT_POOL else "",
        "login": one_line(entry.login or ""),
        "exit": "rotating" if entry.is_rotating else "",
        "provider": entry.provider or "",
        "country": entry.country_code or "",
        "priority": "" if entry.priority is None else str(entry.priority),
        "state": entry.state,
        "requests": f"{entry.request_count:,}",
        "ok": f"{entry.success_count:,}",
        "failed": f"{entry.failure_count:,}",
        "success": "" if entry.success_rate is None else percent(entry.success_rate),
        "ms": "" if ms is None else f"{ms:,.0f}",
        "traffic": ByteSize(entry.bytes).human_readable(decimal=True, separator=" "),
        "cost": "" if entry.cost is None else money(entry.cost),
        "reason": (entry.reason or "") + trial,
    }


class Size(Action):
    name = "size"
    summary = "Work out how many proxies a pool needs"
    examples = ("size --requests-per-hour 100 --per-proxy 20", "size --domain shop.example")

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        add("--domain", metavar="NAME", help="take the figures from its history and its config")
        add("--requests-per-hour", type=amount, metavar="N", help="default: its busiest hour")
        add("--per-proxy", type=amount, metavar="N", help="one proxy's requests per hour")
        add("--buffer", type=amount, default=DEFAULT_BUFFER, metavar="PERCENT", help="default: 20")

    def execute(self, opts: argparse.Namespace) -> None:
        from crawler.config.domains import Domains
        from crawler.db.pools.names import spelled

        domain = spelled([opts.domain]).pop() if opts.domain else None
        rate, limit = opts.requests_per_hour, opts.per_proxy
        if limit is None:
            options = Domains(self.command.config).options(domain or "")
            limit = options.max_requests_per_proxy_per_hour
        if not limit:
            raise BadInput("give --per-proxy above 0, or set max_requests_per_proxy_per_hour")
        if rate is None:
            rate = self._busiest_hour(domain)
        needed = proxies_needed(rate, limit, opts.buffer)
        report(
            opts,
            f"{plural(needed, 'proxy', 'proxies')}: "
            f"{rate:,} requests an hour at {limit:,} each, plus {opts.buffer}%",
            {
                "proxies": needed,
                "domain": domain,
                "requests_per_hour": rate,
                "per_proxy": limit,
                "buffer_percent": opts.buffer,
            },
        )

    def _busiest_hour(self, domain: str | None) -> int:
        from crawler.db.pools.reports import busiest_hour

        if domain is None:
            raise BadInput("give --requests-per-hour, or a --domain that has been crawled")
        if rate := busiest_hour(self.command.database, domain, datetime.now(UTC) - _HISTORY):
            return rate
        raise BadInput(
            f"{domain} had no requests in {_HISTORY.days} days; give --requests-per-hour"
        )


def proxies_needed(requests_per_hour: float, per_proxy: float, buffer_percent: float) -> int:
    # In floats, 1000 / 20 * 1.1 is a little over 55 and would round up to 56.
    rate, limit, buffer = (Fraction(str(n)) for n in (requests_per_hour, per_proxy, buffer_percent))
    return math.ceil(rate / limit * (1 + buffer / 100))
