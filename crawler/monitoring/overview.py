"""Each domain at a glance, for `status`, `why`, metrics and the dashboard."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import Engine

from crawler.config.domains import NO_HOST, Domains
from crawler.config.schema import Config
from crawler.db.control.workers import worker_runs
from crawler.db.listings.causes import NoPriceCause
from crawler.db.listings.coverage import coverage_by_domain
from crawler.db.read import overview as queries
from crawler.db.read.overview import Freshness, PoolSize, Registration, StateReport, Traffic
from crawler.db.read.removals import is_among, removed_domains
from crawler.db.sql.columns import utc
from crawler.db.sql.transactions import reading
from crawler.monitoring.overdue import Overdue
from crawler.monitoring.words import duration, plural
from crawler.politeness.reasons import OPERATORS_PAUSE, Cause
from crawler.politeness.visiting_hours import Closed, closed
from crawler.urls import host_and_parents

_UNREGISTERED = Registration()


class State(StrEnum):
    """What a domain is doing. Trouble comes first."""

    HALTED = "halted"
    STOPPED = "stopped"
    """Requests are queued, and no worker of their crawl is live."""
    FAILING = "failing"
    """All pages of a pass were forbidden or failed, and none has been fetched since."""
    OVERDUE = "overdue"
    WAITING = "waiting"
    """The site asked for a pause, it is outside its hours, or no proxy may be used yet."""
    PAUSED = "paused"
    """By an operator."""
    CRAWLING = "crawling"
    FRESH = "fresh"
    NEVER_CRAWLED = "never crawled"
    REMOVED = "removed"

    @property
    def shown(self) -> "State":
        """People read one word for every pause, and then its reason. Programs get both states."""
        return State.PAUSED if self is State.WAITING else self


class Condition(NamedTuple):
    """A domain's state, why it is in it, and until when."""

    state: State
    reason: str
    until: datetime | None = None


_RANKS = {state: rank for rank, state in enumerate(State)}
NOT_REACHED = Condition(State.NEVER_CRAWLED, "no crawl has reached it yet")

_REMOVED = Condition(State.REMOVED, "it is no longer watched; its history is kept")


def condition(
    reports: Sequence[StateReport],
    live_crawls: Collection[str],
    now: datetime,
    *,
    is_paused: bool,
    is_overdue: bool,
    is_configured: bool,
    out_of_hours: Closed | None = None,
) -> Condition:
    if is_paused:
        return Condition(State.PAUSED, str(OPERATORS_PAUSE))
    # The gate is the domain's, so an old report of another crawl says nothing about it.
    latest = next((r for r in reports if r.crawl in live_crawls), next(iter(reports), None))
    if latest and (reported := _closed(latest, now)):
        return reported
    if out_of_hours:
        return _until(State.WAITING, str(out_of_hours.reason), utc(out_of_hours.until), now)
    if not reports:
        return NOT_REACHED
    if queued := sum(report.queued for report in reports if report.crawl in live_crawls):
        return Condition(State.CRAWLING, f"{plural(queued, 'request')} to go")
    if queued := sum(report.queued for report in reports):
        return Condition(State.STOPPED, f"{plural(queued, 'request')} left, and no live worker")
    # One that has left the config would fail for ever.
    if is_configured and _is_failing(reports):
        return Condition(
            State.FAILING, "every page was forbidden or failed, and none has come since"
        )
    if is_overdue:
        return Condition(State.OVERDUE, "pages are overdue, and nothing is queued")
    given_up = sum(report.given_up for report in reports)
    but = f", but {plural(given_up, 'page')} failed" if given_up else ""
    return Condition(State.FRESH, f"nothing is queued or overdue{but}")


def _is_failing(reports: Sequence[StateReport]) -> bool:
    """One worker's share may be all bad pages, so content that any other has had since counts."""
    since = max((r.fruitless_since for r in reports if r.fruitless_since), default=None)
    return since is not None and not any(r.content_at and r.content_at >= since for r in reports)


def _closed(report: StateReport, now: datetime) -> Condition | None:
    reason, until = report.reason or "the site refused a request", report.closed_until
    if report.cause == Cause.OPERATOR:  # Resumed since it was reported.
        return None
    if until is None:
        return Condition(State.HALTED, reason) if report.is_halted else None
    if until <= now:
        return None
    return _until(State.HALTED if report.is_halted else State.WAITING, reason, until, now)


def _until(state: State, reason: str, until: datetime, now: datetime) -> Condition:
    left = duration(max(1, round((until - now).total_seconds())))
    return Condition(state, f"{reason}; next try in {left}", until)


@dataclass(frozen=True, slots=True)
class DomainOverview:
    """One domain's state and figures."""

    id: int | None
    """None while it has no row in `domains`."""
    name: str
    state: State
    reason: str
    until: datetime | None
    """When a wait or a halt ends, if it has an end."""
    open_alerts: int
    freshness: Freshness
    queued: int
    given_up: int
    permitted_per_minute: float | None
    """None when there is no delay, or no crawl has reported one."""
    traffic: Traffic
    is_pooled: bool
    proxies: PoolSize
    awaits_resume: dict[str, int | None]
    """See `Survey.awaited_resumes`. Each has its id."""

    @property
    def actual_per_minute(self) -> int:
        return self.traffic.last_minute


class Survey:
    """The state of every domain. What takes counting is left to `overviews`."""

    def __init__(self, engine: Engine, config: Config, now: datetime) -> None:
        self._engine, self._now = engine, now
        self._reports: dict[str, list[StateReport]] = defaultdict(list)
        with reading(engine) as connection:
            self.workers = queries.workers(connection, now)
            self._registered = queries.registrations(connection)
            self._alerts = queries.open_alert_counts(connection)
            overdue = Overdue(worker_runs(connection), now.timestamp(), config.alerts)
            self._cutoff = utc(overdue.cutoff)
            due = queries.passes_due(connection)
            self._late = Counter(name for name, at in due if at < self._cutoff)
            self.coverage = coverage_by_domain(connection, now)
            # A listed price turns stale when its visit is overdue.
            self._late += Counter(
                {n: c.unpriced.get(NoPriceCause.STALE, 0) for n, c in self.coverage.items()}
            )
            late = {*queries.domains_due_before(connection, self._cutoff), *self._late}
            for report in queries.reports(connection):
                self._reports[report.domain].append(self._unless_resumed(report))
            self._domains = domains = Domains(config, self._registered)
            removed = removed_domains(connection, domains, now)
            # Such as the hosts that rendered pages draw on: nobody has ever watched them.
            unknown = sorted(removed - self._registered.keys())
            strangers = {*unknown} - queries.freshness(connection, unknown, self._cutoff).keys()
        self._overdue = {
            name
            for name in late - removed
            if overdue.applies_to(domains.options(name), next(iter(self._reports[name]), None))
        }
        live = {worker.crawl for worker in self.workers}
        self._paused = {name for name, row in self._registered.items() if not row.is_active}
        self.conditions: dict[str, Condition] = {
            name: _REMOVED
            if is_among(name, removed, domains)
            else condition(
                # A subdomain that is known for its pool shares its domain's gate.
                self._reports.get(domains.of_host(name)) or self._reports.get(name, ()),
                live,
                now,
                is_paused=bool(self._paused_as(name)),
                is_overdue=name in self._overdue,
                is_configured=name in config.domains,
                out_of_hours=closed(domains.options(name), None, now.timestamp()),
            )
            for name in {*config.domains, *self._registered, *self._reports} - strangers - {NO_HOST}
        }
        for name, each in self.conditions.items():
            if above := [other for other in self.awaited_resumes(name) if other != name]:
                reason = f"{each.reason}, as part of {' and '.join(above)}"
                self.conditions[name] = each._replace(reason=reason)

    def awaited_resumes(self, name: str) -> list[str]:
        """The domains to resume before a paused or halted one goes on: itself, or those above."""
        if self.conditions.get(name, NOT_REACHED).state is State.HALTED:
            gate = self._domains.of_host(name)
            return [gate if self._reports.get(gate) else name]
        return self._paused_as(name)

    def _paused_as(self, name: str) -> list[str]:
        names = host_and_parents(name) if self._paused else ()
        return [each for each in names if each in self._paused]

    def _unless_resumed(self, report: StateReport) -> StateReport:
        """With no crawl running, nobody has reported that its halt is lifted."""
        if not (report.is_halted and report.updated_at):
            return report
        rows = filter(None, map(self._registered.get, host_and_parents(report.domain)))
        if any(row.resumed_at and row.resumed_at > report.updated_at for row in rows):
            return report._replace(is_halted=False, closed_until=None)
        return report

    def state_counts(self) -> dict[State, int]:
        counts = Counter(each.state for each in self.conditions.values())
        return {state: counts[state] for state in State}

    def shown_counts(self) -> dict[State, int]:
        counts = Counter(each.state.shown for each in self.conditions.values())
        return {state: counts[state] for state in State if state is state.shown}

    def names(self, search: str | None = None, state: State | None = None) -> list[str]:
        """The matching domains, trouble first: by state, and then those with an open alert."""
        wanted = (search or "").strip().lower()
        ranked = sorted(
            (_RANKS[each.state], name not in self._alerts, name)
            for name, each in self.conditions.items()
            if wanted in name and state in (None, each.state, each.state.shown)
        )
        return [name for *_, name in ranked]

    def overviews(self, names: list[str] | None = None) -> list[DomainOverview]:
        """The figures of every domain, unless some are named."""
        names = self.names() if names is None else names
        with reading(self._engine) as connection:
            freshness = queries.freshness(connection, names, self._cutoff)
            traffic = queries.traffic(connection, names, self._now)
            pools = queries.pool_sizes(connection, names)
        overviews = []
        for name in names:
            row, reports = self._registered.get(name, _UNREGISTERED), self._reports.get(name, [])
            state, reason, until = self.conditions[name]
            work = [] if state is State.REMOVED else reports
            pages, proxies = freshness.get(name, Freshness()), pools.get(name, PoolSize())
            pages = pages._replace(
                overdue=pages.overdue + self._late[name] if name in self._overdue else 0,
                # A user's spider stores no pages.
                last_checked_at=pages.last_checked_at
                or max((r.content_at for r in reports if r.content_at), default=None),
            )
            delay = reports[0].delay if reports else None
            overview = DomainOverview(
                id=row.id,
                name=name,
                state=state,
                reason=reason,
                until=until,
                open_alerts=self._alerts.get(name, 0),
                freshness=pages,
                queued=sum(report.queued for report in work),
                given_up=sum(report.given_up for report in work),
                permitted_per_minute=60 / delay if delay else None,
                traffic=traffic.get(name, Traffic()),
                is_pooled=row.is_pooled or name in pools,
                proxies=proxies,
                awaits_resume={
                    each: self._registered.get(each, _UNREGISTERED).id
                    for each in self.awaited_resumes(name)
                },
            )
            overviews.append(overview)
        return overviews
