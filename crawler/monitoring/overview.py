"""Each domain at a glance, for `status`, `why`, metrics and the dashboard."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Engine

from crawler.config.domains import Domains
from crawler.config.schema import Config
from crawler.db.control.workers import worker_runs
from crawler.db.read import overview as queries
from crawler.db.read.overview import Freshness, PoolSize, Registration, StateReport, Traffic
from crawler.db.sql.columns import utc
from crawler.db.sql.transactions import reading
from crawler.monitoring.overdue import Overdue
from crawler.monitoring.states import Condition, State, condition
from crawler.urls import host_and_parents

_RANKS = {state: rank for rank, state in enumerate(State)}
_UNREGISTERED = Registration()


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
            late = queries.domains_due_before(connection, self._cutoff)
            for report in queries.reports(connection):
                self._reports[report.domain].append(report)
        domains = Domains(config)
        self._overdue = {name for name in late if overdue.applies_to(domains.options(name))}
        live = {worker.crawl for worker in self.workers}
        paused = {name for name, row in self._registered.items() if not row.is_active}
        self.conditions: dict[str, Condition] = {
            name: condition(
                self._reports.get(name, ()),
                live,
                now,
                is_paused=bool(paused) and not paused.isdisjoint(host_and_parents(name)),
                is_overdue=name in self._overdue,
                is_configured=name in config.domains,
            )
            for name in {*config.domains, *self._registered, *self._reports}
        }

    def state_counts(self) -> dict[State, int]:
        counts = Counter(each.state for each in self.conditions.values())
        return {state: counts[state] for state in State}

    def names(self, search: str | None = None, state: State | None = None) -> list[str]:
        """The matching domains, trouble first: by state, and then those with an open alert."""
        wanted = (search or "").strip().lower()
        ranked = sorted(
            (_RANKS[each.state], name not in self._alerts, name)
            for name, each in self.conditions.items()
            if wanted in name and state in (None, each.state)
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
            pages, proxies = freshness.get(name, Freshness()), pools.get(name, PoolSize())
            delay = reports[0].delay if reports else None
            overview = DomainOverview(
                id=row.id,
                name=name,
                state=state,
                reason=reason,
                until=until,
                open_alerts=self._alerts.get(name, 0),
                freshness=pages if name in self._overdue else pages._replace(overdue=0),
                queued=sum(report.queued for report in reports),
                given_up=sum(report.given_up for report in reports),
                permitted_per_minute=60 / delay if delay else None,
                traffic=traffic.get(name, Traffic()),
                is_pooled=row.is_pooled or proxies.total > 0,
                proxies=proxies,
            )
            overviews.append(overview)
        return overviews
