"""The routes that read products, their histories and their evidence."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from crawler.admin.api.bodies import MAX_ID
from crawler.admin.api.parameters import ChangeId, CurrentConfig, Database, PageKey, Position
from crawler.admin.api.product_replies import (
    Evidence,
    Listing,
    PastPrice,
    Product,
    ProductWithHistory,
    Slice,
    StoredProduct,
    StoredProductWithHistory,
)
from crawler.admin.api.replies import problems
from crawler.config.domains import Domains
from crawler.db.read.evidence import body_by_hash, change_by_id, why_no_body
from crawler.db.read.products import stored
from crawler.db.read.products.history import history_of_product
from crawler.db.read.products.searching import LONGEST_SEARCH
from crawler.db.sql.columns import utc_now
from crawler.db.sql.statements import AnyRow
from crawler.extraction.document import Document
from crawler.monitoring.products import Only, Products, product_detail

_INERT = {"Content-Security-Policy": "sandbox; default-src 'none'; frame-ancestors 'none'"}

router = APIRouter(tags=["products"])


class Search(BaseModel):
    """A query for part of a list of products."""

    model_config = ConfigDict(extra="forbid")

    q: str = Field("", max_length=LONGEST_SEARCH, description="Part of a code, name, shop or URL")
    limit: int = Field(100, ge=1, le=1000)
    offset: int = Field(0, ge=0, le=MAX_ID)

    def reply(self, items: Sequence[BaseModel], total: int) -> dict[str, object]:
        end = self.offset + self.limit
        return {"items": items, "total": total, "next_offset": end if end < total else None}


class ProductSearch(Search):
    """A query for the products that have listings."""

    only: Only | None = Field(None, description="Or with a listing that has no price, or was added")


@router.get("/products", response_model=Slice[Product])
def list_products(engine: Database, query: Annotated[ProductSearch, Query()]) -> dict[str, object]:
    """In the watchlist's order, and then those that were added here."""
    now = utc_now()
    found = Products(engine, now).find(
        query.q.strip(), query.only, limit=query.limit, offset=query.offset
    )
    return query.reply([Product.of(each, now) for each in found.products], found.total)


@router.get("/product", responses=problems(404))
def read_product(engine: Database, code: str) -> ProductWithHistory:
    """The code is no part of the path, since it may hold anything."""
    now = utc_now()
    if (detail := product_detail(engine, code, now)) is None:
        raise HTTPException(404, "code: no listing is of that product")
    compared = detail.comparison
    return ProductWithHistory(
        **dict(Product.of(compared, now) if compared else Product(product=code, offers=[])),
        removed=[Listing.of(each, now) for each in detail.removed],
        record_lows=[PastPrice.of(each) for each in detail.record_lows.values()],
        history=[PastPrice.of(each) for each in detail.history],
    )


@router.get("/stored-products", response_model=Slice[StoredProduct])
def list_stored_products(
    config: CurrentConfig, engine: Database, query: Annotated[Search, Query()]
) -> dict[str, object]:
    """Those that crawls have found and no watched listing is tied to, by domain and URL."""
    domains, now, search = Domains(config), utc_now(), query.q.strip()
    rows = stored.unlisted(engine, search, limit=query.limit, offset=query.offset)
    items = [StoredProduct.of(row, stored.why_not_current(row, domains, now)) for row in rows]
    return query.reply(items, stored.count_unlisted(engine, search))


@router.get("/stored-products/{url_key}/{position}", responses=problems(404))
def read_stored_product(
    config: CurrentConfig, engine: Database, url_key: PageKey, position: Position
) -> StoredProductWithHistory:
    found = history_of_product(engine, Domains(config), url_key, position, utc_now())
    if not (found and found.product):
        raise HTTPException(404, "there is no such product")
    changes = [_change(each) for each in reversed(found.changes)]
    return StoredProductWithHistory.of(found.product, found.not_current, changes=changes)


def _known_change(engine: Database, change_id: ChangeId) -> AnyRow:
    if change := change_by_id(engine, change_id):
        return change
    raise HTTPException(404, f"change_id: there is no change {change_id}")


KnownChange = Annotated[AnyRow, Depends(_known_change)]


@router.get("/changes/{change_id}/evidence", responses=problems(404))
def read_evidence(engine: Database, change: KnownChange) -> Evidence:
    body = body_by_hash(engine, change.content_hash)
    page = {"body_size": len(body)} if body else {"why_no_body": why_no_body(change)}
    blank = {"sha256": change.content_hash, "body_size": None, "why_no_body": None}
    return Evidence.model_validate(_change(change) | blank | page)


@router.get(
    "/changes/{change_id}/evidence/body",
    response_class=Response,
    responses={200: {"content": {"text/plain": {}}}, **problems(404)},
)
def read_evidence_body(engine: Database, change: KnownChange) -> Response:
    """The page's very bytes, as plain text, so that a browser runs and loads nothing of it."""
    if not (body := body_by_hash(engine, change.content_hash)):
        raise HTTPException(404, f"the page behind change {change.id} is {why_no_body(change)}")
    charset = Document(body, None).encoding
    return Response(body, media_type=f"text/plain; charset={charset}", headers=_INERT)


def _change(row: AnyRow) -> dict[str, object]:
    return {**row._asdict(), "table": row.table_name, "key": row.row_key}
