"""Whether an attempt counts for or against its proxy. In doubt, another proxy is the witness."""

import math
from dataclasses import dataclass, replace

from crawler.politeness.gateways import Trouble
from crawler.politeness.ticket import Ticket
from crawler.politeness.verdict import ANSWERS, SUCCESSES, Judgement, Verdict
from proxies.pool import Pool
from proxies.standing import Standing

_REMEMBERED_PROXIES = 10
_HANG_UPS_TO_BLAME_THE_URL = 3
_FEWEST_EXITS = 3
_UNLIKELY = 1 / 10_000


@dataclass(frozen=True, slots=True)
class Blame:
    """What an attempt says of its proxy, with the verdict and ticket as that leaves them."""

    judgement: Judgement
    ticket: Ticket
    success: bool | None = None
    """For this attempt's proxy; None when the attempt says nothing of it, or nothing yet."""
    convicted: int | None = None
    acquitted: int | None = None
    wants_witness: bool = False
    """Ask another proxy at once, at no cost to the URL's retries."""


def blame_in_pool(
    judgement: Judgement,
    ticket: Ticket,
    pool: Pool,
    standing: Standing,
    now: float,
    *,
    may_switch: bool = True,
    is_sticky: bool = False,
) -> Blame:
    """`may_switch`: the request may be sent again, through another of the pool's proxies.

    Each try through a rotating gateway counts as another proxy. Its exits are of unknown
    worth, so a doubtful answer gets several as witnesses.
    """
    proxy_id = standing.proxy.id
    if is_sticky and standing.last_success_at:
        may_switch = False  # Its session would only bring the request back to it.
    is_rotating = standing.proxy.is_rotating and may_switch
    has_witness = is_rotating or (
        judgement.verdict is not Verdict.OK and may_switch and pool.has_other_than(proxy_id, now)
    )
    exits_tried = ticket.failed_proxies.count(proxy_id) + 1
    has_exits_left = is_rotating and exits_tried < exits_to_believe(standing)
    if has_exits_left and judgement.doubtful and judgement.verdict == ticket.suspected_of:
        if judgement.verdict is Verdict.SERVER_ERROR:
            judgement = replace(judgement, verdict=Verdict.PROXY_ERROR)
        again = replace(_with_failure(ticket, proxy_id), suspect=proxy_id)
        return Blame(judgement, again, acquitted=ticket.suspect, wants_witness=True)
    return assign_blame(
        judgement,
        ticket,
        proxy_id,
        has_witness=has_witness,
        has_worked=standing.successes > 0,
        is_rotating=is_rotating,
    )


def exits_to_believe(gateway: Standing) -> int:
    """So many that all of them being bad is unlikely, going by the gateway's record."""
    bad_share = (gateway.failures + 1) / (gateway.failures + gateway.successes + 4)
    needed = math.ceil(math.log(_UNLIKELY, bad_share))
    return min(max(needed, _FEWEST_EXITS), _REMEMBERED_PROXIES)


def assign_blame(
    judgement: Judgement,
    ticket: Ticket,
    proxy_id: int,
    *,
    has_witness: bool,
    has_worked: bool = False,
    is_rotating: bool = False,
) -> Blame:
    if judgement.is_busy_gateway:
        return _when_busy(judgement, ticket, proxy_id)
    is_first_try = is_rotating or proxy_id not in ticket.failed_proxies
    may_be_sites = judgement.reached_site and judgement.gateway in (None, Trouble.REFUSED)
    if judgement.verdict is Verdict.PROXY_ERROR and may_be_sites and has_worked:
        # A proxy hangs up when the site does. One such URL must not bench a working pool.
        failures = len(ticket.failed_proxies)
        if not is_first_try or failures >= _HANG_UPS_TO_BLAME_THE_URL:
            judgement = replace(judgement, verdict=Verdict.SERVER_ERROR)
    verdict = judgement.verdict
    if verdict not in SUCCESSES:
        ticket = _with_failure(ticket, proxy_id)
    if verdict in (Verdict.PROXY_ERROR, Verdict.CHALLENGE):
        return Blame(judgement, ticket, success=False)

    convicted = None
    if (suspect := ticket.suspect) is not None:
        closed = replace(ticket, suspect=None, suspected_of=None)
        if verdict == ticket.suspected_of or (suspect == proxy_id and not is_rotating):
            success = _plain_success(verdict)
            return Blame(judgement, replace(closed, sites_fault=True), success, acquitted=suspect)
        if verdict not in ANSWERS:
            # The suspect was answered. A witness that never has been is the likelier fault.
            is_at_fault = judgement.doubtful and is_first_try and not has_worked
            return Blame(judgement, ticket, False if is_at_fault else None)
        convicted, ticket = suspect, closed

    suspicious = judgement.doubtful or _may_be_a_gateways(judgement, has_worked)
    settled = ticket.sites_fault and verdict is Verdict.SERVER_ERROR
    if not suspicious or not has_witness or settled:
        success = None if judgement.doubtful else _plain_success(verdict, Verdict.FORBIDDEN)
        return Blame(judgement, ticket, success, convicted)
    ticket = replace(ticket, suspect=proxy_id, suspected_of=verdict.value)
    if judgement.doubtful and verdict is Verdict.SERVER_ERROR:
        judgement = replace(judgement, verdict=Verdict.PROXY_ERROR)
    return Blame(judgement, ticket, None, convicted, wants_witness=judgement.doubtful)


def _when_busy(judgement: Judgement, ticket: Ticket, proxy_id: int) -> Blame:
    """If a site could have said it, a second proxy that hears the same makes it the site's."""
    if not judgement.reached_site:
        return Blame(judgement, ticket)
    if any(other != proxy_id for other in ticket.failed_proxies):
        reason = f"HTTP {judgement.status}"
        judgement = replace(judgement, verdict=Verdict.RATE_LIMITED, reason=reason, gateway=None)
    return Blame(judgement, _with_failure(ticket, proxy_id))


def _with_failure(ticket: Ticket, proxy_id: int) -> Ticket:
    return replace(ticket, failed_proxies=[*ticket.failed_proxies, proxy_id][-_REMEMBERED_PROXIES:])


def _may_be_a_gateways(judgement: Judgement, has_worked: bool) -> bool:
    """Busy sites answer the same, so the witness waits for the URL's retry as usual."""
    if judgement.verdict is not Verdict.SERVER_ERROR or judgement.status is None:
        return False
    return judgement.status == 503 or not has_worked


def _plain_success(verdict: Verdict, *also: Verdict) -> bool | None:
    return True if verdict in (*SUCCESSES, Verdict.GONE, Verdict.WALL, *also) else None
