"""The crawl benches an assignment or brings it back, unless an operator has disabled it."""

from sqlalchemy import Connection, bindparam, update

from crawler.db.models import AssignmentRow, table_of
from crawler.db.sql.columns import storable, utc, utc_now
from crawler.db.write.records import ProxyBenchRecord

_ASSIGNMENTS = table_of(AssignmentRow)
_UPDATE = update(_ASSIGNMENTS).where(
    _ASSIGNMENTS.c.id == bindparam("assignment_id"),
    _ASSIGNMENTS.c.is_active | _ASSIGNMENTS.c.trial_at.is_not(None),
)


def store(connection: Connection, records: list[ProxyBenchRecord]) -> None:
    latest = {record.assignment_id: record for record in records}
    connection.execute(_UPDATE, [_row(latest[key]) for key in sorted(latest)])


def _row(record: ProxyBenchRecord) -> dict[str, object]:
    trial_at = None
    if record.reason is not None:
        # Without a trial time it would pass for an operator's decision, and never come back.
        trial_at = utc_now() if record.trial_at is None else utc(record.trial_at)
    return {
        "assignment_id": record.assignment_id,
        "is_active": record.reason is None,
        "disabled_reason": record.reason and storable(record.reason),
        "trial_at": trial_at,
        "failed_trials": record.failed_trials,
    }
