from fastapi import APIRouter, Response

from crawler.admin.api.bodies import NewDomain
from crawler.admin.api.parameters import Database, KnownDomain
from crawler.admin.api.replies import Domain, problems
from crawler.db.control import orders
from crawler.db.pools.store import register_domains
from crawler.db.read import listings

router = APIRouter(prefix="/domains", tags=["domains"])


@router.get("")
def list_domains(engine: Database) -> list[Domain]:
    return [Domain(**row) for row in listings.domains(engine)]


@router.post("", status_code=201, responses={200: {"model": Domain, "description": "It existed"}})
def create_domain(engine: Database, body: NewDomain, response: Response) -> Domain:
    """Gives it an id, so that it can have a pool or be paused. To crawl it, add URLs."""
    if not register_domains(engine, [body.domain_name]):
        response.status_code = 200
    return Domain(**listings.domains(engine, domain_name=body.domain_name)[0])


@router.get("/{domain_id}", responses=problems(404))
def read_domain(domain: KnownDomain) -> Domain:
    return domain


@router.post("/{domain_id}/pause", responses=problems(404))
def pause_domain(engine: Database, domain: KnownDomain) -> Domain:
    """Lasts until it is resumed, through restarts too."""
    orders.pause_domain(engine, domain.domain_name)
    return domain.model_copy(update={"is_active": False})


@router.post("/{domain_id}/resume", responses=problems(404))
def resume_domain(engine: Database, domain: KnownDomain) -> Domain:
    """Also lifts a halt. A pause that the site asked for runs its course."""
    orders.resume_domain(engine, domain.domain_name)
    return domain.model_copy(update={"is_active": True})
