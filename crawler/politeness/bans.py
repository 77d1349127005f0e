"""Tells a ban from pages that are merely forbidden: by asking again for a page that has worked."""

from dataclasses import replace
from enum import Enum, auto

from crawler.politeness.gate import Gate
from crawler.politeness.ticket import BanCheckTicket, RobotsTicket, Ticket
from crawler.politeness.verdict import REFUSALS, Judgement, Verdict

FORBIDDEN_TO_CHECK = 3
_MOST_DOUBLINGS = 3
_LET_IN = (Verdict.OK, Verdict.NOT_MODIFIED, Verdict.GONE)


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


def as_ban(judgement: Judgement) -> Judgement:
    reason = f"{judgement.reason} for page after page, and for one that should work"
    return replace(judgement, verdict=Verdict.BANNED, reason=reason)


def sign_of(judgement: Judgement, ticket: Ticket, *, wants_witness: bool) -> Sign | None:
    verdict = judgement.verdict
    if wants_witness or verdict is Verdict.PROXY_ERROR or isinstance(ticket, RobotsTicket):
        return None
    if isinstance(ticket, BanCheckTicket):
        return Sign.CHECK_FAILED if verdict in REFUSALS else Sign.CHECK_PASSED
    # A redirect says nothing: the one from http to https comes before any ban.
    return (
        Sign.FORBIDDEN if may_be_a_ban(judgement) else Sign.LET_IN if verdict in _LET_IN else None
    )


def note(gate: Gate, sign: Sign | None, good_url: str | None, now: float) -> None:
    """Changes `gate`, which must be the caller's own copy."""
    if sign is Sign.FORBIDDEN:
        gate.forbidden_in_a_row += 1
    elif sign is Sign.CHECK_FAILED:
        gate.banned_at = now
    elif sign is Sign.CHECK_PASSED:
        gate.forbidden_in_a_row = 0
        gate.ban_checks_passed += 1
    elif sign is Sign.LET_IN:
        gate.forbidden_in_a_row = gate.ban_checks_passed = 0
    if good_url:
        gate.first_good_url, gate.last_good_url = gate.first_good_url or good_url, good_url


def is_check_due(gate: Gate) -> bool:
    """Less often after each that passed, so that a members' area costs few extra requests."""
    doublings = min(gate.ban_checks_passed, _MOST_DOUBLINGS)
    return gate.forbidden_in_a_row >= FORBIDDEN_TO_CHECK << doublings


def pages_to_check(gate: Gate) -> list[str]:
    """The best first. They take turns, since one page may have been closed since it worked."""
    pages = [url for url in (gate.last_good_url, gate.first_good_url) if url]
    return pages[::-1] if gate.refusals_in_a_row % 2 else pages
