import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from sqlalchemy import Engine

from crawler.config.schema import Config
from crawler.db.listings.causes import NoPrice
from crawler.db.listings.coverage import NOTHING_LISTED, Coverage, unpriced
from crawler.db.listings.read import Listing
from crawler.db.read.overview import Worker
from crawler.monitoring.alerts.store import OpenAlert, open_alerts
from crawler.monitoring.coverage import MOST_NAMED, in_words
from crawler.monitoring.overview import DomainOverview, State, Survey
from crawler.monitoring.words import aligned, from_now, one_line, plural

_STALE = (State.HALTED, State.STOPPED, State.FAILING, State.OVERDUE)
_HEADINGS = ("domain", "state", "pages", "overdue", "queued", "proxies", "checked", "reason")


@dataclass(frozen=True, slots=True)
class Status:
    """What the `status` command prints."""

    now: datetime
    domains: list[DomainOverview]
    alerts: list[OpenAlert]
    workers: list[Worker]
    coverage: Coverage
    unpriced: list[tuple[Listing, NoPrice]]

    @classmethod
    def read(cls, engine: Engine, config: Config, now: datetime) -> Self:
        survey = Survey(engine, config, now)
        return cls(
            now=now,
            domains=survey.overviews(),
            alerts=open_alerts(engine),
            workers=survey.workers,
            coverage=sum(survey.coverage.values(), NOTHING_LISTED),
            unpriced=unpriced(engine, now, limit=MOST_NAMED),
        )

    @property
    def is_ok(self) -> bool:
        return not self.alerts and not any(map(_is_stale, self.domains))

    @property
    def configs_differ(self) -> bool:
        """Among the live workers, counting their watchlists."""
        configs = {worker.config_digest for worker in self.workers} - {None}
        watchlists = {worker.watchlist_digest for worker in self.workers} - {None}
        return len(configs) > 1 or len(watchlists) > 1

    def as_json(self) -> str:
        whole = {
            "ok": self.is_ok,
            "at": self.now,
            "domains": [*map(_fields, self.domains)],
            "alerts": [alert._asdict() for alert in self.alerts],
            "workers": [worker._asdict() for worker in self.workers],
            "configs_differ": self.configs_differ,
            "coverage": self._coverage_fields() if self.coverage.listed else None,
        }
        return json.dumps(whole, default=datetime.isoformat)

    def lines(self) -> Iterator[str]:
        if self.domains:
            yield from aligned([_HEADINGS, *map(self._cells, self.domains)])
        else:
            yield "No domains yet: `treadlight init` writes a config to list them in."
        if self.coverage.listed:
            yield ""
            yield from in_words(self.coverage, self.unpriced)
        yield f"\n{plural(len(self.alerts), 'open alert')}"
        for alert in self.alerts:
            fired = from_now(alert.fired_at, self.now)
            yield one_line(f"  {alert.kind}, {fired}: {alert.message}")
        yield plural(len(self.workers), "live worker")
        for worker in self.workers:
            doing = "watching" if worker.is_watching else "crawling"
            started = from_now(worker.started_at, self.now)
            digests = _digests(worker) if self.configs_differ else ""
            yield f"  {worker.name}, {doing} {worker.crawl}, started {started}{digests}"
            if worker.config_problem:
                yield one_line(f"    runs on an older config or watchlist: {worker.config_problem}")
        if self.configs_differ:
            yield "The workers' configs differ. Each leaves alone what only another's knows."

    def _coverage_fields(self) -> dict[str, Any]:
        return {
            "listed": self.coverage.listed,
            "priced": self.coverage.priced,
            "causes": self.coverage.unpriced,
            "unpriced": [
                {"product": each.product, "url": each.url, **why._asdict()}
                for each, why in self.unpriced
            ],
        }

    def _cells(self, domain: DomainOverview) -> Sequence[str]:
        freshness, pool = domain.freshness, domain.proxies
        checked = freshness.last_checked_at
        return (
            domain.name,
            domain.state.shown,
            f"{freshness.pages:,}",
            f"{freshness.overdue:,}",
            f"{domain.queued:,}",
            f"{pool.active} of {pool.total}" if domain.is_pooled else "-",
            from_now(checked, self.now) if checked else "never",
            one_line(domain.reason),
        )


def _digests(worker: Worker) -> str:
    named = {"config": worker.config_digest, "watchlist": worker.watchlist_digest}
    return "".join(f", {name} {digest}" for name, digest in named.items() if digest)


def _is_stale(domain: DomainOverview) -> bool:
    is_late = domain.freshness.overdue > 0 and domain.state is not State.PAUSED
    return is_late or domain.state in _STALE


def _fields(domain: DomainOverview) -> dict[str, Any]:
    return {
        "domain": domain.name,
        "state": domain.state,
        "reason": domain.reason,
        "until": domain.until,
        "stale": _is_stale(domain),
        **domain.freshness._asdict(),
        "queued": domain.queued,
        "given_up": domain.given_up,
        "permitted_per_minute": domain.permitted_per_minute,
        "traffic": domain.traffic._asdict(),
        "proxies": domain.proxies._asdict() if domain.is_pooled else None,
    }
