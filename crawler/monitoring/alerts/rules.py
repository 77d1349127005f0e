"""Which alerts should be open. It takes more to close one than its cause dipping out of sight."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from typing import NamedTuple

from crawler.config.schema import AlertKind, Alerts
from crawler.db.control.workers import WorkerRun
from crawler.db.listings.causes import NoPriceCause
from crawler.db.listings.coverage import NOTHING_LISTED, Coverage
from crawler.monitoring.overdue import Overdue, expected_by, live
from crawler.monitoring.words import duration, plural, product_label
from proxies.standing import DEFAULT_POOL

_CLEARS_AT = 0.5
"""Of the limit on failures or on lateness, or of an alert's extent."""
SLOW_CLEARS_AT = 0.8


class Key(NamedTuple):
    """What identifies an alert."""

    kind: AlertKind
    subject: str


class Member(NamedTuple):
    """A proxy in a pool, unless an operator has disabled it."""

    id: int
    address: str
    is_active: bool
    average_ms: float | None


class PoolCount(NamedTuple):
    """A pool's active proxies."""

    active: int = 0
    rotating: int = 0


class Closure(NamedTuple):
    """A halt, or a pause that neither an operator nor its hours ordered."""

    is_halt: bool
    reason: str
    seen_at: float
    until: float | None


class RequestCounts(NamedTuple):
    """A number of requests, and how many of them failed."""

    requests: int = 0
    failures: int = 0


class PriceChange(NamedTuple):
    """A recorded change of a product's price."""

    id: int
    domain: str
    url: str
    name: str | None
    sku: str | None
    currency: str | None
    old: str | None
    new: str | None


@dataclass(slots=True)
class DomainFacts:
    """What the rules know of one domain."""

    name: str
    pool: PoolCount | None = None
    slow_proxies: list[Member] = field(default_factory=list)
    """Those above SLOW_CLEARS_AT of the limit."""
    lent: int | None = None
    """How many proxies the default pool offers, if that is the one it uses."""
    paused_at: float | None = None
    """By an operator."""
    closure: Closure | None = None
    has_recovered: bool = True
    """Since its open halt or pause alert fired."""
    queued: int = 0
    recent: RequestCounts = field(default_factory=RequestCounts)
    """Its requests in the window; under an open alert, older ones make up a short sample."""
    first_due_at: float | None = None
    broken: int = 0
    broken_reason: str | None = None
    coverage: Coverage = NOTHING_LISTED


@dataclass(frozen=True, slots=True)
class Snapshot:
    """What the rules know of the whole installation at one moment. Times are Unix seconds."""

    now: float
    domains: Sequence[DomainFacts] = ()
    runs: Sequence[WorkerRun] = ()
    """The most recently seen first."""
    open: Mapping[Key, float] = field(default_factory=dict)
    """When each open alert fired."""
    price_changes: Sequence[PriceChange] = ()


class Finding(NamedTuple):
    """An alert that a rule wants open."""

    key: Key
    domain: str | None
    message: str | None
    """None keeps an open alert open, and fires none."""
    extent: int | None = None
    """How many things are at fault, if an open alert is to tell when they become more."""

    def outdates(self, told: int) -> bool:
        """It takes a clear fall to lower the mark, so that one flapping thing is told once."""
        return self.extent is not None and not told * _CLEARS_AT < self.extent <= told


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
        found += _missing_prices(domain)
    for change in snapshot.price_changes:
        found += _price_change(change, limits)
    return [finding for finding in found if finding.key.kind not in limits.ignore]


def _about(domain: DomainFacts, kind: AlertKind, message: str, *, fires: bool = True) -> Finding:
    text = f"{domain.name} {message}" if fires else None
    return Finding(Key(kind, domain.name), domain.name, text)


def _few_proxies(domain: DomainFacts, limits: Alerts) -> Findings:
    active, has_gateway = domain.pool or PoolCount()
    if domain.lent is not None and active >= domain.lent:
        return  # A small default pool is one alert, not one for each domain.
    if domain.pool is not None and not has_gateway and active < limits.min_active_proxies:
        has = plural(active, "active proxy", "active proxies")
        message = f"has {has}, fewer than {limits.min_active_proxies}"
        if domain.name == DEFAULT_POOL:
            key = Key(AlertKind.FEW_PROXIES, DEFAULT_POOL)
            yield Finding(key, None, f"the default pool {message}")
        else:
            yield _about(domain, AlertKind.FEW_PROXIES, message)


def _slow_proxies(domain: DomainFacts, limits: Alerts) -> Findings:
    for member in domain.slow_proxies:
        seconds = (member.average_ms or 0) / 1000
        if seconds > limits.slow_proxy * SLOW_CLEARS_AT:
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


def _missing_prices(domain: DomainFacts) -> Findings:
    coverage = domain.coverage
    faults = set(coverage.unpriced) - {NoPriceCause.UNVISITED, NoPriceCause.SOLD_OUT}
    if faults:
        missing = (
            f"{coverage.listed - coverage.priced:,} of {plural(coverage.listed, 'listed URL')}"
        )
        message = f"has no price for {missing}: {coverage.causes}"
        fires = domain.paused_at is None or faults != {NoPriceCause.STALE}
        finding = _about(domain, AlertKind.MISSING_PRICES, message, fires=fires)
        yield finding._replace(extent=sum(coverage.unpriced[cause] for cause in faults))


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
        what = product_label(change.name, change.sku) or "A price"
        message = f"{what} went {prices} ({percent:+.1f}%) {change.url}"
        yield Finding(Key(AlertKind.PRICE_CHANGE, f"change {change.id}"), change.domain, message)
