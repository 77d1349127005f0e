"""The pages of products: the list, one product across its shops, and the coverage."""

import math
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from enum import StrEnum, auto
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request
from sqlalchemy import Engine
from starlette.responses import Response

from crawler.admin.api.parameters import CurrentConfig, Database
from crawler.admin.dashboard.product_charts import product_charts, shop_labels
from crawler.admin.dashboard.rendering import is_web_url, render
from crawler.config.domains import Domains
from crawler.db.control.orders import why_not_addable
from crawler.db.listings.causes import NoPriceCause
from crawler.db.listings.coverage import unpriced
from crawler.db.listings.read import Listing
from crawler.db.read.overview import workers
from crawler.db.read.products import listed, stored
from crawler.db.read.products.searching import LONGEST_SEARCH
from crawler.db.sql.columns import storable, utc_now
from crawler.db.sql.transactions import reading
from crawler.monitoring.comparison import Comparison
from crawler.monitoring.coverage import total_coverage
from crawler.monitoring.products import Found, Only, Products, product_detail

Span = Literal["7d", "30d", "1y", "all"]
PageNumber = Annotated[int, Query(le=1_000_000)]

PAGE_SIZE = 50
_HISTORY_SHOWN = 25
_DAYS: dict[Span, int | None] = {"7d": 7, "30d": 30, "1y": 365, "all": None}

router = APIRouter(include_in_schema=False)


class ProductView(StrEnum):
    """Which products are listed."""

    WATCHED = auto()
    DEARER = auto()
    UNPRICED = auto()
    ADDED = auto()
    CRAWLED = auto()


_FILTERS = {
    ProductView.DEARER: Only.DEARER,
    ProductView.UNPRICED: Only.UNPRICED,
    ProductView.ADDED: Only.ADDED,
}


@router.get("/products")
def product_list(
    request: Request,
    config: CurrentConfig,
    database: Database,
    q: Annotated[str, Query(max_length=LONGEST_SEARCH)] = "",
    view: ProductView | None = None,
    page: PageNumber = 1,
) -> Response:
    now, q, page = utc_now(), storable(q.strip()), max(page, 1)
    products, offset = Products(database, now), (page - 1) * PAGE_SIZE
    found, only = Found([], 0), _FILTERS.get(view or ProductView.WATCHED)
    with ThreadPoolExecutor(2) as beside:  # Each of the three reads a whole table.
        counts = None if q else beside.submit(lambda: products.counts)
        unlisted = None if q and only else beside.submit(stored.count_unlisted, database, q)
        if view is not ProductView.CRAWLED:
            found = products.find(q, only, limit=PAGE_SIZE, offset=offset)
    crawled = unlisted.result() if unlisted else None
    view = view or (ProductView.CRAWLED if crawled and not found.total else ProductView.WATCHED)
    rows = (
        stored.unlisted(database, q, limit=PAGE_SIZE, offset=offset)
        if view is ProductView.CRAWLED
        else []
    )
    total = (crawled or 0) if view is ProductView.CRAWLED else found.total
    domains = Domains(config)
    return render(
        "products.html",
        now,
        q=q,
        view=view,
        counts=counts.result() if counts else None,
        dearer=None if q else products.count_dearer(),
        found=found,
        crawled=crawled,
        stored=[(row, stored.why_not_current(row, domains, now)) for row in rows],
        total=total,
        page=page,
        pages=math.ceil(total / PAGE_SIZE),
        is_url=is_web_url(q),
        why_not_addable=is_web_url(q) and why_not_addable(q),
        listed_as=[] if why_not_addable(q) else listed.listed_as(database, q),
        needs_watch=_needs_watch(database, _causes(*found.products), now),
        older_configs=_older_configs(request),
        has_watchlist=config.watchlist is not None,
    )


@router.get("/product")
def product(
    request: Request,
    database: Database,
    code: str = "",
    span: Span = "all",
    history: Literal["all"] | None = None,
) -> Response:
    """The code is no part of the path, since it may be a URL, or `..`."""
    now = utc_now()
    if (detail := product_detail(database, code, now)) is None:
        return render("missing.html", now, 404, what="product")
    days, prices = _DAYS[span], detail.history
    return render(
        "product.html",
        now,
        detail=detail,
        compared=detail.comparison,
        labels=shop_labels(detail.listings),
        columns=_columns(detail.listings),
        charts=product_charts(detail, now, now - timedelta(days=days) if days else None),
        lows=detail.record_lows,
        span=span,
        spans=_DAYS,
        history=prices if history else prices[:_HISTORY_SHOWN],
        older_configs=_older_configs(request),
        history_length=len(prices),
        needs_watch=_needs_watch(database, _causes(detail.comparison), now),
    )


@router.get("/coverage")
def coverage(
    database: Database, domain: str = "", cause: NoPriceCause | None = None, page: PageNumber = 1
) -> Response:
    now, domain, page = utc_now(), storable(domain.strip().lower()), max(page, 1)
    domains = [domain] if domain else None
    counted = total_coverage(database, now, domains)
    total = counted.unpriced.get(cause, 0) if cause else counted.listed - counted.priced
    offset = (page - 1) * PAGE_SIZE
    return render(
        "coverage.html",
        now,
        coverage=counted,
        domain=domain,
        cause=cause,
        rows=unpriced(database, now, domains=domains, cause=cause, limit=PAGE_SIZE, offset=offset),
        total=total,
        page=page,
        pages=math.ceil(total / PAGE_SIZE),
        needs_watch=_needs_watch(database, counted.unpriced, now),
    )


def _older_configs(request: Request) -> list[tuple[str, str]]:
    """This server reads the same files as the workers, so it can speak for them here."""
    problem = request.app.state.config_problem
    return [("This server", problem)] if problem else []


def _columns(listings: list[Listing]) -> dict[str, dict[str, list[str]]]:
    """Under each heading, the different cells, and the shops in whose rows each stands."""
    found: dict[str, dict[str, list[str]]] = {}
    for each in listings:
        for heading, cell in each.columns.items():
            if cell:
                found.setdefault(heading, {}).setdefault(cell, []).append(each.domain)
    return found


def _causes(*compared: Comparison | None) -> set[NoPriceCause]:
    return {o.no_price.cause for each in compared if each for o in each.offers if o.no_price}


def _needs_watch(database: Engine, causes: Iterable[NoPriceCause], now: datetime) -> bool:
    """Some URL waits for a visit, and no watch of the whole config is there to make it."""
    if {NoPriceCause.UNVISITED, NoPriceCause.STALE}.isdisjoint(causes):
        return False
    with reading(database) as connection:
        live = workers(connection, now)
    return not any(each.is_watching and each.crawl == "site" for each in live)
