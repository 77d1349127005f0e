"""What follows from one attempt: its verdict, blame, retry, effect on the gate, and record.

Pure. The crawl, `Fetcher` and the probe all call `conclude`, and then act on its answer.
"""

from dataclasses import dataclass, replace

from crawler.config.schema import DomainOptions
from crawler.db.write.records import AttemptRecord
from crawler.fetching.pool_registry import Route
from crawler.politeness.blame import Blame, blame_in_pool
from crawler.politeness.gate import Gate
from crawler.politeness.pace import PaceEvent
from crawler.politeness.retry import Decision, RetryRules, decide
from crawler.politeness.ticket import Ticket
from crawler.politeness.verdict import REFUSALS, Judgement, Verdict, judge_failure, judge_response
from crawler.transport.interface import Transfer
from crawler.urls import without_credentials


@dataclass(slots=True, kw_only=True)
class Attempt:
    """One try at a URL: how it was sent, and what came back."""

    url: str
    domain: str
    worker: str
    ticket: Ticket
    options: DomainOptions
    gate: Gate
    """As it was when it gave the permit, at `granted_at`."""
    granted_at: float
    route: Route
    transfer: Transfer
    challenge: str | None
    """Why the reply is one, as `read_reply` found."""
    may_repeat: bool = True


@dataclass(slots=True)
class Conclusion:
    """All that one attempt decides."""

    attempt: Attempt
    blame: Blame
    decision: Decision
    event: PaceEvent | None
    """For `pace.after_attempt`, which gives the new gate. None if the site saw nothing."""
    record: AttemptRecord

    @property
    def judgement(self) -> Judgement:
        return self.blame.judgement


def conclude(attempt: Attempt) -> Conclusion:
    options, is_proxied = attempt.options, attempt.route.proxy is not None
    blame = _blame(attempt, judge(attempt.transfer, attempt.challenge, proxied=is_proxied))
    decision = decide(
        blame.judgement,
        blame.ticket,
        RetryRules(options.max_retries, options.retry_backoff_base, attempt.may_repeat),
        domain_successes=attempt.gate.successes,
        wants_witness=blame.wants_witness,
    )
    event = _event(attempt, blame.judgement)
    return Conclusion(attempt, blame, decision, event, _record(attempt, blame))


def judge(transfer: Transfer, challenge: str | None, *, proxied: bool) -> Judgement:
    if failure := transfer.failure:
        return judge_failure(failure.where, failure.reason)
    assert transfer.reply
    status, headers = transfer.reply.status, transfer.reply.headers
    return judge_response(status, headers, challenge, proxied=proxied, now=transfer.ended_at)


def _blame(attempt: Attempt, judgement: Judgement) -> Blame:
    ticket, route = replace(attempt.ticket, tries=attempt.ticket.tries + 1), attempt.route
    if route.pool is None or route.standing is None:
        if judgement.verdict is Verdict.PROXY_ERROR:
            # The spider's own meta["proxy"]: with no other to turn to, it uses up the retries.
            judgement = replace(judgement, verdict=Verdict.SERVER_ERROR)
        return Blame(judgement, ticket)
    return blame_in_pool(
        judgement,
        ticket,
        route.pool,
        route.standing,
        attempt.transfer.ended_at,
        may_switch=attempt.may_repeat,
        is_sticky=attempt.options.sticky,
    )


def _event(attempt: Attempt, judgement: Judgement) -> PaceEvent | None:
    if not judgement.reached_site:
        return None
    ticket, transfer, standing = attempt.ticket, attempt.transfer, attempt.route.standing
    if judgement.verdict in REFUSALS:
        proxy_failed_before = standing and standing.failures_in_a_row
        is_news = not (ticket.refusals or ticket.refused_before or proxy_failed_before)
    else:
        is_news = not ticket.counted_toward_halt
    others_succeed = ticket.successes_at_first_failure != attempt.gate.successes
    return PaceEvent(
        judgement=judgement,
        granted_at=attempt.granted_at,
        sent_at=transfer.left_at,
        ended_at=transfer.ended_at,
        latency=None if judgement.verdict is Verdict.PROXY_ERROR else transfer.latency,
        is_news=is_news,
        urls_fault=ticket.refusals > 0 and others_succeed,
    )


def _record(attempt: Attempt, blame: Blame) -> AttemptRecord:
    transfer, route = attempt.transfer, attempt.route
    return AttemptRecord(
        url=without_credentials(attempt.url),
        domain=attempt.domain,
        at=transfer.left_at,
        worker=attempt.worker,
        proxy=route.proxy.address if route.proxy else None,
        proxy_id=route.proxy_id,
        try_number=blame.ticket.tries,
        status=blame.judgement.status,
        verdict=blame.judgement.verdict.value,
        error=transfer.skipped or blame.judgement.reason,
        ms=round((transfer.ended_at - transfer.started_at) * 1000),
        bytes=transfer.bytes,
        delay_ms=round(attempt.gate.spacing * 1000),
    )
