"""Traffic and cost for a period."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, Field

from crawler.admin.api.bodies import DomainName
from crawler.admin.api.parameters import CurrentConfig, Database
from crawler.admin.failures import as_mistake_in
from crawler.config.values import parse_since
from crawler.db.sql.columns import utc_now
from crawler.errors import BadInput
from crawler.monitoring.traffic import Figures, TrafficLine, TrafficReport

DEFAULT_PERIOD = "7d"

router = APIRouter(tags=["traffic"])


class Traffic(BaseModel):
    """What was sent in a period and what it cost, at the prices that the proxies have now."""

    since: datetime
    until: datetime
    counted_since: datetime = Field(description="Later than `since` if the record begins later")
    total: Figures
    lines: list[TrafficLine] = Field(description="One for each domain and proxy that was used")
    notes: list[str] = Field(description="What the figures leave out or assume")


def _report(
    engine: Database,
    config: CurrentConfig,
    since: Annotated[
        str, Query(max_length=100, description="An age such as 24h, or an ISO date or time")
    ] = DEFAULT_PERIOD,
    domain: DomainName | None = None,
) -> TrafficReport:
    now = utc_now()
    with as_mistake_in("query", "since"):
        try:
            start = parse_since(since, now)
        except ValueError as error:
            raise BadInput(f"it {error}") from None
        domains = [domain] if domain else []
        return TrafficReport.read(engine, config, since=start, now=now, domains=domains)


AskedTraffic = Annotated[TrafficReport, Depends(_report)]
"""The report that the query's `since` and `domain` ask for."""


@router.get("/traffic")
def read_traffic(report: AskedTraffic) -> Traffic:
    """A month is 30 days. Only responses are measured, so a provider's bill will be higher."""
    return Traffic(
        since=report.since,
        until=report.until,
        counted_since=report.counted_since,
        total=report.total,
        lines=report.lines,
        notes=list(report.notes()),
    )
