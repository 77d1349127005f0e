"""The API's routes. They call the same operations as the commands."""

from collections.abc import Iterator

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.security import HTTPBearer

from crawler.admin.api import default_pool, logs, products, traffic
from crawler.admin.api import listings as listed_urls
from crawler.admin.api.bodies import (
    NewAssignments,
    NewDomain,
    NewProxy,
    NewUrls,
    Priority,
    Rotation,
)
from crawler.admin.api.parameters import (
    AssignedProxyId,
    CurrentConfig,
    Database,
    KnownDomain,
    PathId,
)
from crawler.admin.api.replies import (
    Added,
    AddedUrl,
    Assignment,
    Domain,
    PoolStats,
    Proxy,
    ProxyStats,
    Resumed,
    problems,
)
from crawler.admin.failures import as_mistake_in
from crawler.db.control import orders
from crawler.db.control.forgetting import remove_added_url
from crawler.db.pools import manage
from crawler.db.pools.known import note_pools
from crawler.db.pools.reports import success_rate
from crawler.db.pools.store import import_proxies, register_domains
from crawler.db.read import admin_rows
from crawler.db.sql.columns import utc_now
from crawler.monitoring.overview import Survey

_domains = APIRouter(prefix="/domains", tags=["domains"])
_pools = APIRouter(
    prefix="/domains/{domain_id}/proxies", tags=["pools"], responses=problems(404, 409)
)
_proxies = APIRouter(prefix="/proxies", tags=["proxies"])
_urls = APIRouter(tags=["urls"])


@_domains.get("")
def list_domains(engine: Database) -> list[Domain]:
    return [Domain(**row) for row in admin_rows.domains(engine)]


@_domains.post("", status_code=201, responses={200: {"model": Domain, "description": "It existed"}})
def create_domain(engine: Database, body: NewDomain, response: Response) -> Domain:
    """Gives it an id, so that it can have a pool or be paused. To crawl it, add URLs."""
    if not register_domains(engine, [body.domain_name]):
        response.status_code = 200
    return Domain(**admin_rows.domains(engine, domain_name=body.domain_name)[0])


@_domains.get("/{domain_id}", responses=problems(404))
def read_domain(domain: KnownDomain) -> Domain:
    return domain


@_domains.post("/{domain_id}/pause", responses=problems(404))
def pause_domain(engine: Database, domain: KnownDomain) -> Domain:
    """Lasts until it is resumed, through restarts too."""
    orders.pause_domain(engine, domain.domain_name)
    return domain.model_copy(update={"is_active": False})


@_domains.post("/{domain_id}/resume", responses=problems(404))
def resume_domain(engine: Database, config: CurrentConfig, domain: KnownDomain) -> Resumed:
    """Also lifts a halt. A pause that the site asked for runs its course."""
    orders.resume_domain(engine, domain.domain_name)
    awaited = Survey(engine, config, utc_now()).awaited_resumes(domain.domain_name)
    above = [name for name in awaited if name != domain.domain_name]
    return Resumed(**domain.model_dump(exclude={"is_active"}), is_active=True, awaits_resume=above)


@_pools.get("")
def list_pool(engine: Database, domain: KnownDomain) -> list[Assignment]:
    """By priority, and then least recent use."""
    return [Assignment(**row) for row in admin_rows.pool(engine, domain.id)]


@_pools.post("")
def assign_proxies(engine: Database, domain: KnownDomain, body: NewAssignments) -> Added:
    """Existing pairs are left alone. With an unknown id, nothing changes."""
    with as_mistake_in("body", "proxy_ids"):
        added = manage.assign(engine, body.proxy_ids, [domain.domain_name], body.priority)
    return Added(added=added, known=len(set(body.proxy_ids)) - added)


@_pools.get("/stats")
def pool_stats(engine: Database, domain: KnownDomain) -> PoolStats:
    """Best success rate first; those with no history last."""
    proxies = [
        ProxyStats(**row, success_rate=success_rate(row["success_count"], row["request_count"]))
        for row in admin_rows.pool(engine, domain.id)
    ]
    proxies.sort(key=lambda proxy: (proxy.success_rate is None, -(proxy.success_rate or 0)))
    return PoolStats(domain_id=domain.id, domain_name=domain.domain_name, proxies=proxies)


@_pools.delete("/{proxy_id}", status_code=204)
def unassign_proxy(engine: Database, domain: KnownDomain, proxy_id: AssignedProxyId) -> None:
    """A domain whose pool is emptied halts; it is not fetched directly."""
    manage.unassign(engine, [proxy_id], [domain.domain_name])


@_pools.post("/{proxy_id}/enable")
def enable_proxy(engine: Database, domain: KnownDomain, proxy_id: AssignedProxyId) -> Assignment:
    """Also clears its streak of failures."""
    manage.enable(engine, [proxy_id], [domain.domain_name])
    return Assignment(**admin_rows.pool(engine, domain.id, proxy_id)[0])


@_pools.post("/{proxy_id}/disable")
def disable_proxy(engine: Database, domain: KnownDomain, proxy_id: AssignedProxyId) -> Assignment:
    """On this domain only, until it is enabled."""
    manage.disable(engine, [proxy_id], [domain.domain_name])
    return Assignment(**admin_rows.pool(engine, domain.id, proxy_id)[0])


@_pools.post("/{proxy_id}/rotation")
def set_rotation(
    engine: Database, domain: KnownDomain, proxy_id: AssignedProxyId, body: Rotation
) -> Assignment:
    """It is a fact about the proxy, and so holds in every pool."""
    manage.set_rotating(engine, [proxy_id], body.is_rotating)
    return Assignment(**admin_rows.pool(engine, domain.id, proxy_id)[0])


@_pools.post("/{proxy_id}/priority")
def set_priority(
    engine: Database, domain: KnownDomain, proxy_id: AssignedProxyId, body: Priority
) -> Assignment:
    """On this domain only."""
    manage.set_priority(engine, [proxy_id], [domain.domain_name], body.priority)
    return Assignment(**admin_rows.pool(engine, domain.id, proxy_id)[0])


@_proxies.get("")
def list_proxies(engine: Database) -> list[Proxy]:
    return [Proxy(**row) for row in admin_rows.proxies(engine)]


@_proxies.post(
    "",
    status_code=201,
    responses={200: {"model": Proxy, "description": "It existed"}, **problems(409)},
)
def create_proxy(engine: Database, body: NewProxy, response: Response) -> Proxy:
    """One with the same address and login takes the other fields that are given."""
    result = import_proxies(
        engine, [body.as_proxy()], [], price_per_gb=body.price_per_gb, rotating=body.is_rotating
    )
    if not result.added:
        response.status_code = 200
    return Proxy(**admin_rows.proxies(engine, id=result.proxy_ids[0])[0])


@_urls.post("/urls")
def add_urls(engine: Database, body: NewUrls) -> Added:
    """They become start URLs of the `site` spider, in running crawls and later ones."""
    added = orders.add_urls(engine, body.urls)
    return Added(added=added, known=len(body.urls) - added)


@_urls.get("/urls")
def list_urls(engine: Database) -> list[AddedUrl]:
    """The start URLs that were added here, oldest first."""
    return [AddedUrl(id=key, url=url) for key, url in orders.added_urls(engine)]


@_urls.delete("/urls/{url_id}", status_code=204, responses=problems(404))
def remove_url(engine: Database, url_id: PathId) -> None:
    """It is no longer a start URL. What was stored of it stays."""
    if not remove_added_url(engine, url_id):
        raise HTTPException(404, f"url_id: there is no added URL {url_id}")


def _noting_pools(request: Request, engine: Database, config: CurrentConfig) -> Iterator[None]:
    """So that a pool made here is known to the state folder, even if no crawl has used it."""
    yield
    if request.method != "GET":
        note_pools(config, engine)


router = APIRouter(
    prefix="/api/admin",
    # For the OpenAPI document only: RequireToken does the checking.
    dependencies=[Depends(HTTPBearer(auto_error=False))],
    responses=problems(400, 401, 403, 413, 503),
)
router.include_router(_domains)
for _part in (_pools, default_pool.router):
    router.include_router(_part, dependencies=[Depends(_noting_pools, scope="function")])
for _part in (_proxies, _urls, traffic.router, logs.router, products.router, listed_urls.router):
    router.include_router(_part)
