"""What a crawl does when it has no descriptor or port for a request."""

import logging

from crawler.engine.exceptions import TryAgain
from crawler.engine.flight import Flight
from crawler.engine.run import Run
from crawler.politeness.retry import Decision, Fate
from crawler.transport.shortage import RETRY_AFTER, Shortage, shortage_behind

logger = logging.getLogger(__name__)

_MOST_TRIES = 10
"""Of a request whose replies cannot be read, since each try costs the site one."""


def retry_if_starved(flight: Flight, error: OSError) -> None:
    """A middleware may need a file too, as the first reading of a page does. Raises TryAgain."""
    ticket = flight.decision.ticket if flight.decision else flight.ticket
    may_repeat = flight.transfer is None or (flight.may_repeat and ticket.tries < _MOST_TRIES)
    if may_repeat and not flight.has_failed and shortage_behind(error):
        flight.decision = Decision(Fate.RETRY_FIRST, ticket, RETRY_AFTER)
        raise TryAgain from None


class Shortages:
    """Puts such a request off, with no attempt, and opens fewer at once for a while."""

    def __init__(self, run: Run) -> None:
        self.since: float | None = None
        """When it began. The sender clears it whenever a request gets its connection."""
        self._run = run

    def put_off(self, flight: Flight, shortage: Shortage) -> None:
        run, now = self._run, self._run.frontier.now()
        # Nothing was sent, so its permit costs no delay.
        flight.transfer = None
        run.descriptors.shrink(now)
        run.gates.hold(flight.domain, now + RETRY_AFTER)
        run.crawler.stats.inc_value("treadlight/shortages")
        if self.since is None:
            self.since = now
            run.tallies.warn(logger, "Requests wait and are tried again, as %s", shortage)
        elif now - self.since > run.config.max_wait and not run.job.watching:
            run.fail(shortage)
