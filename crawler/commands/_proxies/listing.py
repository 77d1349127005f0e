from __future__ import annotations

import argparse
from dataclasses import asdict
from typing import TYPE_CHECKING

from crawler.commands._proxies.action import Action, add_domains, as_json
from crawler.monitoring.words import aligned

if TYPE_CHECKING:
    from crawler.db.pools.reports import PoolEntry


class List(Action):
    name = "list"
    summary = "Show each pool's proxies, with their health, traffic and cost"
    examples = ("list", "list --domain shop.example --json")

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add_domains(parser, "only its pool")

    def execute(self, opts: argparse.Namespace) -> None:
        from crawler.db.pools.names import spelled
        from crawler.db.pools.reports import emptied_pools, list_proxies

        entries = list_proxies(self.command.database, opts.domain)
        if opts.json:
            for entry in entries:
                print(as_json(asdict(entry)))
            return
        print(_table(entries) if entries else "No proxies; see `treadlight proxies import --help`")
        for domain in emptied_pools(self.command.database):
            if not opts.domain or domain in spelled(opts.domain):
                print(f"{domain} has an empty pool and is not fetched; see `proxies remove --help`")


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
        "provider": entry.provider or "",
        "country": entry.country_code or "",
        "priority": "" if entry.priority is None else str(entry.priority),
        "state": entry.state,
        "ok": f"{entry.success_count:,}",
        "failed": f"{entry.failure_count:,}",
        "ms": "" if ms is None else f"{ms:,.0f}",
        "traffic": ByteSize(entry.bytes).human_readable(decimal=True, separator=" "),
        "cost": "" if entry.cost is None else f"{entry.cost:,.2f}",
        "reason": (entry.reason or "") + trial,
    }
