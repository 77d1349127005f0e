import logging
from dataclasses import replace

from scrapy import Request
from scrapy.exceptions import StopDownload
from scrapy.http import Response

from crawler.engine.exceptions import GivenUp, Skipped, TryAgain
from crawler.engine.flight import Flight, OwnFlight
from crawler.engine.run import Run
from crawler.fetching.conclude import Attempt, Conclusion, conclude
from crawler.fetching.content import Content, read_reply
from crawler.fetching.pool_sync import notes_on
from crawler.fetching.proxy_health import count_attempt
from crawler.fetching.robots_steps import after_page
from crawler.monitoring.challenges import KeptChallenge
from crawler.monitoring.request_log import LogLine
from crawler.monitoring.tally import Count
from crawler.politeness.retry import RETRIES, Fate
from crawler.politeness.verdict import REFUSALS, FailedAt, Verdict
from crawler.transport.interface import Reply, Transfer, TransportFailure
from middlewares.base import RunComponent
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

    def process_response(self, request: Request, response: Response) -> Response:
        flight = Flight.of(request)
        transfer = flight.transfer
        if transfer is None or flight.judgement:
            return response
        transfer.reply, transfer.failure = _reply_of(response), None
        is_page = self.run.job.hooks.is_page(request) and not isinstance(flight, OwnFlight)
        conclusion = self._conclude(flight, transfer, as_page=is_page and not transfer.skipped)
        if conclusion.decision.fate in RETRIES:
            raise TryAgain
        judgement = conclusion.judgement
        is_no_reply = judgement.verdict in _NEVER_DELIVERED or judgement.gateway
        if flight.has_failed and (is_no_reply or conclusion.attempt.no_content):
            raise GivenUp(conclusion.decision.reason)
        if judgement.verdict is Verdict.WALL:
            raise Skipped(judgement.reason)
        if transfer.skipped:
            raise Skipped(transfer.skipped)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        flight = Flight.of(request)
        transfer = flight.transfer
        if transfer is None:
            return
        if isinstance(exception, StopDownload) and exception.response:
            transfer.reply = _reply_of(exception.response)
        elif not transfer.failure:
            unforeseen = f"{type(exception).__name__}: {exception}"
            transfer.reply, transfer.failure = None, TransportFailure(FailedAt.SITE, unforeseen)
        if self._conclude(flight, transfer, as_page=False).decision.fate in RETRIES:
            raise TryAgain

    def _conclude(self, flight: Flight, transfer: Transfer, *, as_page: bool) -> Conclusion:
        try:
            content = self._read(flight, transfer, as_page=as_page)
        except Exception:
            if as_page:  # A page that cannot be read has been fetched all the same.
                self._conclude(flight, transfer, as_page=False)
            raise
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
            may_repeat=flight.may_repeat,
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
        self._count(flight, transfer, conclusion)
        return conclusion

    def _read(self, flight: Flight, transfer: Transfer, *, as_page: bool) -> Content:
        if (reply := transfer.reply) is None:
            return Content()
        url = reply.url or flight.request.url
        if (cached := flight.cached) and flight.earlier_page:
            cached = replace(cached, reading=flight.earlier_page.packed)
        content = read_reply(url, reply, flight.options, cached, as_page=as_page)
        flight.page = (reply.body, content.page) if content.page else None
        is_unwanted = not content.is_text and self.run.job.wants_text_only(flight.request)
        if is_unwanted and reply.status == 200 and flight.ticket.needs_whole_body:
            transfer.skipped = transfer.skipped or "it is not text"
        if why := content.challenge:
            at, html = transfer.ended_at, content.challenge_html
            self.run.challenges.keep(KeptChallenge(flight.domain, url, at, reply.status, why, html))
        return content

    def _record(self, flight: Flight, conclusion: Conclusion) -> None:
        run, record = self.run, conclusion.record
        run.writer.submit([record, *count_attempt(conclusion)])
        if run.frontier.is_shared and flight.route.pool:
            notes = notes_on(flight.route, conclusion.blame, run.frontier.now())
            run.frontier.settle(flight.domain, None, None, notes)
        run.log.write(LogLine.of_attempt(record, flight.permit.gate.last_ended_at))

    def _count(self, flight: Flight, transfer: Transfer, conclusion: Conclusion) -> None:
        tallies, url, judgement = self.run.tallies, conclusion.record.url, conclusion.judgement
        tallies.count_verdict(flight.domain, judgement.verdict)
        if isinstance(flight, OwnFlight) or conclusion.decision.fate is not Fate.DONE:
            return
        if transfer.skipped:
            tallies.count(flight.domain, Count.SKIPPED)
            tallies.warn(logger, "Skipped %s: %s", url, transfer.skipped)
        elif judgement.verdict is Verdict.REDIRECT and not _leads_anywhere(transfer.reply):
            tallies.count(flight.domain, Count.SKIPPED)
            tallies.warn(logger, "Skipped %s: HTTP %s with no Location", url, judgement.status)
        elif count := _COUNTS.get(judgement.verdict):
            tallies.count(flight.domain, count)
            if count in (Count.GONE, Count.FORBIDDEN):
                tallies.warn(logger, "%s answered %s", url, judgement.reason)


def _leads_anywhere(reply: Reply | None) -> bool:
    return reply is not None and ("location" in reply.headers or "refresh" in reply.headers)


def _reply_of(response: Response) -> Reply:
    """Not the transport's own: the handler may be a third party's, or a middleware came between."""
    headers = [(name, value) for name, values in response.headers.items() for value in values]
    return Reply(response.status, headers, response.body, url=response.url)
