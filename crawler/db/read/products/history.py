"""The history of a stored product, or else of a page or an item table's row, from `changes`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from sqlalchemy import Engine, select

from crawler.config.domains import Domains
from crawler.db.listings.causes import NoPrice, NoPriceCause
from crawler.db.models import ChangeRow, PageRow
from crawler.db.read.evidence import change_by_id
from crawler.db.read.products.lineage import Label, Lineage, is_about_the_page, lineages
from crawler.db.read.products.stored import products_of_page, why_not_current, why_unread
from crawler.db.sql.statements import AnyRow
from crawler.db.sql.transactions import read_rows
from crawler.db.write.history.page import FIRST_GONE_STATUS

CHANGES_READ = 5000
"""The latest of a page, for all its variants together."""
_PRICE = re.compile(r"-?[0-9]{1,30}(\.[0-9]{1,30})?")


class PricePoint(NamedTuple):
    """A price and stock from one moment on."""

    at: datetime | None
    """None for what the first change replaced."""
    price: Decimal | None
    availability: str | None = None
    change_id: int | None = None


@dataclass(frozen=True, slots=True)
class History:
    """What has become of one product. The page's own changes of status are among `changes`."""

    url_key: str
    url: str
    domain: str
    label: Label
    changes: list[AnyRow]
    """Oldest first."""
    product: AnyRow | None
    """Its row in `products`, if it has one, and only one."""
    has_twins: bool
    """Other variants have the same label, so their changes are among its own."""
    not_current: NoPrice | None
    seen_at: datetime | None
    """When it was last read. Unknown for one that has left its page."""

    def points(self) -> list[PricePoint]:
        """Since its last change of currency. There is no price while it is gone."""
        since = max((c.at for c in self.changes if c.field == "currency"), default=None)
        changes = [each for each in self.changes if not since or each.at > since]
        return [] if self.has_twins else list(_points(changes, self.product, since))


def price_in(text: str | None) -> Decimal | None:
    return Decimal(text) if text and _PRICE.fullmatch(text) else None


def history_of_change(
    engine: Engine, domains: Domains, change_id: int, now: datetime
) -> History | None:
    if (change := change_by_id(engine, change_id)) is None:
        return None
    page = _Page(engine, change.url_key, change)
    if change.table_name or is_about_the_page(change):
        own = [each for each in page.changes if each.table_name or is_about_the_page(each)]
        return page.own_history(own)
    lineage = next(each for each in page.lineages() if any(c.id == change_id for c in each.changes))
    products = [each for each in page.products if Label.of(each) == lineage.label]
    return page.history(lineage, products[0] if len(products) == 1 else None, domains, now)


def history_of_product(
    engine: Engine, domains: Domains, url_key: str, position: int, now: datetime
) -> History | None:
    page = _Page(engine, url_key)
    for product in page.products:
        if product.position == position:
            lineage = next(each for each in page.lineages() if each.label == Label.of(product))
            return page.history(lineage, product, domains, now)
    return None


class _Page:
    """What is stored under one `url_key`. A spider's product and a table's row have no page."""

    def __init__(self, engine: Engine, url_key: str, asked_for: AnyRow | None = None) -> None:
        latest = select(ChangeRow).filter_by(url_key=url_key).order_by(ChangeRow.id.desc())
        self.changes = list(reversed(read_rows(engine, latest.limit(CHANGES_READ))))
        if asked_for and not (self.changes and asked_for.id >= self.changes[0].id):
            self.changes.insert(0, asked_for)
        self.products = products_of_page(engine, url_key)
        page = select(PageRow.status, PageRow.broken, PageRow.checked_at).filter_by(url_key=url_key)
        self._row = next(iter(read_rows(engine, page)), None)

    def lineages(self) -> list[Lineage]:
        return lineages(self.changes, self.products)

    def own_history(self, changes: list[AnyRow]) -> History:
        latest = changes[-1]
        why = why_unread(self._row) if self._row else None
        return History(
            url_key=latest.url_key,
            url=latest.url,
            domain=latest.domain,
            label=Label.of(latest),
            changes=changes,
            product=None,
            has_twins=False,
            not_current=why,
            seen_at=self._row.checked_at if self._row and not why else None,
        )

    def history(
        self, lineage: Lineage, product: AnyRow | None, domains: Domains, now: datetime
    ) -> History:
        alike = [each for each in self.products if Label.of(each) == lineage.label]
        statuses = [c for c in self.changes if c.field == "status" and is_about_the_page(c)]
        latest = alike[0] if alike else lineage.changes[-1]
        return History(
            url_key=latest.url_key,
            url=latest.url,
            domain=latest.domain,
            label=lineage.label,
            changes=sorted([*lineage.changes, *statuses], key=attrgetter("id")),
            product=product,
            has_twins=len(alike) > 1,
            not_current=why_not_current(latest, domains, now) if alike else self._why_absent(),
            seen_at=latest.checked_at if alike else None,
        )

    def _why_absent(self) -> NoPrice | None:
        if self._row is None:
            return None
        if len(self.products) != 1:
            other = "the page no longer offers it"
        else:
            name, sku = self.products[0].name or "another product", self.products[0].sku
            other = f"the page now sells {name[:200]}" + (f" (SKU {sku[:64]})" if sku else "")
        return why_unread(self._row) or NoPrice(NoPriceCause.OTHER_PRODUCT, other)


def _points(
    changes: Sequence[AnyRow], product: AnyRow | None, since: datetime | None
) -> Iterator[PricePoint]:
    visits = [{c.field: c for c in rows} for _, rows in groupby(changes, attrgetter("at"))]
    price, stock = _offer_before(visits, product)
    is_absent = bool(visits) and _was_absent(visits[0])
    yield PricePoint(since, None if is_absent else price, stock)
    for number, visit in enumerate(visits, 1):
        if "product" in visit:
            is_absent = visit["product"].new is None
            price, stock = (None, None) if is_absent else _offer_before(visits[number:], product)
        elif "status" in visit:
            is_absent = _is_gone(visit["status"].new)
        price = price_in(visit["price"].new) if "price" in visit else price
        stock = visit["availability"].new if "availability" in visit else stock
        for field in ("price", "availability", "product", "status"):
            if change := visit.get(field):
                yield PricePoint(change.at, None if is_absent else price, stock, change.id)
                break


def _offer_before(
    visits: Sequence[dict[str, AnyRow]], product: AnyRow | None
) -> tuple[Decimal | None, str | None]:
    """A value is recorded only when it changes, so the next change, or the present, tells."""
    known: dict[str, str | None] = {}
    for visit in visits:
        if "product" in visit:
            break
        known = {field: change.old for field, change in visit.items()} | known
    else:
        if product:
            price = None if product.price is None else f"{product.price:f}"
            known = {"price": price, "availability": product.availability} | known
    return price_in(known.get("price")), known.get("availability")


def _was_absent(visit: dict[str, AnyRow]) -> bool:
    return "status" in visit and _is_gone(visit["status"].old)


def _is_gone(status: str | None) -> bool:
    return bool(status and status.isdecimal() and int(status) >= FIRST_GONE_STATUS)
