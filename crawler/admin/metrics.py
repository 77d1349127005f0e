"""Prometheus metrics. They are read from the database, so one server speaks for every worker."""

from collections.abc import Callable, Iterator
from datetime import datetime

from fastapi import APIRouter, Response
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.exposition import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.registry import Collector
from sqlalchemy import Engine
from starlette.responses import PlainTextResponse

from crawler.admin.api.parameters import CurrentConfig, Database
from crawler.config.schema import AlertKind, Config
from crawler.db.listings.causes import NoPriceCause
from crawler.db.listings.coverage import NOTHING_LISTED
from crawler.db.read.admin_rows import open_alerts_by_kind
from crawler.db.sql.columns import utc_now
from crawler.monitoring.overview import DomainOverview, Survey

MAX_DOMAINS = 500
"""How many get series of their own in one scrape. Those in trouble come first."""

_OF_A_DOMAIN: dict[str, tuple[str, Callable[[DomainOverview], float | None]]] = {
    "queued_requests": ("Requests queued or in flight", lambda d: d.queued),
    "given_up_requests": ("Requests given up on", lambda d: d.given_up),
    "pages": ("Stored pages", lambda d: d.freshness.pages),
    "overdue_pages": ("Pages that are overdue", lambda d: d.freshness.overdue),
    "broken_pages": ("Pages whose extraction broke", lambda d: d.freshness.broken),
    "last_checked_timestamp_seconds": (
        "When a page was last checked",
        lambda d: _timestamp(d.freshness.last_checked_at),
    ),
    "requests_per_minute": ("Requests in the last minute", lambda d: d.actual_per_minute),
    "permitted_per_minute": ("Requests that the pace permits", lambda d: d.permitted_per_minute),
    "recent_successes": ("Successes in the last hour", lambda d: d.traffic.successes),
    "recent_failures": ("Refusals and errors in the last hour", lambda d: d.traffic.failures),
    "recent_refusals": ("Refusals in the last hour", lambda d: d.traffic.refusals),
    "response_seconds": (
        "Mean response time in the last hour",
        lambda d: d.traffic.avg_response_time_ms and d.traffic.avg_response_time_ms / 1000,
    ),
    "proxies": ("Proxies in the pool", lambda d: d.proxies.total),
    "active_proxies": ("Proxies that may be used", lambda d: d.proxies.active),
    "failing_proxies": ("Proxies with five failures in a row", lambda d: d.proxies.failing),
}

router = APIRouter(tags=["server"])


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(config: CurrentConfig, engine: Database) -> Response:
    gauges = _Gauges(engine, config)
    return Response(generate_latest(gauges), media_type=CONTENT_TYPE_LATEST)


class _Gauges(Collector):
    def __init__(self, engine: Engine, config: Config) -> None:
        self._survey = Survey(engine, config, utc_now())
        self._domains = self._survey.overviews(self._survey.names()[:MAX_DOMAINS])
        self._alerts = open_alerts_by_kind(engine)

    def collect(self) -> Iterator[Metric]:
        yield GaugeMetricFamily("treadlight_workers", "Live workers", len(self._survey.workers))
        omitted = len(self._survey.conditions) - len(self._domains)
        yield GaugeMetricFamily("treadlight_omitted_domains", "Domains with no series", omitted)
        domains = GaugeMetricFamily("treadlight_domains", "Domains by state", labels=["state"])
        for state, count in self._survey.state_counts().items():
            domains.add_metric([state], count)
        yield domains
        alerts = GaugeMetricFamily("treadlight_open_alerts", "Open alerts", labels=["kind"])
        for kind in AlertKind:
            alerts.add_metric([kind], self._alerts.get(kind, 0))
        yield alerts
        yield from self._coverage()
        yield from self._by_domain()

    def _coverage(self) -> Iterator[Metric]:
        found = self._survey.coverage
        total = sum(found.values(), NOTHING_LISTED)
        yield GaugeMetricFamily("treadlight_listed_urls", "Listed URLs", total.listed)
        yield GaugeMetricFamily("treadlight_priced_urls", "Those with a price", total.priced)
        causes = GaugeMetricFamily("treadlight_unpriced_urls", "The others", labels=["cause"])
        for cause in NoPriceCause:
            causes.add_metric([cause], total.unpriced.get(cause, 0))
        yield causes
        for kind in ("listed", "priced"):
            name, meaning = f"treadlight_domain_{kind}_urls", f"Its {kind} URLs"
            gauge = GaugeMetricFamily(name, meaning, labels=["domain"])
            for domain in self._domains:
                if domain.name in found:
                    gauge.add_metric([domain.name], getattr(found[domain.name], kind))
            yield gauge

    def _by_domain(self) -> Iterator[Metric]:
        labels = ["domain", "state"]
        states = GaugeMetricFamily("treadlight_domain_state", "1 for its state", labels=labels)
        for domain in self._domains:
            states.add_metric([domain.name, domain.state], 1)
        yield states
        for name, (meaning, value_of) in _OF_A_DOMAIN.items():
            gauge = GaugeMetricFamily(f"treadlight_domain_{name}", meaning, labels=["domain"])
            for domain in self._domains:
                if (value := value_of(domain)) is not None:
                    gauge.add_metric([domain.name], value)
            yield gauge


def _timestamp(moment: datetime | None) -> float | None:
    return moment.timestamp() if moment else None
