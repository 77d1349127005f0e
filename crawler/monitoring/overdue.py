"""Which pages are overdue, for `status`, the dashboard, metrics and the alert alike."""

from collections.abc import Sequence
from itertools import pairwise

from crawler.config.schema import Alerts, DomainOptions
from crawler.db.control.workers import WORKER_SILENCE, WorkerRun
from crawler.db.read.overview import StateReport
from crawler.db.sql.statements import AnyRow
from crawler.politeness.reasons import Cause
from crawler.times import is_open

_WHOLE_CRAWL = "site"
_DAY = 86400
_CRON_SLACK = 1.1


def live(runs: Sequence[WorkerRun], now: float) -> list[WorkerRun]:
    silence = WORKER_SILENCE.total_seconds()
    return [run for run in runs if not run.has_stopped and now - run.seen_at < silence]


def expected_by(runs: Sequence[WorkerRun], limits: Alerts) -> float:
    """When the next run is late: a watch should be back at once, a cron job at its interval."""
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


class Overdue:
    """The rule for overdue pages: those due before `cutoff`, on a domain with a schedule."""

    def __init__(self, runs: Sequence[WorkerRun], now: float, limits: Alerts) -> None:
        self._now, working = now, live(runs, now)
        self._is_watched = any(run.is_watching for run in (*runs[:1], *working))
        cron_run = None if self._is_watched else _last_cron_run(runs, now, limits)
        # Between the runs of a cron job, pages are meant to wait.
        self.measured_at = cron_run.started_at if cron_run else now
        self.cutoff = self.measured_at - limits.overdue_after
        self.crawl_had_its_chance = (
            any(run.is_watching and run.started_at < self.cutoff for run in working)
            if working
            else cron_run is not None
        )

    def applies_to(self, options: DomainOptions, report: StateReport | AnyRow | None) -> bool:
        """Not without a schedule, whatever due times an earlier watch left; nor while closed.

        Only a worker's report tells of robots.txt's Visit-time.
        """
        opens_at = report.closed_until if report and report.cause == Cause.HOURS else None
        if opens_at and opens_at.timestamp() > self.cutoff:
            return False
        was_open = all(is_open(options.hours, at) for at in (self.cutoff, self._now))
        return was_open and (self._is_watched or options.recrawl is not None)


def _last_cron_run(runs: Sequence[WorkerRun], now: float, limits: Alerts) -> WorkerRun | None:
    """The last that has ended, unless the job has stopped coming."""
    own = [run for run in runs if run.crawl == _WHOLE_CRAWL and not run.is_watching]
    if not own or now > expected_by(own, limits):
        return None
    return next((run for run in own if run.has_stopped), None)
