"""The dashboard's pages."""

import math
from collections.abc import Sequence
from datetime import datetime
from operator import attrgetter
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request
from starlette.responses import Response

from crawler.admin.api.parameters import CurrentConfig, Database
from crawler.admin.api.traffic import DEFAULT_PERIOD, AskedTraffic
from crawler.admin.dashboard import charts
from crawler.admin.dashboard.rendering import render, resource
from crawler.db.listings.coverage import NOTHING_LISTED
from crawler.db.pools.reports import (
    assignable_proxies,
    list_proxies,
    uses_default_pool,
    with_default_totals,
)
from crawler.db.read import dashboard
from crawler.db.read.admin_rows import has_default_pool
from crawler.db.read.dashboard import first_request_at, timeline
from crawler.db.read.overview import Worker
from crawler.db.sql.columns import storable, utc_now
from crawler.monitoring.challenges import last_challenge
from crawler.monitoring.overview import State, Survey
from proxies.standing import DEFAULT_POOL

Span = Literal["5m", "1h", "1d", "7d"]
Asset = Literal["dashboard.css", "dashboard.js", "icon.svg", "products.css"]

PAGE_SIZE = 50
_ALERTS_SHOWN = 5
_CHANGES_OF_A_DOMAIN = 8
_PROXIES_OFFERED = 1000
_LARGEST_ID = 2**63 - 1
_BUCKETS = 60
_LONGEST_SEARCH = 500
_SPANS: dict[Span, int] = {"5m": 300, "1h": 3600, "1d": 86400, "7d": 7 * 86400}
_MEDIA_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}

router = APIRouter(include_in_schema=False)


@router.get("/")
def overview(request: Request, q: str = "", state: State | None = None, page: int = 1) -> Response:
    database, now = request.app.state.database, utc_now()
    survey = Survey(database, request.app.state.config, now)
    names = survey.names(q, state)
    pages = max(1, math.ceil(len(names) / PAGE_SIZE))
    page = min(max(page, 1), pages)
    return render(
        "overview.html",
        now,
        domains=survey.overviews(names[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]),
        counts=survey.shown_counts(),
        workers=survey.workers,
        older_configs=_older_configs(request.app.state.config_problem, survey.workers),
        coverage=sum(survey.coverage.values(), NOTHING_LISTED),
        coverages=survey.coverage,
        alerts=dashboard.open_alerts(database, _ALERTS_SHOWN),
        q=q,
        state=state,
        found=len(names),
        page=page,
        pages=pages,
    )


@router.get("/domains/{name}")
def domain(request: Request, name: str, span: Span | None = None) -> Response:
    config, database, now = request.app.state.config, request.app.state.database, utc_now()
    survey = Survey(database, config, now)
    if name not in survey.conditions:
        return render("missing.html", now, 404, what="domain")
    (shown,) = survey.overviews([name])
    span = span or _fitting_span(first_request_at(database, name), now)
    step = _SPANS[span] // _BUCKETS
    buckets = timeline(database, name, now, step, _BUCKETS)
    challenge = last_challenge(config.state_dir, name)
    return render(
        "domain.html",
        now,
        domain=shown,
        coverage=survey.coverage.get(name, NOTHING_LISTED),
        alerts=dashboard.open_alerts(database, _ALERTS_SHOWN, name),
        span=span,
        spans=_SPANS,
        step=step,
        requests=charts.requests_chart(buckets, step),
        delays=charts.delay_chart(buckets, step),
        pool=list_proxies(database, [name]) if shown.proxies.total else [],
        is_borrowed=uses_default_pool(database, name),
        assignable=assignable_proxies(database, name, _PROXIES_OFFERED),
        changes=dashboard.latest_changes(database, _CHANGES_OF_A_DOMAIN, name),
        broken=dashboard.broken_pages(database, name, PAGE_SIZE),
        challenge=challenge,
        challenge_words=challenge and challenge.words(),
    )


@router.get("/domains/{name}/challenge")
def challenge_source(config: CurrentConfig, name: str) -> Response:
    if challenge := last_challenge(config.state_dir, name):
        return render("challenge.html", utc_now(), challenge=challenge)
    return render("missing.html", utc_now(), 404, what="challenge page")


@router.get("/default-pool")
def default_pool(database: Database) -> Response:
    if not has_default_pool(database):
        return render("missing.html", utc_now(), 404, what="pool")
    return render(
        "default_pool.html",
        utc_now(),
        pool=with_default_totals(database, list_proxies(database, [DEFAULT_POOL])),
        assignable=assignable_proxies(database, DEFAULT_POOL, _PROXIES_OFFERED),
    )


@router.get("/changes")
def changes(
    database: Database,
    q: Annotated[str, Query(max_length=_LONGEST_SEARCH)] = "",
    domain: Annotated[str, Query(max_length=_LONGEST_SEARCH)] = "",
    before: Annotated[int, Query(ge=0, le=_LARGEST_ID)] = 0,
) -> Response:
    q, domain = storable(q.strip()), storable(domain.strip().lower())
    if domain and not dashboard.has_changes(database, domain):
        q, domain = f"{domain} {q}".strip(), ""  # It may be part of a name.
    rows = dashboard.latest_changes(database, PAGE_SIZE + 1, domain, before=before, words=q.split())
    older = rows[-2].id if len(rows) > PAGE_SIZE else None
    shown = rows[:PAGE_SIZE]
    return render(
        "changes.html", utc_now(), changes=shown, q=q, domain=domain, before=before, older=older
    )


@router.get("/traffic")
def traffic(report: AskedTraffic, since: str = DEFAULT_PERIOD, domain: str = "") -> Response:
    return render(
        "traffic.html",
        report.until,
        report=report,
        by_domain=report.grouped(attrgetter("domain")),
        by_proxy=report.grouped(attrgetter("id", "proxy")),
        most=PAGE_SIZE,
        since=since,
        domain=domain,
    )


@router.get("/dashboard/{name}")
def asset(name: Asset) -> Response:
    return Response(resource("static", name), media_type=_MEDIA_TYPES[name.rpartition(".")[2]])


def _older_configs(own: str | None, workers: Sequence[Worker]) -> list[tuple[str, str]]:
    """Who has each problem, with the first worker standing for the rest."""
    of_workers = {w.config_problem: f"Worker {w.name}" for w in workers[::-1] if w.config_problem}
    found = [(who, problem) for problem, who in of_workers.items()]
    return [("This server", own), *found] if own else found


def _fitting_span(first_at: datetime | None, now: datetime) -> Span:
    age = (now - first_at).total_seconds() if first_at else _SPANS["1h"]
    return "5m" if age <= _SPANS["5m"] else "1h" if age <= _SPANS["1h"] else "1d"
