"""What `proxies list --since` prints."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from sqlalchemy import Engine

from crawler.db.pools.names import pool_names
from crawler.db.pools.reports import list_proxies, shown_proxies
from crawler.db.pools.store import domain_names
from crawler.monitoring.traffic import Figures, TrafficLine, TrafficReport, Way, unused_line
from crawler.monitoring.words import aligned, money, one_line, percent, size
from proxies.standing import DEFAULT_POOL

_NOTES = {Way.REMOVED: "removed", Way.UNPOOLED: "in no pool"}


def domains_of(engine: Engine, pools: Sequence[str]) -> list[str]:
    """With the default pool come the domains that use it now."""
    names = pool_names(pools)
    if DEFAULT_POOL in names:
        names |= {each.domain for each in list_proxies(engine) if each.is_default and each.domain}
    return sorted(names)


def with_unused(engine: Engine, report: TrafficReport, pools: Sequence[str]) -> list[TrafficLine]:
    """The report's lines, and then those pools' proxies that nothing went through."""
    used = {line.id for line in report.lines}
    unused = {key: proxy for key, proxy in shown_proxies(engine).items() if key not in used}
    # A domain that was crawled with `-a url=` has traffic, and may be unknown to `list_proxies`.
    known = (
        sorted(pool_names(pools) & {*domain_names(engine), DEFAULT_POOL}) if report.lines else pools
    )
    listed = list_proxies(engine, known) if known or not pools else []
    entries = (entry for entry in listed if entry.id in unused)
    return [*report.lines, *(unused_line(unused[entry.id], entry.domain) for entry in entries)]


def as_values(line: TrafficLine, report: TrafficReport) -> dict[str, object]:
    return asdict(line) | {"since": report.since, "counted_since": report.counted_since}


def as_text(lines: Sequence[TrafficLine], report: TrafficReport) -> Iterator[str]:
    yield f"Since {report.since:%Y-%m-%d %H:%M} UTC"
    rows = [_route(line) | _figures(line) | {"note": _NOTES.get(line.way, "")} for line in lines]
    rows.append({"domain": "total"} | _figures(report.total))
    names = [name for name in rows[0] if any(row.get(name) for row in rows)]
    yield from aligned([names, *([row.get(name, "") for name in names] for row in rows)])
    total = report.total
    yield f"\nA month at this rate: {size(total.monthly_bytes)}, {_cost_in_words(total)}"
    yield from report.notes()


def _route(line: TrafficLine) -> dict[str, str]:
    return {
        "domain": line.domain or "",
        "id": str(line.id or ""),
        "proxy": one_line(line.proxy or "direct"),
        "login": one_line(line.login or ""),
        "provider": one_line(line.provider or ""),
    }


def _figures(figures: Figures) -> dict[str, str]:
    requests = figures.request_count
    return {
        "requests": f"{requests:,}",
        "answered": percent(100 * figures.answer_count / requests) if requests else "",
        "traffic": size(figures.bytes),
        "cost": _cost(figures.cost) if requests else "",
        "a month": _cost(figures.monthly_cost) if requests else "",
    }


def _cost(amount: float | None) -> str:
    return "unknown" if amount is None else money(amount)


def _cost_in_words(total: Figures) -> str:
    if total.monthly_cost is None:
        return "at an unknown cost"
    return f"costing {money(total.monthly_cost)}{' or more' if total.unpriced_bytes else ''}"
