"""Stops watching what operators have added, and deletes what is stored of a URL or a domain."""

from collections import Counter
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, Engine, delete, or_, select, update

from crawler.db import models
from crawler.db.listings.added import key_of_listed
from crawler.db.listings.coverage import IS_WATCHED
from crawler.db.listings.read import LISTINGS
from crawler.db.listings.sync import note_change
from crawler.db.models import AddedUrlRow, BodyRow, ChangeRow, ListingRow, PageRow, table_of
from crawler.db.pools.default import HAS_A_POOL
from crawler.db.sql.statements import chunks, lock_name
from crawler.db.sql.transactions import read_rows, writing
from crawler.urls import host_and_parents, host_of, url_key

_OF_PAGES = (PageRow, models.ProductRow, models.DuplicateRow, models.RenderProblemRow, ChangeRow)


@dataclass(frozen=True, slots=True)
class Target:
    """A whole domain, or one URL of it."""

    domain: str
    url: str | None = None

    @property
    def listings(self) -> ColumnElement[bool]:
        if self.url is None:
            return ListingRow.domain == self.domain
        key = key_of_listed(self.url)
        return or_(ListingRow.url_key == key, ListingRow.page_key == key)

    def covers(self, url: str) -> bool:
        if self.url is None:
            return self.domain in host_and_parents(host_of(url))
        return key_of_listed(url) == key_of_listed(self.url)


def listed_keys_leading_to(engine: Engine, target: Target) -> set[str]:
    """Of the listed URLs whose product was last found, or whose last visit ended, at the target."""
    pages = select(PageRow.url_key).filter_by(domain=target.domain)
    keys = pages if target.url is None else [key_of_listed(target.url), url_key(target.url)]
    leads_there = or_(ListingRow.page_key.in_(keys), ListingRow.visited_key.in_(keys))
    return {key for (key,) in read_rows(engine, select(ListingRow.url_key).where(leads_there))}


def forget_added(engine: Engine, target: Target) -> int:
    """Start URLs and listings alike. Returns how many there were."""
    added = read_rows(engine, select(AddedUrlRow.id, AddedUrlRow.url))
    with writing(engine) as connection:
        lock_name(connection, LISTINGS.name)
        starts = sum(_remove_start_url(connection, key) for key, url in added if target.covers(url))
        by_hand = update(ListingRow).where(target.listings, IS_WATCHED, ListingRow.line.is_(None))
        listed = connection.execute(by_hand.values(is_watched=False)).rowcount
        note_change(connection)
    return starts + listed


def remove_added_url(engine: Engine, added_id: int) -> bool:
    """Of one start URL. Returns whether it existed."""
    with writing(engine) as connection:
        is_removed = _remove_start_url(connection, added_id)
        note_change(connection)
    return is_removed


def delete_rows(engine: Engine, target: Target) -> Counter[str]:
    """Its pages, products, changes, evidence and listings. Returns the counts by table.

    Attempts stay until they expire, since budgets and costs are worked out from them.
    """
    deleted = Counter[str]()
    with writing(engine) as connection:
        lock_name(connection, LISTINGS.name)
        keys = _page_keys(connection, target)
        evidence = select(ChangeRow.content_hash).where(_of_pages(ChangeRow, target, keys))
        bodies = set(filter(None, connection.scalars(evidence)))
        for model in _OF_PAGES:
            gone = connection.execute(delete(model).where(_of_pages(model, target, keys)))
            deleted[model.__tablename__] = gone.rowcount
        deleted["listings"] = connection.execute(delete(ListingRow).where(target.listings)).rowcount
        in_use = select(ChangeRow.content_hash).where(ChangeRow.content_hash.is_not(None))
        for some in chunks(sorted(bodies - set(connection.scalars(in_use)) if bodies else ())):
            connection.execute(delete(BodyRow).where(BodyRow.content_hash.in_(some)))
        if target.url is None:
            connection.execute(delete(models.DomainStateRow).filter_by(domain=target.domain))
            connection.execute(delete(models.RenderPatternRow).filter_by(domain=target.domain))
            connection.execute(delete(models.CatalogueRow).filter_by(domain=target.domain))
            _unregister(connection, target.domain)
        note_change(connection)
    return +deleted


def _remove_start_url(connection: Connection, added_id: int) -> bool:
    """If the config leads to its page too, a crawl takes that up again."""
    removal = delete(AddedUrlRow).filter_by(id=added_id).returning(AddedUrlRow.url)
    if url := connection.scalar(removal):
        is_its_page = or_(PageRow.url_key == key_of_listed(url), PageRow.entry_url == url)
        unscheduled = {"is_watched": False, "visit_interval": None, "next_visit_at": None}
        connection.execute(update(PageRow).where(is_its_page).values(unscheduled))
    return url is not None


def _unregister(connection: Connection, domain: str) -> None:
    """Not one with a pool, a pause or a way of its own, which must hold if it comes back."""
    row = models.DomainRow
    is_plain = row.is_active & ~HAS_A_POOL & ~row.skips_default_pool
    connection.execute(delete(row).where(row.domain_name == domain, is_plain))


def _page_keys(connection: Connection, target: Target) -> set[str]:
    """A URL's own page, and those to which it has led, unless another listing has them."""
    if target.url is None:
        return set()
    led_to = select(PageRow.url_key).where(
        PageRow.is_only_listed | ~PageRow.is_watched,
        or_(
            PageRow.url_key.in_(select(ListingRow.page_key).where(target.listings)),
            (PageRow.domain == target.domain) & (PageRow.entry_url == target.url),
        ),
    )
    of_others = select(ListingRow.page_key).where(~target.listings, ListingRow.page_key.in_(led_to))
    keys = set(connection.scalars(led_to)).difference(connection.scalars(of_others))
    return keys | {key_of_listed(target.url), url_key(target.url)}


def _of_pages(model: type[models.Base], target: Target, keys: set[str]) -> ColumnElement[bool]:
    columns = table_of(model).c
    return columns.url_key.in_(keys) if target.url else columns.domain == target.domain
