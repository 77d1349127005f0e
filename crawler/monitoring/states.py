"""What a domain is doing and why, from what its workers last reported."""

from collections.abc import Collection, Sequence
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from crawler.db.read.overview import StateReport
from crawler.monitoring.words import duration, plural
from crawler.politeness.reasons import OPERATORS_PAUSE, Cause


class State(StrEnum):
    """What a domain is doing. Trouble comes first."""

    HALTED = "halted"
    STOPPED = "stopped"
    """Requests are queued, and no worker of their crawl is live."""
    FAILING = "failing"
    """All pages of a pass were forbidden or failed, and none has been fetched since."""
    OVERDUE = "overdue"
    WAITING = "waiting"
    """The site asked for a pause, or no proxy may be used yet."""
    PAUSED = "paused"
    """By an operator."""
    CRAWLING = "crawling"
    FRESH = "fresh"
    NEVER_CRAWLED = "never crawled"


class Condition(NamedTuple):
    """A domain's state, why it is in it, and until when."""

    state: State
    reason: str
    until: datetime | None = None


NOT_REACHED = Condition(State.NEVER_CRAWLED, "no crawl has reached it yet")


def condition(
    reports: Sequence[StateReport],
    live_crawls: Collection[str],
    now: datetime,
    *,
    is_paused: bool,
    is_overdue: bool,
    is_configured: bool,
) -> Condition:
    if is_paused:
        return Condition(State.PAUSED, str(OPERATORS_PAUSE))
    if not reports:
        return NOT_REACHED
    # The gate is the domain's, so an old report of another crawl says nothing about it.
    if closed := _closed(next((r for r in reports if r.crawl in live_crawls), reports[0]), now):
        return closed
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
    reason, until = report.reason or "backing off", report.closed_until
    if report.cause == Cause.OPERATOR:  # Resumed since it was reported.
        return None
    if until is None:
        return Condition(State.HALTED, reason) if report.is_halted else None
    if until <= now:
        return None
    state = State.HALTED if report.is_halted else State.WAITING
    left = duration(max(1, round((until - now).total_seconds())))
    return Condition(state, f"{reason}; next try in {left}", until)
