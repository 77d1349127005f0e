"""Newest first, and paged by id, so that rows added meanwhile neither repeat nor hide any."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from sqlalchemy import ColumnElement, Engine

from crawler.admin.api.bodies import DomainName
from crawler.admin.api.parameters import Database
from crawler.admin.api.replies import Alert, Attempt, Change, Page
from crawler.db.models import AlertRow
from crawler.db.read.exports import ALERTS, EXPORTS, Export, latest_rows
from crawler.times import in_utc

router = APIRouter(tags=["logs"])


def _in_range(moment: datetime) -> datetime:
    try:
        return in_utc(moment)
    except OverflowError:
        raise ValueError("it is out of range") from None


class Paging(BaseModel):
    """The query parameters that every log takes."""

    model_config = ConfigDict(extra="forbid")

    limit: int = Field(100, ge=1, le=1000)
    before: int | None = Field(None, ge=1, lt=2**63, description="`next_before` of the last page")
    domain: DomainName | None = None


class LogQuery(Paging):
    """A query for attempts or changes."""

    since: Annotated[datetime, AfterValidator(_in_range)] | None = Field(
        None, description="UTC unless stated"
    )


class AlertQuery(Paging):
    """A query for alerts."""

    open: bool | None = Field(None, description="Only open alerts, or only resolved ones")


@router.get("/attempts", response_model=Page[Attempt])
def list_attempts(engine: Database, query: Annotated[LogQuery, Query()]) -> dict[str, object]:
    return _log_page(engine, "attempts", query)


@router.get("/changes", response_model=Page[Change])
def list_changes(engine: Database, query: Annotated[LogQuery, Query()]) -> dict[str, object]:
    return _log_page(engine, "changes", query)


@router.get("/alerts", response_model=Page[Alert])
def list_alerts(engine: Database, query: Annotated[AlertQuery, Query()]) -> dict[str, object]:
    is_open = AlertRow.resolved_at.is_(None)
    conditions = [] if query.open is None else [is_open if query.open else ~is_open]
    return _page(engine, ALERTS, query, *conditions)


def _log_page(engine: Engine, kind: str, query: LogQuery) -> dict[str, object]:
    log = EXPORTS[kind]
    return _page(engine, log, query, *([log.table.c.at >= query.since] if query.since else []))


def _page(
    engine: Engine, log: Export, query: Paging, *conditions: ColumnElement[bool]
) -> dict[str, object]:
    limit, before = query.limit, query.before  # A row beyond the limit shows that more follow.
    rows = latest_rows(
        engine, log, *conditions, limit=limit + 1, before_id=before, domain=query.domain
    )
    next_before = rows[limit - 1]["id"] if len(rows) > limit else None
    return {"items": rows[:limit], "next_before": next_before}
