"""Whether an attempt counts for or against its proxy. In doubt, another proxy is the witness."""

from dataclasses import dataclass, replace

from crawler.politeness.ticket import Ticket
from crawler.politeness.verdict import ANSWERS, SUCCESSES, Judgement, Verdict
from proxies.pool import Pool
from proxies.standing import Standing

_REMEMBERED_PROXIES = 10
_HANG_UPS_TO_BLAME_THE_URL = 3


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
    """`may_switch`: the request may be sent again, through another of the pool's proxies."""
    proxy_id = standing.proxy.id
    if is_sticky and standing.last_success_at:
        may_switch = False  # Its session would only bring the request back to it.
    has_witness = (
        judgement.verdict is not Verdict.OK and may_switch and pool.has_other_than(proxy_id, now)
    )
    return assign_blame(
        judgement, ticket, proxy_id, has_witness=has_witness, has_worked=standing.successes > 0
    )


def assign_blame(
    judgement: Judgement,
    ticket: Ticket,
    proxy_id: int,
    *,
    has_witness: bool,
    has_worked: bool = False,
) -> Blame:
    if judgement.verdict is Verdict.PROXY_ERROR and judgement.reached_site and has_worked:
        # A proxy hangs up when the site does. One such URL must not bench a working pool.
        failed = ticket.failed_proxies
        if proxy_id in failed or len(failed) >= _HANG_UPS_TO_BLAME_THE_URL:
            judgement = replace(judgement, verdict=Verdict.SERVER_ERROR)
    verdict = judgement.verdict
    is_first_try = proxy_id not in ticket.failed_proxies
    if verdict not in SUCCESSES:
        failed = [*ticket.failed_proxies, proxy_id][-_REMEMBERED_PROXIES:]
        ticket = replace(ticket, failed_proxies=failed)
    if verdict in (Verdict.PROXY_ERROR, Verdict.CHALLENGE):
        return Blame(judgement, ticket, success=False)

    convicted = None
    if (suspect := ticket.suspect) is not None:
        closed = replace(ticket, suspect=None, suspected_of=None)
        if verdict == ticket.suspected_of or suspect == proxy_id:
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


def _may_be_a_gateways(judgement: Judgement, has_worked: bool) -> bool:
    """Busy sites answer the same, so the witness waits for the URL's retry as usual."""
    if judgement.verdict is not Verdict.SERVER_ERROR or judgement.status is None:
        return False
    return judgement.status == 503 or not has_worked


def _plain_success(verdict: Verdict, *also: Verdict) -> bool | None:
    return True if verdict in (*SUCCESSES, Verdict.GONE, *also) else None
