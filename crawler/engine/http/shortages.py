"""What a crawl does when it has no descriptor or port for a request."""

import logging

from crawler.engine.flight import Flight
from crawler.engine.run import Run
from crawler.transport.shortage import RETRY_AFTER, Shortage

logger = logging.getLogger(__name__)


class Shortages:
    """Puts such a request off, with no attempt, and opens fewer at once for a while."""

    def __init__(self, run: Run) -> None:
        self.since: float | None = None
        """When it began. The sender clears it whenever a request gets its connection."""
        self._run = run

    def put_off(self, flight: Flight, shortage: Shortage) -> None:
        run, now = self._run, self._run.frontier.now()
        flight.transfer = None  # Nothing left, so its permit costs no delay.
        run.descriptors.shrink(now)
        run.gates.hold(flight.domain, now + RETRY_AFTER)
        run.crawler.stats.inc_value("treadlight/shortages")
        if self.since is None:
            self.since = now
            run.tallies.warn(logger, "Requests wait and are tried again, as %s", shortage)
        elif now - self.since > run.config.max_wait and not run.job.watching:
            run.fail(shortage)
