import logging

from scrapy import Request
from scrapy.exceptions import DownloadCancelledError, StopDownload
from scrapy.http import Response
from scrapy.spidermiddlewares.httperror import HttpError

from crawler.engine.configuration import set_by_user
from crawler.engine.exceptions import GivenUp, Skipped, TryAgain, also
from crawler.engine.flight import Flight, OwnFlight, RobotsFlight, SubrequestFlight
from crawler.engine.retries import Retries
from crawler.engine.run import Run
from crawler.fetching.conclude import Attempt, Conclusion, conclude
from crawler.fetching.content import Content, read_reply
from crawler.fetching.pool_sync import notes_on
from crawler.fetching.proxy_health import count_attempt
from crawler.fetching.robots_steps import after_page
from crawler.monitoring.challenges import KeptChallenge
from crawler.monitoring.request_log import LogLine
from crawler.monitoring.tally import Count
from crawler.politeness.retry import RETRIES, Decision, Fate
from crawler.politeness.verdict import REFUSALS, FailedAt, Verdict
from crawler.transport.interface import Reply, Transfer, TransportFailure
from crawler.transport.receiver import TOO_LARGE
from middlewares.base import RunComponent
from middlewares.reading import reading_of, reply_of
from middlewares.throttle import AutoThrottle

logger = logging.getLogger(__name__)

_NEVER_DELIVERED = REFUSALS | {Verdict.PROXY_ERROR}
_COUNTS = {
    Verdict.OK: Count.FETCHED,
    Verdict.NOT_MODIFIED: Count.UNCHANGED,
    Verdict.GONE: Count.GONE,
    Verdict.FORBIDDEN: Count.FORBIDDEN,
}


class VerdictMiddleware(RunComponent):
    """Concludes each attempt, before any redirect, and acts on that: gate, pool and record."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        # Not optional: a project that removes the extension must still return its permits.
        self._throttle = run.crawler.get_extension(AutoThrottle) or AutoThrottle(run)
        self._retries = Retries(run.crawler, is_users_spider=run.job.is_users_spider)

    def process_response(self, request: Request, response: Response) -> Response:
        flight = Flight.of(request)
        transfer = flight.transfer
        if transfer is None or flight.judgement:
            return response
        conclusion = self._conclude(flight, response, self._content(flight, transfer, response))
        if conclusion.decision.fate in RETRIES:
            raise TryAgain
        judgement = conclusion.judgement
        if flight.has_failed and not self._may_deliver(flight, conclusion, response):
            reason = conclusion.decision.reason
            # A pool's gateway may quote its login.
            if response.status < 300 or (judgement.gateway and flight.route.pool):
                raise GivenUp(reason)
            response.request = response.request or request
            raise also(GivenUp, HttpError(response, reason))
        if judgement.verdict is Verdict.WALL:
            raise Skipped(judgement.reason)
        if transfer.skipped and self._loses_large_body(transfer):
            raise also(Skipped, DownloadCancelledError(transfer.skipped))
        if transfer.skipped:
            raise Skipped(transfer.skipped)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        flight = Flight.of(request)
        transfer = flight.transfer
        if transfer is None:
            return
        content = Content()
        if isinstance(exception, StopDownload) and exception.response:
            reply = transfer.reply = reply_of(exception.response)
            content = read_reply(exception.response.url, reply, flight.options)
        elif not transfer.failure:
            unforeseen = f"{type(exception).__name__}: {exception}"
            transfer.reply, transfer.failure = None, TransportFailure(FailedAt.SITE, unforeseen)
        if self._conclude(flight, exception, content).decision.fate in RETRIES:
            raise TryAgain

    def _may_deliver(self, flight: Flight, conclusion: Conclusion, response: Response) -> bool:
        """Of a reply that is given up: it must not pass for content."""
        judgement = conclusion.judgement
        if judgement.gateway or conclusion.attempt.no_content or conclusion.attempt.unread:
            return False
        if judgement.verdict is Verdict.RATE_LIMITED:
            return self._retries.goes_to_callback(flight, response)
        return judgement.verdict not in _NEVER_DELIVERED

    def _loses_large_body(self, transfer: Transfer) -> bool:
        return (transfer.skipped or "").startswith(TOO_LARGE) and self.run.job.is_users_spider

    def _is_projects_own_limit(self, flight: Flight) -> bool:
        crawler, name = self.run.crawler, "DOWNLOAD_MAXSIZE"
        asked = crawler.settings.getint(name) if set_by_user(crawler.settings, name) else None
        asked = getattr(crawler.spider, name.lower(), asked)
        return bool(
            flight.request.meta.get(name.lower(), asked) == flight.own_options.max_body_size
        )

    def _content(self, flight: Flight, transfer: Transfer, response: Response) -> Content:
        """What a reader has found, unless a middleware has come between."""
        read, flight.read = flight.read, None
        transfer.failure = None
        if read and read[0] is response:
            _, transfer.reply, content = read
            return content
        reply = transfer.reply = reply_of(response)
        try:
            return reading_of(self.run, flight, reply)()
        except Exception:  # A page that cannot be read has been fetched all the same.
            self._conclude(flight, response, read_reply(response.url, reply, flight.options))
            raise

    def _conclude(
        self, flight: Flight, result: Response | Exception, content: Content
    ) -> Conclusion:
        transfer = flight.transfer
        assert transfer
        transfer.skew = self.run.frontier.skew()
        self._take_up(flight, transfer, content)
        attempt = Attempt(
            url=flight.request.url,
            domain=flight.domain,
            worker=self.run.job.worker,
            ticket=flight.ticket,
            options=flight.own_options,
            gate=flight.permit.gate,
            granted_at=flight.permit.granted_at,
            route=flight.route,
            transfer=transfer,
            challenge=content.challenge,
            no_content=content.no_content,
            unread=content.unread,
            may_repeat=flight.may_repeat,
            wish=None if content.unread else self._retries.wish(flight, result),
            is_plain=flight.is_plain,
        )
        conclusion = conclude(attempt)
        flight.judgement, flight.decision = conclusion.judgement, conclusion.decision
        if conclusion.has_worked and flight.is_repeatable_get:
            self.run.good_pages.add(flight.domain, flight.request)
        if rules := after_page(flight.rules, conclusion):
            self.run.gates.share_rules(flight.domain, attempt.url, rules)
        self._throttle.observe(flight, conclusion.event)
        self._record(flight, conclusion)
        if (
            isinstance(flight, RobotsFlight)
            and conclusion.judgement.verdict is not Verdict.REDIRECT
        ):
            self._count_robots(result)
        self._retries.count(flight, conclusion, result)
        self._count(flight, transfer, conclusion)
        return conclusion

    def _take_up(self, flight: Flight, transfer: Transfer, content: Content) -> None:
        if (reply := transfer.reply) is None:
            return
        url = reply.url or flight.request.url
        flight.page = (reply.body, content.page) if content.page else None
        is_unwanted = not content.is_text and self.run.job.wants_text_only(flight.request)
        if is_unwanted and reply.status == 200 and flight.ticket.needs_whole_body:
            transfer.skipped = transfer.skipped or "it is not text"
        if why := content.challenge:
            at, html = transfer.seen_at, content.challenge_html
            self.run.challenges.keep(KeptChallenge(flight.domain, url, at, reply.status, why, html))

    def _record(self, flight: Flight, conclusion: Conclusion) -> None:
        run, record = self.run, conclusion.record
        run.writer.submit([record, *count_attempt(conclusion)])
        if run.frontier.has_company and flight.route.pool:
            notes = notes_on(flight.route, conclusion.blame, run.frontier.now())
            run.frontier.settle(flight.domain, None, None, notes)
        run.log.write(LogLine.of_attempt(record, conclusion.attempt.gap))

    def _count_robots(self, result: Response | Exception) -> None:
        stats = self.run.crawler.stats
        stats.inc_value("robotstxt/request_count")
        if isinstance(result, Response):
            stats.inc_value("robotstxt/response_count")
            stats.inc_value(f"robotstxt/response_status_count/{result.status}")
        else:
            stats.inc_value(f"robotstxt/exception_count/{type(result)}")

    def _count(self, flight: Flight, transfer: Transfer, conclusion: Conclusion) -> None:
        tallies, url, judgement = self.run.tallies, conclusion.record.url, conclusion.judgement
        tallies.count_verdict(flight.domain, judgement.verdict)
        is_no_page = isinstance(flight, OwnFlight | SubrequestFlight)
        if is_no_page or conclusion.decision.fate is not Fate.DONE:
            return
        is_lost = transfer.skipped and self._loses_large_body(transfer)
        if is_lost and not self._is_projects_own_limit(flight):
            flight.decision = Decision(Fate.ABANDON, flight.ticket, reason=transfer.skipped)
        elif transfer.skipped:
            tallies.count(flight.domain, Count.SKIPPED)
            level = logging.ERROR if is_lost else logging.WARNING
            tallies.warn(logger, "Skipped %s: %s", url, transfer.skipped, level=level)
        elif judgement.verdict is Verdict.REDIRECT and not _leads_anywhere(transfer.reply):
            tallies.count(flight.domain, Count.SKIPPED)
            tallies.warn(logger, "Skipped %s: HTTP %s with no Location", url, judgement.status)
        elif count := _COUNTS.get(judgement.verdict):
            tallies.count(flight.domain, count)
            if count in (Count.GONE, Count.FORBIDDEN):
                meaning = ": it is gone" if count is Count.GONE else ""
                tallies.warn(logger, "%s answered %s%s", url, judgement.reason, meaning)


def _leads_anywhere(reply: Reply | None) -> bool:
    return reply is not None and ("location" in reply.headers or "refresh" in reply.headers)
