"""The pages of what one shop has done: a stored product's history, and a change's evidence."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from fastapi import APIRouter
from sqlalchemy import Engine
from starlette.responses import Response

from crawler.admin.api.parameters import ChangeId, CurrentConfig, Database, PageKey, Position
from crawler.admin.dashboard.price_chart import Series, price_chart
from crawler.admin.dashboard.rendering import render
from crawler.config.domains import Domains
from crawler.db.read.evidence import body_by_hash, change_by_id, why_no_body
from crawler.db.read.products.history import (
    History,
    history_of_change,
    history_of_product,
    price_in,
)
from crawler.db.read.products.listed import tied_to
from crawler.db.sql.columns import utc_now
from crawler.db.sql.statements import AnyRow
from crawler.extraction.document import Document

_CHANGES_SHOWN = 500
_TEXT_SHOWN = 20_000
_EXCERPTS = 5
_AROUND = 120

router = APIRouter(include_in_schema=False)


class Excerpt(NamedTuple):
    """A place in a page's source that holds a value."""

    before: str
    value: str
    after: str


@router.get("/changes/{change_id}")
def change_history(config: CurrentConfig, database: Database, change_id: ChangeId) -> Response:
    now = utc_now()
    if found := history_of_change(database, Domains(config), change_id, now):
        return _history_page(database, found, now, section="changes")
    return render("missing.html", now, 404, what="change")


@router.get("/products/{url_key}/{position}")
def product_history(
    config: CurrentConfig, database: Database, url_key: PageKey, position: Position
) -> Response:
    now = utc_now()
    if found := history_of_product(database, Domains(config), url_key, position, now):
        return _history_page(database, found, now, section="products")
    return render("missing.html", now, 404, what="product")


@router.get("/changes/{change_id}/evidence")
def evidence(database: Database, change_id: ChangeId) -> Response:
    """A shop's page is only ever shown as text."""
    if (change := change_by_id(database, change_id)) is None:
        return render("missing.html", utc_now(), 404, what="change")
    body = body_by_hash(database, change.content_hash)
    page = Document(body or b"", None)
    return render(
        "evidence.html",
        utc_now(),
        change=change,
        body_size=len(page.body),
        why_no_body=None if body else why_no_body(change),
        excerpts=[*islice(_excerpts(page.html, change), _EXCERPTS)],
        text=page.text[:_TEXT_SHOWN],
        is_cut=len(page.text) > _TEXT_SHOWN,
        listed_as=tied_to(database, change.url_key, change.sku),
    )


def _history_page(database: Engine, found: History, now: datetime, *, section: str) -> Response:
    points = found.points()
    prices = [each.price for each in points if each.price is not None]
    # Of one that has left its page, only the visits that found a change are known.
    seen_at = found.seen_at or max((p.at for p in points if p.at and p.price), default=None)
    series = Series(0, found.domain, points, until=seen_at or found.changes[-1].at)
    has_moved = any(each.change_id for each in points)
    return render(
        "history.html",
        now,
        section=section,
        history=found,
        changes=found.changes[::-1][:_CHANGES_SHOWN],
        prices=prices,
        seen_at=seen_at,
        chart=price_chart([series], now) if has_moved else None,
        listed_as=tied_to(database, found.url_key, found.label.sku),
    )


def _excerpts(source: str, change: AnyRow) -> Iterator[Excerpt]:
    if change.field == "price" and (price := price_in(change.new)) is not None:
        whole, _, cents = f"{abs(price):f}".partition(".")
        groups = r"[.,' \xa0\u202f]?".join(f"{int(whole):,}".split(","))
        fraction = rf"[.,]?{cents.rstrip('0')}0*" if cents.strip("0") else r"(?:[.,]0+)?"
        pattern = rf"(?<![0-9])(?<![0-9][.,]){groups}{fraction}(?![.,]?[0-9])"
    elif change.new:
        pattern = re.escape(change.new)
    else:
        return
    for found in re.finditer(pattern, source):
        start, end = found.span()
        yield Excerpt(source[max(start - _AROUND, 0) : start], found[0], source[end:][:_AROUND])
