"""Tells a ban from pages that are merely forbidden: by asking again for a page that has worked."""

from dataclasses import replace
from enum import Enum, auto

from crawler.politeness.gate import Gate
from crawler.politeness.ticket import BanCheckTicket, RobotsTicket, SubrequestTicket, Ticket
from crawler.politeness.verdict import ANSWERS, REFUSALS, Judgement, Verdict

FORBIDDEN_TO_CHECK = 3
_MOST_DOUBLINGS = 3
_LET_IN = (Verdict.OK, Verdict.NOT_MODIFIED, Verdict.GONE, Verdict.WALL)


class Sign(Enum):
    """What an attempt says about a ban."""

    FORBIDDEN = auto()
    LET_IN = auto()
    CHECK_PASSED = auto()
    CHECK_FAILED = auto()


def may_be_a_ban(judgement: Judgement) -> bool:
    """A 403; through a proxy also a 401 or 402, which may be a gateway's that has no signature."""
    return judgement.verdict is Verdict.FORBIDDEN and (
        judgement.status == 403 or judgement.doubtful
    )


def judge_check(judgement: Judgement, ticket: Ticket, gate: Gate, retries: int) -> Judgement:
    """It is a ban if the check is forbidden, or is still failing when its retries are used up."""
    is_last_try = ticket.server_errors >= retries or gate.refusals_in_a_row > 0
    has_failed = judgement.verdict is Verdict.SERVER_ERROR and not judgement.is_routine
    if not (may_be_a_ban(judgement) or (has_failed and is_last_try)):
        return judgement
    reason = f"page after page is forbidden, and the check failed too ({judgement.reason})"
    return replace(judgement, verdict=Verdict.BANNED, reason=reason, retry_after=None)


def sign_of(judgement: Judgement, ticket: Ticket, *, wants_witness: bool) -> Sign | None:
    verdict = judgement.verdict
    # A redirect says nothing: the one from http to https comes before any ban.
    is_no_page = isinstance(ticket, RobotsTicket | SubrequestTicket)
    if wants_witness or verdict is Verdict.REDIRECT or is_no_page:
        return None
    if isinstance(ticket, BanCheckTicket):
        if verdict in REFUSALS:
            return Sign.CHECK_FAILED
        return Sign.CHECK_PASSED if verdict in ANSWERS else None
    if may_be_a_ban(judgement):
        return Sign.FORBIDDEN
    return Sign.LET_IN if verdict in _LET_IN else None


def record(gate: Gate, sign: Sign | None, good_url: str | None, now: float) -> None:
    """Counts an attempt's sign on `gate`, which must be the caller's own copy."""
    if sign is Sign.FORBIDDEN:
        gate.forbidden_in_a_row += 1
    elif sign is Sign.CHECK_FAILED:
        gate.banned_at = now
    elif sign is Sign.CHECK_PASSED:
        gate.forbidden_in_a_row = 0
        gate.ban_checks_passed += 1
    elif sign is Sign.LET_IN:
        gate.forbidden_in_a_row = gate.ban_checks_passed = 0
    if good_url and good_url != gate.last_good_url:
        gate.earlier_good_url, gate.last_good_url = gate.last_good_url, good_url


def waived(gate: Gate) -> Gate:
    """A check that could not be made counts as passed."""
    record(gate := replace(gate), Sign.CHECK_PASSED, None, 0)
    return gate


def is_check_due(gate: Gate) -> bool:
    """Less often after each that passed, so that a members' area costs few extra requests."""
    doublings = min(gate.ban_checks_passed, _MOST_DOUBLINGS)
    return gate.forbidden_in_a_row >= FORBIDDEN_TO_CHECK << doublings


def is_needless_spare(ticket: Ticket, gate: Gate) -> bool:
    """Whether it is the spare copy of a forbidden request, and no ban has been found since."""
    forbidden_at = ticket.forbidden_at
    return forbidden_at is not None and gate.banned_at <= forbidden_at and not is_check_due(gate)


def has_ended(gate: Gate, since: float) -> bool:
    """Whether a ban was found after `since`, and it or its halt is over."""
    return gate.banned_at > since and not is_check_due(gate)
