"""A 403 for robots.txt that only unproven proxies got. It may be their ban, not the site's answer.

Asking a further proxy would add to the load of every site that does answer 403. So one of
those proxies takes the first page, which shows whether it is banned at no extra request.
"""

from collections.abc import Collection, Sequence

from crawler.politeness.ticket import Ticket
from crawler.politeness.verdict import Judgement
from proxies.pool import Pool


def unproven_proxies(judgement: Judgement, ticket: Ticket, pool: Pool | None) -> tuple[int, ...]:
    """Those that asked, if this last answer for robots.txt is in doubt."""
    if pool and judgement.doubtful and not _any_has_worked(pool, pool.standings):
        return tuple(ticket.failed_proxies)
    return ()


def proxy_to_prove(unproven: Sequence[int], pool: Pool | None) -> int | None:
    if not unproven or not pool or _any_has_worked(pool, unproven):
        return None
    return unproven[-1]  # An earlier one may have been down, and not refused.


def is_overturned(unproven: Sequence[int], pool: Pool | None) -> bool:
    """Only other proxies get through, so robots.txt must be asked for again."""
    if not unproven or not pool or _any_has_worked(pool, unproven):
        return False
    return _any_has_worked(pool, pool.standings)


def _any_has_worked(pool: Pool, proxy_ids: Collection[int]) -> bool:
    # Another worker's success shows only in its time.
    known = filter(None, map(pool.standings.get, proxy_ids))
    return any(standing.successes or standing.last_success_at for standing in known)
