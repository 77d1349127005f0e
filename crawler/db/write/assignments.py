"""What a crawl writes to an assignment's row: its counters, and whether it is benched."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from sqlalchemy import Boolean, Connection, Double, bindparam, case, func, update

from crawler.clocks import AHEAD
from crawler.db.models import AssignmentRow, table_of
from crawler.db.pools import default
from crawler.db.sql.columns import UtcDateTime, storable, utc, utc_now
from crawler.db.sql.statements import MAY_BE_USED
from crawler.db.write.records import ProxyBenchRecord, ProxyUseRecord
from proxies.standing import RESPONSE_TIME_WEIGHT

_KEPT = 1 - RESPONSE_TIME_WEIGHT
_Record = TypeVar("_Record", ProxyUseRecord, ProxyBenchRecord)


@dataclass
class _Tally:
    """The sum of some uses. Its fields are the parameters of `_ADD_USES`."""

    used_at: datetime | None = None
    requests: int = 0
    successes: int = 0
    failures: int = 0
    streak_broken: bool = False
    streak: int = 0
    bytes: int = 0
    # The new average is the stored one (else `first_ms`) times `old_share`, plus `added_ms`.
    first_ms: float | None = None
    old_share: float = 1.0
    added_ms: float = 0.0

    def add(self, use: ProxyUseRecord) -> None:
        self.requests += use.requests
        self.bytes += use.bytes
        if use.used_at is not None:
            used_at = utc(use.used_at)
            self.used_at = max(used_at, self.used_at or used_at)
        if use.success:
            self.successes += 1
            self.streak_broken, self.streak = True, 0
            if use.response_ms is not None and math.isfinite(use.response_ms):
                self._add_response_time(use.response_ms)
        elif use.success is not None:
            self.failures += 1
            self.streak += 1

    def _add_response_time(self, ms: float) -> None:
        if self.first_ms is None:
            self.first_ms = ms
        # Cut off at zero, because Postgres raises an error on underflow.
        self.old_share = 0.0 if self.old_share < 1e-18 else self.old_share * _KEPT
        self.added_ms = self.added_ms * _KEPT + ms * RESPONSE_TIME_WEIGHT


_ASSIGNMENTS = table_of(AssignmentRow)
_old = _ASSIGNMENTS.c
_used_at = bindparam("used_at", type_=UtcDateTime())
_misdated_after = bindparam("misdated_after", type_=UtcDateTime())
_average = func.coalesce(_old.avg_response_time_ms, bindparam("first_ms", type_=Double()))
_streak = case((bindparam("streak_broken", type_=Boolean()), 0), else_=_old.consecutive_failures)
_ADD_USES = (
    update(_ASSIGNMENTS)
    .where(_old.id == bindparam("assignment_id"))
    .values(
        request_count=_old.request_count + bindparam("requests"),
        success_count=_old.success_count + bindparam("successes"),
        failure_count=_old.failure_count + bindparam("failures"),
        consecutive_failures=_streak + bindparam("streak"),
        bytes_transferred=_old.bytes_transferred + bindparam("bytes"),
        avg_response_time_ms=_average * bindparam("old_share") + bindparam("added_ms"),
        last_used_at=case(
            (_old.last_used_at.is_(None) | (_old.last_used_at < _used_at), _used_at),
            ((_old.last_used_at > _misdated_after) & (_used_at <= _misdated_after), _used_at),
            else_=_old.last_used_at,
        ),
    )
)


def store_uses(connection: Connection, records: list[ProxyUseRecord]) -> None:
    """One relative UPDATE for each assignment, however often it was used."""
    tallies: dict[int, _Tally] = defaultdict(_Tally)
    for key, record in _with_row_ids(connection, records):
        tallies[key].add(record)
    clock = {"misdated_after": utc(time.time() + AHEAD)}
    rows = [{"assignment_id": key, **vars(tallies[key]), **clock} for key in sorted(tallies)]
    if rows:
        connection.execute(_ADD_USES, rows)


def _with_row_ids(connection: Connection, records: list[_Record]) -> Iterator[tuple[int, _Record]]:
    keys = [record.assignment_id for record in records]
    copies = default.copies(connection, {key for key in keys if isinstance(key, tuple)})
    for key, record in zip(keys, records, strict=True):
        if (row_id := key if isinstance(key, int) else copies.get(key)) is not None:
            yield row_id, record


_BENCH = update(_ASSIGNMENTS).where(_old.id == bindparam("assignment_id"), MAY_BE_USED)


def store_benches(connection: Connection, records: list[ProxyBenchRecord]) -> None:
    """Benches assignments or brings them back, unless an operator has disabled them."""
    if latest := dict(_with_row_ids(connection, records)):
        connection.execute(_BENCH, [_bench_row(key, latest[key]) for key in sorted(latest)])


def _bench_row(row_id: int, record: ProxyBenchRecord) -> dict[str, object]:
    trial_at = None
    if record.reason is not None:
        # Without a trial time it would pass for an operator's decision, and never come back.
        trial_at = utc_now() if record.trial_at is None else utc(record.trial_at)
    return {
        "assignment_id": row_id,
        "is_active": record.reason is None,
        "disabled_reason": record.reason and storable(record.reason),
        "trial_at": trial_at,
        "failed_trials": record.failed_trials,
    }
