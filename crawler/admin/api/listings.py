"""The routes of listed URLs: adding, listing and removing them, and their coverage."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query
from pydantic import Field

from crawler.admin.api.bodies import NewListings
from crawler.admin.api.logs import Paging
from crawler.admin.api.parameters import CurrentConfig, Database, PathId
from crawler.admin.api.product_replies import Coverage, Listing, TotalCoverage
from crawler.admin.api.replies import Page, problems
from crawler.config.domains import Domains
from crawler.db.listings import added
from crawler.db.listings.coverage import (
    IS_WATCHED_ROW,
    NOTHING_LISTED,
    coverage_by_domain,
    has_no_price,
)
from crawler.db.listings.read import latest_listings
from crawler.db.models import ListingRow
from crawler.db.sql.columns import utc_now
from crawler.db.sql.transactions import reading

router = APIRouter(tags=["listings"])


class ListingQuery(Paging):
    """A query for watched listings."""

    added: bool = Field(False, description="Only those that are in no watchlist")
    unpriced: bool = Field(False, description="Only those with no current price")


@router.get("/listings")
def list_listings(engine: Database, query: Annotated[ListingQuery, Query()]) -> Page[Listing]:
    """Those that are watched, the last stored first."""
    now = utc_now()
    conditions = [
        *([ListingRow.domain == query.domain] if query.domain else []),
        *([ListingRow.id < query.before] if query.before else []),
        *([ListingRow.line.is_(None)] if query.added else []),
        *([has_no_price(now)] if query.unpriced else []),
    ]
    found = latest_listings(engine, IS_WATCHED_ROW, *conditions, limit=query.limit + 1)
    return Page(
        items=[Listing.of(each, now) for each in found[: query.limit]],
        next_before=found[-2].id if len(found) > query.limit else None,
    )


@router.post("/listings", responses=problems(409))
def add_listings(config: CurrentConfig, engine: Database, body: NewListings) -> list[Listing]:
    """Watches exactly these URLs, and follows no link. One that is watched is left alone."""
    listings = added.add_listings(engine, Domains(config), body.urls, body.product)
    return [Listing.of(each, utc_now()) for each in listings]


@router.delete("/listings/{listing_id}", status_code=204, responses=problems(404, 409))
def remove_listing(engine: Database, listing_id: PathId) -> None:
    """Stops watching one that was added here. Its history stays."""
    if not added.remove_listing(engine, listing_id):
        raise HTTPException(404, f"listing_id: there is no listing {listing_id}")


@router.get("/coverage")
def read_coverage(engine: Database) -> TotalCoverage:
    """`/listings?unpriced=true` gives each one's problem."""
    with reading(engine) as connection:
        found = coverage_by_domain(connection, utc_now())
    domains = {name: Coverage.of(each) for name, each in sorted(found.items())}
    return TotalCoverage.of(sum(found.values(), NOTHING_LISTED), domains=domains)
