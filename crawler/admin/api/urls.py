from fastapi import APIRouter

from crawler.admin.api.bodies import NewUrls
from crawler.admin.api.parameters import Database
from crawler.admin.api.replies import Added
from crawler.db.control import orders

router = APIRouter(tags=["urls"])


@router.post("/urls")
def add_urls(engine: Database, body: NewUrls) -> Added:
    """They become start URLs of the `site` spider, in running crawls and later ones."""
    added = orders.add_urls(engine, body.urls)
    return Added(added=added, known=len(body.urls) - added)
