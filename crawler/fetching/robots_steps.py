"""Fetching robots.txt by RFC 9309, as pure steps. The caller sends each request, and retries it.

A 4xx allows everything, but only provisionally: it may be a gateway's, or part of a ban. Until a
page has come the same way, it is not kept for a later run and replaces no good rules.

A 403 that only unproven proxies got may be their ban, not the site's answer. Asking a further
proxy would add to the load of every site that does answer 403. So the rules name one of those
proxies, which takes the first page and shows whether it is banned, at no extra request.
"""

from dataclasses import dataclass, replace

from crawler.extraction.links import redirect_target
from crawler.fetching.conclude import Conclusion
from crawler.fetching.pool_registry import DIRECT, Route
from crawler.politeness.ticket import RobotsTicket, Ticket
from crawler.politeness.verdict import ANSWERS, SUCCESSES, Judgement, Verdict
from crawler.robots.rules import MAX_ROBOTS_REDIRECTS, ROBOTS_LIFETIME, Doubt, Rules
from crawler.transport.interface import Transfer
from crawler.urls import host_of, is_private_host
from proxies.pool import Pool


@dataclass(frozen=True, slots=True)
class RobotsRequest:
    """The request to send next."""

    url: str
    ticket: Ticket


def first_step(origin: str, domain: str, asker: Ticket | None = None) -> RobotsRequest:
    """One that a rendered page needs goes that page's way."""
    ticket = RobotsTicket(origin=origin, domain=domain)
    if asker and asker.page_host:
        ticket.page_host, ticket.keep_proxy = asker.page_host, asker.keep_proxy
    return RobotsRequest(f"{origin}/robots.txt", ticket)


def next_step(
    asked: RobotsRequest,
    transfer: Transfer,
    judgement: Judgement,
    route: Route = DIRECT,
    previous: Rules | None = None,
) -> RobotsRequest | Rules | None:
    """A redirect to follow, or the rules. None if the site has not answered."""
    reply, ticket = transfer.reply, asked.ticket
    if reply is None or judgement.verdict not in ANSWERS:
        return None
    target = judgement.verdict is Verdict.REDIRECT and redirect_target(asked.url, reply.headers)
    if target and ticket.hops < MAX_ROBOTS_REDIRECTS and _may_reach(ticket, host_of(target)):
        return RobotsRequest(target, ticket.next_hop(route.proxy_id))
    # Past five redirects, or after a 4xx, there is no robots.txt (section 2.3.1).
    body = reply.body if judgement.verdict is Verdict.OK else b""
    rules = Rules.from_body(body, transfer.ended_at)
    if reply.status >= 400:
        doubt = Doubt(reply.status, route.proxy_id)
        rules = Rules(_still_in_force(previous, doubt), transfer.ended_at, doubt=doubt)
    # After a redirect it may be another domain's pool, which says nothing of this one's.
    is_own_pool_unproven = not ticket.hops and route.pool and not _any_has_worked(route.pool)
    if judgement.doubtful and ticket.failed_proxies and is_own_pool_unproven:
        return replace(rules, unproven=ticket.failed_proxies[-1])  # Earlier ones may be down.
    return rules


def _may_reach(ticket: Ticket, host: str) -> bool:
    """A page must not get at a private address by way of a robots.txt."""
    return ticket.page_host in (None, host) or not is_private_host(host)


def _still_in_force(previous: Rules | None, doubt: Doubt) -> str:
    if previous is None or previous.doubt is None:
        return previous.text if previous else ""
    # A second 404 will do, since under `Disallow: /` no page can come.
    is_gone = previous.doubt.page_came or (previous.doubt.says_absent and doubt.says_absent)
    return "" if is_gone else previous.text


def after_page(rules: Rules | None, conclusion: Conclusion) -> Rules | None:
    """What a page's attempt makes of provisional rules. None if it changes nothing."""
    if rules is None or (doubt := rules.doubt) is None or doubt.page_came:
        return None
    attempt, gate = conclusion.attempt, conclusion.attempt.gate
    # Past their lifetime, newer rules may be known already.
    is_current = attempt.transfer.ended_at - rules.fetched_at < ROBOTS_LIFETIME
    if conclusion.judgement.verdict not in SUCCESSES or not is_current:
        return None
    if rules.was_denied and gate.forbidden_in_a_row + gate.ban_checks_passed:
        return rules.expired()  # Pages were refused too, and no longer are: ask again.
    if attempt.route.proxy_id != doubt.proxy_id:
        return None
    return replace(rules, doubt=replace(doubt, page_came=True))


def proxy_to_prove(rules: Rules | None, pool: Pool | None) -> int | None:
    unproven = rules.unproven if rules else None
    return unproven if unproven and pool and not _has_worked(pool, unproven) else None


def unless_overturned(rules: Rules | None, pool: Pool | None) -> Rules | None:
    """None once only other proxies get through: robots.txt must be asked for again."""
    return None if pool and proxy_to_prove(rules, pool) and _any_has_worked(pool) else rules


def _any_has_worked(pool: Pool) -> bool:
    return any(_has_worked(pool, proxy_id) for proxy_id in pool.made)


def _has_worked(pool: Pool, proxy_id: int) -> bool:
    standing = pool.standings.get(proxy_id)
    # Another worker's success shows only in its time.
    return bool(standing and (standing.successes or standing.last_success_at))
