"""When a worker is expected. Runs come with the most recently seen first."""

from collections.abc import Sequence
from itertools import pairwise

from crawler.config.schema import Alerts
from crawler.db.presence import WORKER_SILENCE, WorkerRun

_DAY = 86400
_CRON_SLACK = 1.1


def live(runs: Sequence[WorkerRun], now: float) -> list[WorkerRun]:
    silence = WORKER_SILENCE.total_seconds()
    return [run for run in runs if not run.has_stopped and now - run.seen_at < silence]


def expected_by(runs: Sequence[WorkerRun], limits: Alerts) -> float:
    """A watch should be back at once, and a cron job at its usual interval."""
    last = runs[0]
    if last.is_watching:
        return last.seen_at + limits.no_worker_after
    starts = sorted(run.started_at for run in runs if run.crawl == last.crawl)
    interval = limits.run_every or _usual_interval(starts)
    return max(starts[-1] + interval * _CRON_SLACK, last.seen_at) + limits.no_worker_after


def _usual_interval(starts: Sequence[float]) -> float:
    if starts[-1] - starts[0] < _DAY:
        return _DAY  # Trial runs by hand say nothing of the schedule.
    return max(later - earlier for earlier, later in pairwise(starts))
