from fastapi import APIRouter, Response

from crawler.admin.api.bodies import NewProxy
from crawler.admin.api.parameters import Database
from crawler.admin.api.replies import Proxy, problems
from crawler.db.pools.store import import_proxies
from crawler.db.read import listings

router = APIRouter(prefix="/proxies", tags=["proxies"])


@router.get("")
def list_proxies(engine: Database) -> list[Proxy]:
    return [Proxy(**row) for row in listings.proxies(engine)]


@router.post(
    "",
    status_code=201,
    responses={200: {"model": Proxy, "description": "It existed"}, **problems(409)},
)
def create_proxy(engine: Database, body: NewProxy, response: Response) -> Proxy:
    """One with the same address and login takes any provider, country or price that is given."""
    result = import_proxies(engine, [body.as_proxy()], [], price_per_gb=body.price_per_gb)
    if not result.added:
        response.status_code = 200
    return Proxy(**listings.proxies(engine, id=result.proxy_ids[0])[0])
