"""What it means for the pass when somebody asks for the spider to be closed."""

import logging

from scrapy.crawler import Crawler

from crawler.engine.dispatch.dispatcher import Dispatcher
from crawler.engine.enqueue.intake import Intake
from crawler.engine.run import Run
from crawler.engine.scrapy_private import internals

logger = logging.getLogger(__name__)

_INTERRUPTIONS = {
    "shutdown",
    "closespider_timeout",
    "closespider_timeout_no_item",
    "closespider_errorcount",
    "memusage_exceeded",
    "start_error",
}


class PassEnding:
    """Tells the end of a pass from an interruption. Under `watch`, only the second closes."""

    def __init__(self, crawler: Crawler, intake: Intake, dispatcher: Dispatcher) -> None:
        self._crawler, self._run = crawler, Run.of(crawler)
        self._intake, self._dispatcher = intake, dispatcher
        job, settings = self._run.job, crawler.settings
        is_persistent = settings["JOBDIR"] or settings.getbool("SCHEDULER_PERSIST")
        self._always_resumes = bool(not job.is_users_spider or (is_persistent and not job.watching))
        self._is_cut_short = False
        intake.on_resume = self._warn_of_resuming

    def close_reason(self, asked: str) -> str | None:
        """The reason to close with, or None to stay open."""
        run, dispatcher = self._run, self._dispatcher
        if asked in _INTERRUPTIONS or run.error:
            return asked
        if self._crawler.engine.spider_is_idle():
            asked = (asked == "finished" and dispatcher.why_work_is_left) or asked
            if not dispatcher.why_work_is_left:
                self._intake.queueing.held.clear()  # Those that were given up.
        elif self._always_resumes:
            return asked
        elif not self._is_cut_short:
            self._is_cut_short = self._intake.is_closed = True
            dispatcher.hand_back_ready()
            self.drop_the_rest()
        if not run.job.watches_by_passes:
            return asked
        if not dispatcher.is_between_passes:
            logger.info("The pass has ended (%s)", asked)
        dispatcher.end_pass()
        return None

    def drop_the_rest(self) -> None:
        """If the spider has cut its pass short. Requests that were out may have come back since."""
        if self._is_cut_short:
            self._run.frontier.drop_passes()
            self._intake.queueing.clear()

    def begin_pass(self) -> None:
        self._is_cut_short = self._intake.is_closed = False
        self._intake.queueing.clear()
        for flight in (*self._dispatcher.ready, *self._dispatcher.committer.flights.values()):
            flight.is_outdated = True
        internals.reset_close_counts(self._crawler)

    def _warn_of_resuming(self, domain: str) -> None:
        has_feed = bool(self._crawler.settings.getdict("FEEDS"))
        logger.warning(
            "Resuming the unfinished pass on %s: its start requests are not sent, and the spider "
            "has forgotten its attributes. %s`-a fresh=1` starts over",
            domain,
            "A feed gets only the rest; `treadlight export items` has all. " if has_feed else "",
        )
