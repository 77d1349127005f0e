"""Judges each attempt once. Pace, retries, pool health, the cache and the log act on that."""

from asyncio import CancelledError
from dataclasses import replace

from scrapy import Request
from scrapy.exceptions import StopDownload
from scrapy.http import Response

from crawler.engine.attempts import record_attempt
from crawler.engine.cohorts import Cohorts
from crawler.engine.exceptions import GivenUp, Skipped, TryAgain
from crawler.engine.flight import Flight, Transfer
from crawler.engine.run import Run
from crawler.extraction.document import is_text_type, looks_binary
from crawler.fetching.content import Content
from crawler.monitoring.challenges import KeptChallenge
from crawler.politeness.blame import Blame, blame_in_pool
from crawler.politeness.challenge import recognise
from crawler.politeness.retry import RETRIES, Decision, Fate, RetryRules, decide
from crawler.politeness.verdict import (
    REFUSALS,
    FailedAt,
    Judgement,
    Verdict,
    judge_failure,
    judge_response,
)
from middlewares.base import RunComponent
from middlewares.throttle import AutoThrottle

_NEVER_DELIVERED = REFUSALS | {Verdict.PROXY_ERROR}


class VerdictMiddleware(RunComponent):
    """Sits next to the network, so that it sees a response before redirects are followed."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        # Not optional: a project that removes the extension must still return its permits.
        self._throttle = run.crawler.get_extension(AutoThrottle) or AutoThrottle(run)
        self._cohorts = Cohorts()

    async def process_response(self, request: Request, response: Response) -> Response:
        flight = Flight.of(request)
        transfer = flight.transfer
        if transfer is None or flight.judgement:
            return response
        if flight.permit.gate.limit == 1:
            judgement, decision = await self._take_in_cohort(flight, transfer, response)
        else:
            # At once: while a refusal waited, the domain's other permits would be used.
            judgement = self._judge(flight, transfer, response)
            decision = self._act(flight, transfer, judgement)
            self._read(flight, transfer, judgement)
        if decision.fate in RETRIES:
            raise TryAgain
        if decision.fate is not Fate.DONE and judgement.verdict in _NEVER_DELIVERED:
            raise GivenUp(decision.reason)
        if transfer.skipped:
            raise Skipped(transfer.skipped)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        flight = Flight.of(request)
        transfer = flight.transfer
        if transfer is None:
            return
        if isinstance(exception, StopDownload) and exception.response:
            judgement = self._judge(flight, transfer, exception.response)
        else:
            unforeseen = (FailedAt.SITE, f"{type(exception).__name__}: {exception}")
            judgement = judge_failure(*transfer.breakdown or unforeseen)
        if self._act(flight, transfer, judgement).fate in RETRIES:
            raise TryAgain

    async def _take_in_cohort(
        self, flight: Flight, transfer: Transfer, response: Response
    ) -> tuple[Judgement, Decision]:
        judgement = None
        try:
            async with self._cohorts.member(len(response.body)) as end_step:
                judgement = self._judge(flight, transfer, response)
                await end_step()
                self._read(flight, transfer, judgement)
                await end_step()
        except CancelledError:
            judgement = judgement or self._judge(flight, transfer, response)  # It may be a refusal.
            raise
        finally:
            # Last, so that the reply's cookies are kept before its permit is used again.
            if judgement:
                decision = self._act(flight, transfer, judgement)
        return judgement, decision

    def _judge(self, flight: Flight, transfer: Transfer, response: Response) -> Judgement:
        headers = flight.headers = {
            name.decode("latin-1").lower(): values[-1].decode("latin-1")
            for name, values in response.headers.items()
            if values
        }
        content_type = headers.get("content-type")
        is_text = is_text_type(content_type) and not looks_binary(response.body)
        is_page = response.status == 200 and flight.rules is not None
        if is_page and not is_text and self.run.wants_text_only(flight.request):
            transfer.skipped = transfer.skipped or "it is not text"
        body = response.body if is_text else b""
        flight.content = Content(body, content_type, flight.options, flight.cached)
        document = flight.content.document
        options = None if flight.ticket.robots_of else flight.options
        challenge = recognise(response.status, headers, response.url, document, options)
        if challenge:
            seen = (response.url, transfer.ended_at, response.status, challenge)
            self.run.challenges.keep(KeptChallenge(flight.domain, *seen, document.html))
        proxied = flight.proxy is not None
        return judge_response(
            response.status, headers, challenge, proxied=proxied, now=transfer.ended_at
        )

    def _read(self, flight: Flight, transfer: Transfer, judgement: Judgement) -> None:
        is_page = judgement.verdict is Verdict.OK and flight.rules and not transfer.skipped
        if self.run.scope and is_page:
            self.run.scope.read(flight)
        else:
            flight.content = None

    def _act(self, flight: Flight, transfer: Transfer, judgement: Judgement) -> Decision:
        blame = _blame(flight, judgement, transfer.ended_at)
        flight.judgement = blame.judgement
        meta = flight.request.meta
        rules = RetryRules(
            meta.get("max_retry_times", flight.options.max_retries),
            flight.options.retry_backoff_base,
            may_repeat=not meta.get("dont_retry"),
        )
        decision = flight.decision = decide(
            blame.judgement,
            blame.ticket,
            rules,
            domain_successes=flight.permit.gate.successes,
            wants_witness=blame.wants_witness,
        )
        self._throttle.observe(flight, transfer, blame.judgement)
        record_attempt(self.run, flight, transfer, blame)
        return decision


def _blame(flight: Flight, judgement: Judgement, now: float) -> Blame:
    ticket = replace(flight.ticket, tries=flight.ticket.tries + 1)
    if flight.pool is None or flight.standing is None:
        if judgement.verdict is Verdict.PROXY_ERROR:
            # The spider's own meta["proxy"]: with no other to turn to, it uses up the retries.
            judgement = replace(judgement, verdict=Verdict.SERVER_ERROR)
        return Blame(judgement, ticket)
    return blame_in_pool(
        *(judgement, ticket, flight.pool, flight.standing, now),
        may_switch=not flight.request.meta.get("dont_retry"),
        is_sticky=flight.options.sticky,
    )
