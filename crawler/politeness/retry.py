"""What becomes of a URL after a verdict."""

from dataclasses import dataclass, replace
from enum import Enum, auto

from crawler.politeness.pace import REFUSALS_TO_HALT
from crawler.politeness.ticket import (
    SHORT_PAUSE,
    CatalogueTicket,
    RobotsTicket,
    SubrequestTicket,
    Ticket,
)
from crawler.politeness.verdict import ANSWERS, REFUSALS, Judgement, Verdict

REFUSALS_TO_GIVE_UP = 3
ROBOTS_TRIES = 5
_PROXY_ERRORS_PER_TURN = 3
_PROXY_ERRORS_TO_GIVE_UP = 30
_DELIVERABLE = (Verdict.SERVER_ERROR, Verdict.RATE_LIMITED)


class Fate(Enum):
    """Whether a request is finished, tried again at the front or back of its queue, or dropped."""

    DONE = auto()
    RETRY_FIRST = auto()
    RETRY_LAST = auto()
    GIVE_UP = auto()
    """For this run; the next one asks again."""
    ABANDON = auto()
    """It failed, and its spider forbids sending it twice."""


RETRIES = frozenset({Fate.RETRY_FIRST, Fate.RETRY_LAST})


class Wish(Enum):
    """What a project's retry settings ask for one reply or failure."""

    RETRY = auto()
    """Even if it is the site's answer. The last one then stands."""
    GIVE_UP = auto()
    """No retry of a server error. A refusal is still asked again after its pause."""
    DELIVER = auto()
    """The spider deals with it, be it a server error or a rate limit."""


@dataclass(frozen=True, slots=True)
class Decision:
    """A request's fate, with the ticket and the wait for its next try."""

    fate: Fate
    ticket: Ticket
    wait: float = 0
    reason: str | None = None
    spare: Ticket | None = None
    """For a copy to queue although the request is done: its 403 may turn out to be a ban."""


@dataclass(frozen=True, slots=True)
class RetryRules:
    """How often a request may be tried again, and how soon."""

    max_retries: int = 3
    backoff_base: float = 1
    may_repeat: bool = True
    wish: Wish | None = None


def decide(
    judgement: Judgement,
    ticket: Ticket,
    rules: RetryRules,
    *,
    domain_successes: int,
    wants_witness: bool = False,
) -> Decision:
    verdict = judgement.verdict
    if verdict in ANSWERS:
        return _after_answer(ticket, rules, wants_witness)
    if rules.wish is Wish.DELIVER and verdict in _DELIVERABLE and not judgement.gateway:
        return Decision(Fate.DONE, ticket)
    if not rules.may_repeat and judgement.reached_site:
        return Decision(Fate.ABANDON, ticket, reason=judgement.reason)
    if judgement.is_routine:
        return Decision(Fate.RETRY_FIRST, ticket)
    if isinstance(ticket, SubrequestTicket) and judgement.reached_site:
        return Decision(Fate.ABANDON, ticket, reason=judgement.reason)  # Its page is retried.
    if ticket.successes_at_first_failure is None:
        ticket = replace(ticket, successes_at_first_failure=domain_successes)
    others_succeed = domain_successes != ticket.successes_at_first_failure
    if verdict is Verdict.PROXY_ERROR:
        return _after_proxy_error(judgement, ticket, others_succeed)
    if isinstance(ticket, RobotsTicket):
        return _after_robots_failure(judgement, ticket, rules)
    if verdict in REFUSALS:
        return _after_refusal(judgement, ticket, others_succeed)
    return _after_server_error(judgement, ticket, rules)


def _after_answer(ticket: Ticket, rules: RetryRules, wants_witness: bool) -> Decision:
    if wants_witness and rules.may_repeat:
        return Decision(Fate.RETRY_FIRST, ticket)
    if rules.wish is Wish.RETRY and rules.may_repeat and ticket.server_errors < rules.max_retries:
        wait = rules.backoff_base * 2**ticket.server_errors
        return Decision(
            Fate.RETRY_FIRST, replace(ticket, server_errors=ticket.server_errors + 1), wait
        )
    return Decision(Fate.DONE, ticket)


def _after_proxy_error(judgement: Judgement, ticket: Ticket, others_succeed: bool) -> Decision:
    ticket = replace(ticket, proxy_errors=ticket.proxy_errors + 1)
    if others_succeed and ticket.proxy_errors >= _PROXY_ERRORS_TO_GIVE_UP:
        return Decision(Fate.GIVE_UP, ticket, reason=f"no proxy can fetch it ({judgement.reason})")
    # Others get a turn now and then, so that one bad URL cannot bench a whole pool.
    yields = ticket.proxy_errors % _PROXY_ERRORS_PER_TURN == 0 and ticket.suspect is None
    return Decision(Fate.RETRY_LAST if yields else Fate.RETRY_FIRST, ticket)


def _after_robots_failure(
    judgement: Judgement, ticket: RobotsTicket, rules: RetryRules
) -> Decision:
    ticket = replace(ticket, server_errors=ticket.server_errors + 1)
    # Another domain's pauses would hold up the shop's pages, and then the end of the crawl.
    is_brief = 0 < (judgement.retry_after or 0) <= SHORT_PAUSE
    is_shut = judgement.verdict in REFUSALS and not is_brief
    if ticket.server_errors >= ROBOTS_TRIES or (
        is_shut and ticket.is_for_other_domain(ticket.domain)
    ):
        return Decision(Fate.GIVE_UP, ticket, reason=judgement.reason)
    wait = rules.backoff_base * 2 ** (ticket.server_errors - 1)
    return Decision(Fate.RETRY_FIRST, ticket, wait, judgement.reason)


def _after_refusal(judgement: Judgement, ticket: Ticket, others_succeed: bool) -> Decision:
    ticket = replace(ticket, refusals=ticket.refusals + 1)
    # A URL that halts its domain all alone is given up too, or the pass could never end.
    most = REFUSALS_TO_GIVE_UP if others_succeed else REFUSALS_TO_HALT
    if isinstance(ticket, CatalogueTicket):
        most = ticket.refusals_to_give_up
    if ticket.refusals >= most:
        reason = f"refused {ticket.refusals} times ({judgement.reason})"
        return Decision(Fate.GIVE_UP, ticket, reason=reason)
    return Decision(Fate.RETRY_LAST, ticket)


def _after_server_error(judgement: Judgement, ticket: Ticket, rules: RetryRules) -> Decision:
    ticket = replace(ticket, server_errors=ticket.server_errors + 1, counted_toward_halt=True)
    if rules.wish is Wish.GIVE_UP and not judgement.gateway:
        return Decision(Fate.GIVE_UP, ticket, reason=judgement.reason)
    if ticket.server_errors > rules.max_retries:
        reason = f"{judgement.reason}, after {rules.max_retries} retries"
        return Decision(Fate.GIVE_UP, ticket, reason=reason)
    wait = max(rules.backoff_base * 2 ** (ticket.server_errors - 1), judgement.retry_after or 0)
    return Decision(Fate.RETRY_FIRST, ticket, wait)
