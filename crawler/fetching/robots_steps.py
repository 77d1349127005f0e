"""A 403 for robots.txt that only unproven proxies got. It may be their ban, not the site's answer.

Asking a further proxy would add to the load of every site that does answer 403. So one of
those proxies takes the first page, which shows whether it is banned at no extra request.
"""

from crawler.politeness.ticket import Ticket
from crawler.politeness.verdict import Judgement
from proxies.pool import Pool


def unproven_proxy(judgement: Judgement, ticket: Ticket, pool: Pool | None) -> int | None:
    """The last to ask, if its answer is in doubt. Earlier ones may only have been down."""
    if pool and judgement.doubtful and ticket.failed_proxies and not _any_has_worked(pool):
        return ticket.failed_proxies[-1]
    return None


def proxy_to_prove(unproven: int | None, pool: Pool | None) -> int | None:
    return unproven if unproven and pool and not _has_worked(pool, unproven) else None


def is_overturned(unproven: int | None, pool: Pool | None) -> bool:
    """Only other proxies get through, so robots.txt must be asked for again."""
    return bool(pool and proxy_to_prove(unproven, pool) and _any_has_worked(pool))


def _any_has_worked(pool: Pool) -> bool:
    return any(_has_worked(pool, proxy_id) for proxy_id in pool.standings)


def _has_worked(pool: Pool, proxy_id: int) -> bool:
    standing = pool.standings.get(proxy_id)
    # Another worker's success shows only in its time.
    return bool(standing and (standing.successes or standing.last_success_at))
