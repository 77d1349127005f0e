"""Which alerts should be open. It takes more to close one than its cause dipping out of sight."""

from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from typing import NamedTuple

from crawler.config.schema import AlertKind, Alerts
from crawler.monitoring.alerts.snapshot import DomainFacts, Key, PriceChange, Snapshot
from crawler.monitoring.overdue import Overdue, expected_by, live
from crawler.monitoring.words import duration, plural

_CLEARS_AT = 0.5
"""Of the limit on failures, or on lateness."""
_SLOW_CLEARS_AT = 0.8


class Finding(NamedTuple):
    """An alert that a rule wants open."""

    key: Key
    domain: str | None
    message: str | None
    """None keeps an open alert open, and fires none."""


Findings = Iterator[Finding]


def findings(snapshot: Snapshot, limits: Alerts) -> list[Finding]:
    """The alerts that should be open. An open one that is not among them is resolved."""
    overdue = Overdue(snapshot.runs, snapshot.now, limits)
    found = [*_no_worker(snapshot, limits)]
    for domain in snapshot.domains:
        found += _few_proxies(domain, limits)
        found += _slow_proxies(domain, limits)
        found += _failures(domain, limits)
        found += _halted(domain, snapshot.now)
        found += _long_pause(domain, snapshot.now, limits)
        found += _overdue(domain, overdue, snapshot.now, limits)
        found += _broken(domain, limits)
    for change in snapshot.price_changes:
        found += _price_change(change, limits)
    return [finding for finding in found if finding.key.kind not in limits.ignore]


def _about(domain: DomainFacts, kind: AlertKind, message: str, *, fires: bool = True) -> Finding:
    text = f"{domain.name} {message}" if fires else None
    return Finding(Key(kind, domain.name), domain.name, text)


def _few_proxies(domain: DomainFacts, limits: Alerts) -> Findings:
    active = sum(member.is_active for member in domain.pool or ())
    if domain.pool is not None and active < limits.min_active_proxies:
        has = plural(active, "active proxy", "active proxies")
        message = f"has {has}, fewer than {limits.min_active_proxies}"
        yield _about(domain, AlertKind.FEW_PROXIES, message)


def _slow_proxies(domain: DomainFacts, limits: Alerts) -> Findings:
    for member in domain.pool or ():
        seconds = (member.average_ms or 0) / 1000
        if seconds > limits.slow_proxy * _SLOW_CLEARS_AT:
            message = f"proxy {member.id} ({member.address}) averages {duration(seconds)}"
            fires = member.is_active and seconds > limits.slow_proxy
            key = Key(AlertKind.SLOW_PROXY, f"{domain.name} proxy {member.id}")
            yield Finding(key, domain.name, f"{message} on {domain.name}" if fires else None)


def _failures(domain: DomainFacts, limits: Alerts) -> Findings:
    requests, failures = domain.recent
    percent = 100 * failures / requests if requests else 0
    is_enough = requests >= limits.min_requests
    if not is_enough or percent > limits.max_failure_percent * _CLEARS_AT:
        message = f"failed {failures:,} of its last {requests:,} requests ({percent:.0f}%)"
        fires = is_enough and percent > limits.max_failure_percent
        yield _about(domain, AlertKind.FAILURES, message, fires=fires)


def _halted(domain: DomainFacts, now: float) -> Findings:
    closure = domain.closure
    if closure and closure.is_halt and (closure.until is None or closure.until > now):
        yield _about(domain, AlertKind.HALTED, f"is halted: {closure.reason}")
    elif not domain.has_recovered:
        yield _about(domain, AlertKind.HALTED, "", fires=False)


def _long_pause(domain: DomainFacts, now: float, limits: Alerts) -> Findings:
    closure, kind = domain.closure, AlertKind.LONG_PAUSE
    if domain.paused_at is not None:
        length = now - domain.paused_at
        message = f"has been paused by an operator for {duration(length)}"
        yield _about(domain, kind, message, fires=length > limits.long_pause)
    elif closure and not closure.is_halt and closure.until and closure.until > now:
        length = closure.until - closure.seen_at
        message = f"is paused for {duration(length)}: {closure.reason}"
        yield _about(domain, kind, message, fires=length > limits.long_pause)
    elif not domain.has_recovered:
        yield _about(domain, kind, "", fires=False)


def _overdue(domain: DomainFacts, overdue: Overdue, now: float, limits: Alerts) -> Findings:
    if domain.first_due_at is None:
        return
    if overdue.measured_at - domain.first_due_at > limits.overdue_after * _CLEARS_AT:
        is_overdue = domain.first_due_at < overdue.cutoff
        fires = is_overdue and overdue.crawl_had_its_chance and domain.paused_at is None
        message = f"has pages overdue by up to {duration(now - domain.first_due_at)}"
        yield _about(domain, AlertKind.OVERDUE, message, fires=fires)


def _broken(domain: DomainFacts, limits: Alerts) -> Findings:
    if domain.broken:
        message = f"has broken extraction on {plural(domain.broken, 'page')}"
        fires = domain.broken >= limits.min_broken_pages
        kind = AlertKind.BROKEN_EXTRACTION
        yield _about(domain, kind, f"{message}: {domain.broken_reason}", fires=fires)


def _no_worker(snapshot: Snapshot, limits: Alerts) -> Findings:
    now, runs = snapshot.now, snapshot.runs
    if live(runs, now) or (runs and now <= expected_by(runs, limits)):
        return
    due_before = now - limits.no_worker_after
    waiting = sum(
        bool(domain.queued or (domain.first_due_at or now) < due_before)
        for domain in snapshot.domains
        if domain.paused_at is None
    )
    if waiting:
        since = f" for {duration(now - runs[0].seen_at)}" if runs else ""
        message = f"work is due on {plural(waiting, 'domain')}, and no worker has run{since}"
        yield Finding(Key(AlertKind.NO_WORKER, "workers"), None, message)


def _price_change(change: PriceChange, limits: Alerts) -> Findings:
    try:
        old, new = Decimal(change.old or ""), Decimal(change.new or "")
    except InvalidOperation:
        return  # A price that comes or goes has no percentage.
    if not old or limits.price_change_percent is None:
        return
    percent = float(100 * (new - old) / old)
    if abs(percent) >= limits.price_change_percent:
        prices = f"from {old} to {new} {change.currency or ''}".rstrip()
        message = f"{(change.name or 'A price')[:200]} went {prices} ({percent:+.1f}%) {change.url}"
        yield Finding(Key(AlertKind.PRICE_CHANGE, f"change {change.id}"), change.domain, message)
