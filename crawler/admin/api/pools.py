from fastapi import APIRouter

from crawler.admin.api.bodies import NewAssignments
from crawler.admin.api.parameters import AssignedProxyId, Database, KnownDomain
from crawler.admin.api.replies import Added, Assignment, PoolStats, ProxyStats, problems
from crawler.admin.failures import as_mistake_in
from crawler.db.pools import manage
from crawler.db.read import listings

router = APIRouter(
    prefix="/domains/{domain_id}/proxies", tags=["pools"], responses=problems(404, 409)
)


@router.get("")
def list_pool(engine: Database, domain: KnownDomain) -> list[Assignment]:
    """By priority, and then least recent use."""
    return [Assignment(**row) for row in listings.pool(engine, domain.id)]


@router.post("")
def assign_proxies(engine: Database, domain: KnownDomain, body: NewAssignments) -> Added:
    """Existing pairs are left alone. With an unknown id, nothing changes."""
    with as_mistake_in("body", "proxy_ids"):
        added = manage.assign(engine, body.proxy_ids, [domain.domain_name], body.priority)
    return Added(added=added, known=len(set(body.proxy_ids)) - added)


@router.get("/stats")
def pool_stats(engine: Database, domain: KnownDomain) -> PoolStats:
    """Best success rate first; those with no history last."""
    proxies = [
        ProxyStats(**row, success_rate=_percent(row["success_count"], row["failure_count"]))
        for row in listings.pool(engine, domain.id)
    ]
    proxies.sort(key=lambda proxy: (proxy.success_rate is None, -(proxy.success_rate or 0)))
    return PoolStats(domain_id=domain.id, domain_name=domain.domain_name, proxies=proxies)


@router.delete("/{proxy_id}", status_code=204)
def unassign_proxy(engine: Database, domain: KnownDomain, proxy_id: AssignedProxyId) -> None:
    """A domain whose pool is emptied halts; it is not fetched directly."""
    manage.unassign(engine, [proxy_id], [domain.domain_name])


@router.post("/{proxy_id}/enable")
def enable_proxy(engine: Database, domain: KnownDomain, proxy_id: AssignedProxyId) -> Assignment:
    """Also clears its streak of failures."""
    manage.enable(engine, [proxy_id], [domain.domain_name])
    return Assignment(**listings.pool(engine, domain.id, proxy_id)[0])


@router.post("/{proxy_id}/disable")
def disable_proxy(engine: Database, domain: KnownDomain, proxy_id: AssignedProxyId) -> Assignment:
    """On this domain only, until it is enabled."""
    manage.disable(engine, [proxy_id], [domain.domain_name])
    return Assignment(**listings.pool(engine, domain.id, proxy_id)[0])


def _percent(successes: int, failures: int) -> float | None:
    return round(100 * successes / (successes + failures), 2) if successes or failures else None
