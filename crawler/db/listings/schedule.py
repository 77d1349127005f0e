"""When listed URLs are due. A claim keeps two workers from queuing the same visit."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Engine, func, or_, select, update

from crawler.clocks import AHEAD
from crawler.db.listings.causes import NoPrice, NoPriceCause
from crawler.db.listings.coverage import IS_WATCHED
from crawler.db.listings.read import LISTINGS
from crawler.db.models import InstallationRow, ListingRow
from crawler.db.sql.bulk_update import update_rows
from crawler.db.sql.columns import storable, utc
from crawler.db.sql.statements import AnyRow, chunks
from crawler.db.sql.transactions import read_rows, read_value, reading, writing

_IS_CLAIMED = ListingRow.claimed_at.is_not(None)


class ListedUrl(NamedTuple):
    """What queuing needs of a listing."""

    url_key: str
    url: str
    has_failed: bool


class ListingOutlook(NamedTuple):
    """What tells when a domain next has visits to queue."""

    oldest_visit: float | None
    """Of the URLs that nobody has claimed; 0 if one has had none."""
    oldest_claim: float | None
    claimed: int


def revision(engine: Engine) -> int:
    return read_value(engine, select(InstallationRow.listings_revision)) or 0


def watched(engine: Engine) -> Iterator[tuple[str, str]]:
    """Each listing's domain and `url_key`."""
    query = select(ListingRow.domain, ListingRow.url_key).where(IS_WATCHED)
    with reading(engine) as connection:
        yield from connection.execute(query.execution_options(yield_per=2000)).tuples()


def listed_urls(engine: Engine, domain: str) -> list[ListedUrl]:
    """Each once, due or not."""
    query = select(ListingRow.url_key, ListingRow.url).where(IS_WATCHED).filter_by(domain=domain)
    urls = {row.url_key: row.url for row in read_rows(engine, query)}
    return [ListedUrl(key, url, has_failed=False) for key, url in urls.items()]


def outlooks(
    connection: Connection, domains: Collection[str] | None = None
) -> dict[str, ListingOutlook]:
    query = select(
        ListingRow.domain,
        func.count().filter(~_IS_CLAIMED & ListingRow.visited_at.is_(None)),
        func.min(ListingRow.visited_at).filter(~_IS_CLAIMED),
        func.min(ListingRow.claimed_at),
        func.count(ListingRow.claimed_at),
    ).where(IS_WATCHED)
    if domains is not None:
        query = query.where(ListingRow.domain.in_(domains))
    return {
        domain: ListingOutlook(
            oldest_visit=0 if unvisited else visited_at.timestamp() if visited_at else None,
            oldest_claim=claimed_at.timestamp() if claimed_at else None,
            claimed=claimed,
        )
        for domain, unvisited, visited_at, claimed_at, claimed in connection.execute(
            query.group_by(ListingRow.domain)
        )
    }


def claim_due(engine: Engine, domain: str, now: float, visited_by: float) -> list[ListedUrl]:
    is_due = or_(ListingRow.visited_at.is_(None), ListingRow.visited_at <= utc(visited_by))
    return _claim(engine, domain, now, ~_IS_CLAIMED & is_due)


def claim_again(
    engine: Engine, domain: str, now: float, claimed_by: float, most: int | None = None
) -> list[ListedUrl]:
    """Takes over the oldest claims."""
    return _claim(engine, domain, now, ListingRow.claimed_at <= utc(claimed_by), most)


def bring_forward(engine: Engine, now: float) -> None:
    """A visit in the future makes its listing due, and a claim in the future has lapsed."""
    for column, value in ((ListingRow.visited_at, None), (ListingRow.claimed_at, utc(1))):
        ids = select(ListingRow.id).where(column > utc(now + AHEAD))
        if read_rows(engine, ids.limit(1)):
            chosen = ListingRow.id.in_(ids.with_for_update(skip_locked=True).correlate(None))
            with writing(engine) as connection:
                connection.execute(update(ListingRow).where(chosen).values({column: value}))


def note_held_up(engine: Engine, reasons: Mapping[str, NoPrice]) -> None:
    """The queued visits of these domains cannot be made, so their prices are not current."""
    for domain, (cause, problem) in reasons.items():
        why = NoPrice(cause, storable(problem))
        is_news = ListingRow.problem.is_distinct_from(why.problem)
        held = _chosen(domain, _IS_CLAIMED & is_news)
        with writing(engine) as connection:
            values = {"cause": why.cause.value, "problem": why.problem, "visited_key": None}
            connection.execute(update(ListingRow).where(held).values(values))


def postpone_staleness(engine: Engine, stale_after: Mapping[str, float]) -> None:
    """After a domain's interval has grown, its prices must last until their next visit.

    A shorter one changes nothing here: the visits that it makes due need their time.
    """
    lasts = {domain: timedelta(seconds=seconds) for domain, seconds in stale_after.items()}
    query = select(*LISTINGS.c["id", "domain", "checked_at", "stale_at"]).order_by(ListingRow.id)
    query = query.where(IS_WATCHED, ListingRow.checked_at.is_not(None))

    def later(rows: Iterable[AnyRow]) -> Iterator[tuple[int, dict[str, object]]]:
        for key, domain, checked_at, stale_at in rows:
            if domain in lasts and stale_at < checked_at + lasts[domain]:
                yield key, {"stale_at": checked_at + lasts[domain]}

    for ids in chunks([key for key, _ in later(read_rows(engine, query))]):
        with writing(engine) as connection:
            locked = connection.execute(query.where(ListingRow.id.in_(ids)).with_for_update())
            update_rows(connection, LISTINGS, "id", later(locked.all()))


def _chosen(
    domain: str, condition: ColumnElement[bool], most: int | None = None
) -> ColumnElement[bool]:
    ids = select(ListingRow.id).where(IS_WATCHED, ListingRow.domain == domain, condition)
    ids = ids.order_by(ListingRow.claimed_at).limit(most).with_for_update(skip_locked=True)
    return ListingRow.id.in_(ids.correlate(None))


def _claim(
    engine: Engine, domain: str, now: float, condition: ColumnElement[bool], most: int | None = None
) -> list[ListedUrl]:
    """Each URL once, the longest unvisited first."""
    claim = update(ListingRow).where(_chosen(domain, condition, most)).values(claimed_at=utc(now))
    returned = (ListingRow.visited_at, ListingRow.id, ListingRow.url_key, ListingRow.url)
    with writing(engine) as connection:
        rows = connection.execute(claim.returning(*returned, ListingRow.cause)).all()
    ordered = sorted(rows, key=lambda row: (row.visited_at or utc(0), row.id))
    return [
        *{
            row.url_key: ListedUrl(row.url_key, row.url, row.cause == NoPriceCause.FAILED)
            for row in ordered
        }.values()
    ]
