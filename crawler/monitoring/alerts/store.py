"""Opens and closes alerts, so that each event belongs to exactly one of the workers checking."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, Engine, insert, select, update

from crawler.config.schema import AlertKind
from crawler.db.models import AlertRow
from crawler.db.sql.columns import storable, utc
from crawler.db.sql.statements import IS_OPEN_ALERT
from crawler.db.sql.transactions import reading
from crawler.monitoring.alerts.queries import PRICE_CHANGES_WITHIN
from crawler.monitoring.alerts.rules import Finding, Key, Snapshot


class AlertEvent(NamedTuple):
    """A message that an alert has fired or been resolved."""

    level: str
    """As Apprise names them: warning, success or info."""
    title: str
    body: str


class OpenAlert(NamedTuple):
    """An alert that has fired and is not yet resolved."""

    kind: str
    subject: str
    domain: str | None
    message: str
    fired_at: datetime


def open_alerts(engine: Engine) -> list[OpenAlert]:
    query = select(*(getattr(AlertRow, name) for name in OpenAlert._fields)).order_by(AlertRow.id)
    with reading(engine) as connection:
        rows = connection.execute(query.where(IS_OPEN_ALERT))
        return [OpenAlert(*row) for row in rows]


def unannounced(connection: Connection, found: Sequence[Finding], as_of: float) -> list[Finding]:
    """The findings to fire: not those open, or resolved on newer facts than those of `as_of`."""
    if not (firing := [finding for finding in found if finding.message]):
        return []
    is_recent_price = (AlertRow.kind == AlertKind.PRICE_CHANGE) & (
        AlertRow.fired_at > utc(as_of - 2 * PRICE_CHANGES_WITHIN)
    )
    query = select(AlertRow.kind, AlertRow.subject).where(
        IS_OPEN_ALERT | (AlertRow.resolved_at >= utc(as_of)) | is_recent_price
    )
    announced = {tuple(row) for row in connection.execute(query)}
    return [finding for finding in firing if finding.key not in announced]


def fire(
    connection: Connection, found: Sequence[Finding], now: float, config_digest: str | None
) -> list[AlertEvent]:
    events = []
    for key, domain, message, extent in found:
        is_news = key.kind is AlertKind.PRICE_CHANGE  # It is over as soon as it has happened.
        body = storable(message or "")
        row = {"kind": key.kind, "subject": key.subject, "domain": domain, "message": body}
        state = {"resolved_at": utc(now)} if is_news else {"open_key": _open_key(key)}
        firing = {"fired_at": utc(now), "extent": extent, "config_digest": config_digest}
        connection.execute(insert(AlertRow), row | state | firing)
        level, title = ("info", "Price change") if is_news else ("warning", f"Alert {key.kind}")
        events.append(AlertEvent(level, title, body))
    return events


def outdated(connection: Connection, found: Sequence[Finding]) -> list[tuple[Finding, int]]:
    """Open alerts whose extent has changed enough, each with the one that it has now."""
    query = select(AlertRow.open_key, AlertRow.extent).where(IS_OPEN_ALERT)
    told = {row.open_key: row.extent for row in connection.execute(query)}
    pairs = ((each, told.get(_open_key(each.key))) for each in found if each.message)
    return [(finding, extent) for finding, extent in pairs if extent and finding.outdates(extent)]


def revise(connection: Connection, changed: Iterable[tuple[Finding, int]]) -> list[AlertEvent]:
    """Only growth is announced, by the one worker that still finds the old extent."""
    events = []
    for (key, _, message, extent), told in changed:
        body = storable(message or "")
        same = update(AlertRow).filter_by(open_key=_open_key(key), extent=told)
        is_mine = connection.execute(same.values(message=body, extent=extent)).rowcount
        if is_mine and (extent or 0) > told:
            events.append(AlertEvent("warning", f"Alert {key.kind}", body))
    return events


def resolve(
    connection: Connection, keys: Iterable[Key], snapshot: Snapshot, now: float
) -> list[AlertEvent]:
    events = []
    for key in keys:
        # By its time too: it may have been resolved, and fired again, since the snapshot.
        same = update(AlertRow).filter_by(open_key=_open_key(key), fired_at=utc(snapshot.open[key]))
        closing = same.values(open_key=None, resolved_at=utc(now)).returning(AlertRow.message)
        if message := connection.scalar(closing):
            events.append(AlertEvent("success", f"Resolved {key.kind}", f"No longer so: {message}"))
    return events


def _open_key(key: Key) -> str:
    return f"{key.kind}:{key.subject}"
