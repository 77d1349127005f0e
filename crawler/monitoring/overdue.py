"""Which pages are overdue, for `status`, the dashboard, metrics and the alert alike."""

from collections.abc import Sequence

from crawler.config.schema import Alerts, DomainOptions
from crawler.db.presence import WorkerRun
from crawler.monitoring.cadence import expected_by, live

_WHOLE_CRAWL = "site"


class Overdue:
    """A page is, when its domain has a schedule and it fell due before `cutoff`."""

    def __init__(self, runs: Sequence[WorkerRun], now: float, limits: Alerts) -> None:
        working = live(runs, now)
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

    def applies_to(self, options: DomainOptions) -> bool:
        """Due times that an earlier watch left behind are no schedule."""
        return self._is_watched or options.recrawl is not None


def _last_cron_run(runs: Sequence[WorkerRun], now: float, limits: Alerts) -> WorkerRun | None:
    """The last that has ended, unless the job has stopped coming."""
    own = [run for run in runs if run.crawl == _WHOLE_CRAWL and not run.is_watching]
    if not own or now > expected_by(own, limits):
        return None
    return next((run for run in own if run.has_stopped), None)
