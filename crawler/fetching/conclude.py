"""What follows from one attempt: its verdict, blame, retry, effect on the gate, and record.

Pure. The crawl, `Fetcher` and the probe all call `conclude`, and then act on its answer.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from crawler.config.schema import DomainOptions
from crawler.db.write.records import AttemptRecord
from crawler.fetching.pool_registry import Route
from crawler.politeness import bans, gateways
from crawler.politeness.blame import Blame, blame_in_pool
from crawler.politeness.gate import Gate
from crawler.politeness.pace import PaceEvent
from crawler.politeness.retry import Decision, Fate, RetryRules, Wish, decide
from crawler.politeness.ticket import BanCheckTicket, SubrequestTicket, Ticket
from crawler.politeness.verdict import (
    REFUSALS,
    SUCCESSES,
    Judgement,
    NoContent,
    Verdict,
    judge_failure,
    judge_gateway,
    judge_response,
)
from crawler.transport.interface import Transfer
from crawler.urls import without_credentials

_ROUTINE_TRIES = 10
_FREE_READINGS = 2
"""A lost reader is our own trouble, unless the same page loses one again and again."""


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
    no_content: NoContent | None = None
    unread: str | None = None
    """Why its body could not be read."""
    may_repeat: bool = True
    wish: Wish | None = None
    is_plain: bool = False
    """A GET of the URL alone would be the same request."""

    @property
    def gap(self) -> float:
        """Seconds since the domain's last request ended."""
        ended_at = self.gate.last_ended_at
        return max(0, self.transfer.left_at - ended_at) if ended_at else 0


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

    @property
    def has_worked(self) -> bool:
        return _has_worked(self.attempt, self.judgement)


def conclude(attempt: Attempt) -> Conclusion:
    options, proxy = attempt.options, attempt.route.proxy
    secrets = (proxy.password or "", proxy.username or "") if proxy else ()
    judgement = judge(attempt.transfer, attempt.challenge, _via(attempt), secrets)
    if (found := attempt.no_content) and judgement.verdict in SUCCESSES:
        judgement = replace(judgement, verdict=found.verdict, reason=found.reason)
    if attempt.unread and not judgement.gateway:  # It may have been a challenge.
        is_routine = attempt.ticket.uncounted_tries < _FREE_READINGS
        judgement = Judgement(
            Verdict.SERVER_ERROR, attempt.unread, judgement.status, is_routine=is_routine
        )
    blame = _blame(attempt, judgement)
    if isinstance(attempt.ticket, BanCheckTicket) and not blame.wants_witness:
        checked = bans.judge_check(blame.judgement, blame.ticket, attempt.gate, options.max_retries)
        blame = replace(blame, judgement=checked)
    decision = decide(
        blame.judgement,
        blame.ticket,
        RetryRules(
            options.max_retries, options.retry_backoff_base, attempt.may_repeat, attempt.wish
        ),
        domain_successes=attempt.gate.successes,
        wants_witness=blame.wants_witness,
    )
    event = _event(attempt, blame)
    is_forbidden = event and event.ban_sign is bans.Sign.FORBIDDEN
    if is_forbidden and attempt.may_repeat and decision.fate is Fate.DONE:
        spare = Ticket(hops=attempt.ticket.hops, forbidden_at=attempt.transfer.left_at)
        decision = replace(decision, spare=spare)
    return Conclusion(attempt, blame, decision, event, _record(attempt, blame))


def judge(
    transfer: Transfer, challenge: str | None, via: gateways.Via, secrets: Sequence[str] = ()
) -> Judgement:
    """First who spoke, and then what kind of reply it is."""
    reply, now = transfer.reply, transfer.seen_at
    if failure := transfer.failure:
        if failure.tunnel_reply is None:
            return judge_failure(failure.where, failure.reason)
        reply, via = failure.tunnel_reply, gateways.Via.CONNECT
    assert reply
    if own := gateways.recognise(reply.status, reply.headers, reply.body, via, secrets):
        judgement = judge_gateway(own, reply.headers, now)
        return replace(judgement, status=None) if failure else judgement
    is_proxied = via is not gateways.Via.DIRECT
    return judge_response(reply.status, reply.headers, challenge, proxied=is_proxied, now=now)


def _via(attempt: Attempt) -> gateways.Via:
    options = attempt.options
    if (proxy := attempt.route.proxy) is None:
        return gateways.Via.DIRECT
    if proxy.is_socks:
        return gateways.Via.TUNNEL
    is_sealed = attempt.url[:6].lower() == "https:" and options.verify_certificates
    return gateways.Via.TUNNEL if is_sealed and not options.ca_file else gateways.Via.OPEN


def _blame(attempt: Attempt, judgement: Judgement) -> Blame:
    ticket, route = replace(attempt.ticket, tries=attempt.ticket.tries + 1), attempt.route
    if judgement.is_routine:
        return Blame(replace(judgement, is_routine=ticket.tries <= _ROUTINE_TRIES), ticket)
    # A dead host that pages name must not bench their shop's proxies.
    if route.pool is None or route.standing is None or ticket.is_for_other_domain(attempt.domain):
        if judgement.verdict is Verdict.PROXY_ERROR:
            # The spider's or the environment's: with no other to turn to, it uses up the retries.
            judgement = replace(judgement, verdict=Verdict.SERVER_ERROR)
        return Blame(judgement, ticket)
    # Once a ban is known, the next proxy's turn comes after the pause.
    is_banned = isinstance(ticket, BanCheckTicket) and attempt.gate.refusals_in_a_row > 0
    return blame_in_pool(
        judgement,
        ticket,
        route.pool,
        route.standing,
        attempt.transfer.ended_at,
        may_switch=attempt.may_repeat and not (is_banned or isinstance(ticket, SubrequestTicket)),
        is_sticky=attempt.options.sticky and not attempt.transfer.has_left_exit,
    )


def _event(attempt: Attempt, blame: Blame) -> PaceEvent | None:
    judgement = blame.judgement
    if not judgement.reached_site:
        return None
    ticket, transfer, standing = attempt.ticket, attempt.transfer, attempt.route.standing
    if judgement.verdict in REFUSALS:
        proxy_failed_before = standing and standing.failures_in_a_row
        is_news = not (ticket.refusals or ticket.refused_before or proxy_failed_before)
    else:
        is_news = not ticket.counted_toward_halt
    others_succeed = ticket.successes_at_first_failure != attempt.gate.successes
    sign = bans.sign_of(judgement, ticket, wants_witness=blame.wants_witness)
    return PaceEvent(
        judgement=judgement,
        granted_at=attempt.granted_at,
        sent_at=transfer.left_by or transfer.left_at,
        ended_at=transfer.ended_at,
        latency=None if judgement.verdict is Verdict.PROXY_ERROR else transfer.latency,
        is_news=is_news,
        urls_fault=ticket.refusals > 0 and others_succeed,
        ban_sign=sign,
        good_url=attempt.url if attempt.is_plain and _has_worked(attempt, judgement) else None,
    )


def _has_worked(attempt: Attempt, judgement: Judgement) -> bool:
    """As a page that could serve to check for a ban. Bans often spare robots.txt."""
    is_page = attempt.ticket.needs_whole_body or isinstance(attempt.ticket, BanCheckTicket)
    is_page = is_page and not (attempt.ticket.page_host or attempt.url.endswith("/robots.txt"))
    return is_page and judgement.verdict in (Verdict.OK, Verdict.NOT_MODIFIED)


def _record(attempt: Attempt, blame: Blame) -> AttemptRecord:
    transfer, route = attempt.transfer, attempt.route
    return AttemptRecord(
        url=without_credentials(attempt.url),
        domain=attempt.domain,
        at=transfer.left_at - transfer.skew,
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
