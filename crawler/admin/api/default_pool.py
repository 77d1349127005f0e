"""The routes of the default pool, which every domain with no pool of its own uses."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException

from crawler.admin.api.bodies import NewAssignments, Priority
from crawler.admin.api.parameters import CurrentConfig, Database, PathId
from crawler.admin.api.replies import Added, Assignment, problems
from crawler.admin.failures import as_mistake_in
from crawler.db.pools import manage
from crawler.db.read import admin_rows
from crawler.errors import BadInput
from proxies.standing import DEFAULT_POOL

router = APIRouter(prefix="/default-pool", tags=["default pool"], responses=problems(404, 409))


def _member_id(engine: Database, proxy_id: PathId) -> int:
    if admin_rows.default_pool(engine, proxy_id):
        return proxy_id
    raise HTTPException(404, f"proxy_id: the default pool has no proxy {proxy_id}")


MemberId = Annotated[int, Depends(_member_id)]


@router.delete("", status_code=204)
def drop_default_pool(engine: Database, config: CurrentConfig) -> None:
    """Domains with no pool of their own are then fetched directly."""
    if not admin_rows.has_default_pool(engine):
        raise HTTPException(404, "there is no default pool")
    if config.defaults.require_proxy:
        raise BadInput("a domain with no pool cannot go direct while the config has require_proxy")
    manage.go_direct(engine, [DEFAULT_POOL])


@router.get("/proxies")
def list_default_pool(engine: Database) -> list[Assignment]:
    """The counters are in the pool of each domain that uses it."""
    return [Assignment(**row) for row in admin_rows.default_pool(engine)]


@router.post("/proxies")
def assign_default_proxies(engine: Database, body: NewAssignments) -> Added:
    """Those that it has are left alone. With an unknown id, nothing changes."""
    with as_mistake_in("body", "proxy_ids"):
        added = manage.assign(engine, body.proxy_ids, [DEFAULT_POOL], body.priority)
    return Added(added=added, known=len(set(body.proxy_ids)) - added)


@router.delete("/proxies/{proxy_id}", status_code=204)
def unassign_default_proxy(engine: Database, proxy_id: MemberId) -> None:
    """Once it is emptied, the domains that use it halt; they are not fetched directly."""
    manage.unassign(engine, [proxy_id], [DEFAULT_POOL])


@router.post("/proxies/{proxy_id}/enable")
def enable_default_proxy(engine: Database, proxy_id: MemberId) -> Assignment:
    """On every domain that uses the pool. Also clears its streaks of failures."""
    manage.enable(engine, [proxy_id], [DEFAULT_POOL])
    return Assignment(**admin_rows.default_pool(engine, proxy_id)[0])


@router.post("/proxies/{proxy_id}/disable")
def disable_default_proxy(engine: Database, proxy_id: MemberId) -> Assignment:
    """On every domain that uses the pool, until it is enabled."""
    manage.disable(engine, [proxy_id], [DEFAULT_POOL])
    return Assignment(**admin_rows.default_pool(engine, proxy_id)[0])


@router.post("/proxies/{proxy_id}/priority")
def set_default_priority(engine: Database, proxy_id: MemberId, body: Priority) -> Assignment:
    """On every domain that uses the pool."""
    manage.set_priority(engine, [proxy_id], [DEFAULT_POOL], body.priority)
    return Assignment(**admin_rows.default_pool(engine, proxy_id)[0])
