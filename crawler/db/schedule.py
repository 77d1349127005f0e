"""When stored pages are due. A claim keeps two workers from queuing the same visit."""

import pickle
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

from sqlalchemy import Connection, Engine, bindparam, func, select, update

from crawler.clocks import AHEAD
from crawler.db.models import AddedUrlRow, PageRow, table_of
from crawler.db.sql.columns import UtcDateTime, utc
from crawler.db.sql.statements import chunks
from crawler.db.sql.transactions import read_rows, reading, writing
from crawler.db.write.records import OF_CATALOGUE
from crawler.urls import url_key

BATCH = 2000
_SPOOLED_IN_MEMORY = 4 * 2**20


class KnownPage(NamedTuple):
    """What scheduling needs of a stored page."""

    url_key: str
    url: str
    entry_url: str | None
    depth: int
    proxy_id: int | None
    checked_at: datetime
    visit_interval: float | None
    next_visit_at: datetime | None
    is_claimed: bool
    is_watched: bool
    crawl: str | None
    start_key: int | None


@dataclass(frozen=True, slots=True)
class Outlook:
    """When a domain next has visits to queue."""

    next_at: float | None
    """When the first page that nobody has claimed is due."""
    claimed: int
    """All claimed pages, or 0 while no claim has run out."""


_PAGES = table_of(PageRow)
_KNOWN = select(*_PAGES.c[KnownPage._fields])
_RESCHEDULE = update(_PAGES).where(
    _PAGES.c.url_key == bindparam("key"),
    # Not over the schedule of a visit that has ended since the page was read.
    _PAGES.c.checked_at == bindparam("as_of", type_=UtcDateTime()),
)


def known_pages(engine: Engine, domains: Iterable[str]) -> Iterator[tuple[str, list[KnownPage]]]:
    """The stored pages of these domains, in batches of one domain each.

    All are read first. A caller that wrote while this held a connection would need two at once,
    and workers that did so together could use up a pgbouncer's pool and wait for each other.
    """
    with SpooledTemporaryFile(_SPOOLED_IN_MEMORY) as spool:
        batches = 0
        for batch in _known_rows(engine, domains):
            pickle.dump(batch, spool)
            batches += 1
        spool.seek(0)
        for _ in range(batches):
            domain, rows = pickle.load(spool)
            yield domain, [KnownPage(*row) for row in rows]


def _known_rows(engine: Engine, domains: Iterable[str]) -> Iterator[tuple[str, list[object]]]:
    with reading(engine) as connection:
        stored = set(connection.scalars(select(PageRow.domain).distinct()))
        for domain in stored.intersection(domains):
            query = _KNOWN.filter_by(domain=domain, is_only_listed=False)
            for rows in connection.execute(query.execution_options(yield_per=BATCH)).partitions():
                yield domain, [tuple(row) for row in rows]


def reschedule(engine: Engine, visits: Sequence[tuple[KnownPage, float]]) -> None:
    """Give each page its interval under today's config."""
    rows = [
        {
            "key": page.url_key,
            "as_of": page.checked_at,
            "visit_interval": interval,
            "next_visit_at": utc(page.checked_at.timestamp() + interval),
        }
        for page, interval in sorted(visits, key=lambda visit: visit[0].url_key)
    ]
    with writing(engine) as connection:
        connection.execute(_RESCHEDULE, rows)


def bring_forward(engine: Engine, claims_last: Mapping[str, float], now: float) -> None:
    """Makes due the pages visited in the future, or claimed for longer than their domain's are."""
    is_visit_ahead = PageRow.checked_at > utc(now + AHEAD)
    is_waiting = PageRow.next_visit_at > utc(now + AHEAD)
    candidates = select(PageRow.domain).where(is_waiting, is_visit_ahead | PageRow.is_claimed)
    for domain in claims_last.keys() & {d for (d,) in read_rows(engine, candidates.distinct())}:
        lapses_late = PageRow.next_visit_at > utc(now + AHEAD + claims_last[domain])
        keys = select(PageRow.url_key).filter_by(domain=domain)
        keys = keys.where(is_waiting, is_visit_ahead | (PageRow.is_claimed & lapses_late))
        chosen = PageRow.url_key.in_(keys.with_for_update(skip_locked=True).correlate(None))
        with writing(engine) as connection:
            connection.execute(update(PageRow).where(chosen).values(next_visit_at=utc(now)))


def unschedule(engine: Engine, pages: Sequence[KnownPage]) -> None:
    _set(engine, pages, visit_interval=None, next_visit_at=None, is_claimed=False)


def mark_watched(engine: Engine, pages: Sequence[KnownPage], *, is_watched: bool) -> None:
    _set(engine, pages, is_watched=is_watched)


def among_added(engine: Engine, pages: Sequence[KnownPage]) -> set[KnownPage]:
    """Those that a URL added through the API leads to."""
    keys = [(page, {page.url_key, url_key(page.entry_url or page.url)}) for page in pages]
    query, added = select(AddedUrlRow.url_key), set[str]()
    with reading(engine) as connection:
        for some in chunks([key for _, own in keys for key in own]):
            added.update(connection.scalars(query.where(AddedUrlRow.url_key.in_(some))))
    return {page for page, own in keys if own & added}


def outlooks(engine: Engine, domains: Iterable[str], now: float) -> dict[str, Outlook]:
    with reading(engine) as connection:
        return {domain: _outlook(connection, domain, now) for domain in domains}


def _outlook(connection: Connection, domain: str, now: float) -> Outlook:
    scheduled = select(PageRow.next_visit_at).where(
        PageRow.domain == domain, PageRow.next_visit_at.is_not(None)
    )
    first = scheduled.order_by(PageRow.next_visit_at).limit(1)
    run_out = first.filter_by(is_claimed=True).where(PageRow.next_visit_at <= utc(now))
    count = scheduled.filter_by(is_claimed=True).with_only_columns(func.count())
    claimed = connection.execute(count).scalar_one() if connection.scalar(run_out) else 0
    next_at = connection.scalar(first.filter_by(is_claimed=False))
    return Outlook(next_at.timestamp() if next_at else None, claimed)


def claim_due(
    engine: Engine, domain: str, now: float, until: float, lost_claims: int = 0
) -> list[KnownPage]:
    """The due pages, and the oldest `lost_claims` of those whose visit stored nothing."""
    due = _KNOWN.where(PageRow.domain == domain, PageRow.next_visit_at <= utc(now))
    due = due.order_by(PageRow.next_visit_at).with_for_update(skip_locked=True)
    with writing(engine) as connection:
        pages = [
            KnownPage(*row)
            for is_claimed, most in ((False, BATCH), (True, min(lost_claims, BATCH)))
            for row in connection.execute(due.filter_by(is_claimed=is_claimed).limit(most))
        ]
        _claim(connection, pages, until)
    return pages


def claim_modified(
    engine: Engine, lastmods: Mapping[str, float], due_after: float, until: float
) -> list[KnownPage]:
    """The pages that are not due yet, but that a sitemap says have changed since their visit."""
    by_key = {url_key(url): lastmod for url, lastmod in lastmods.items()}
    waiting = _KNOWN.where(PageRow.next_visit_at > utc(due_after), ~PageRow.is_claimed)
    claimed = []
    for keys in chunks(sorted(by_key), BATCH):
        listed = waiting.where(PageRow.url_key.in_(keys))
        with writing(engine) as connection:
            rows = connection.execute(listed.with_for_update(skip_locked=True))
            pages = [KnownPage(*r) for r in rows if r.checked_at.timestamp() < by_key[r.url_key]]
            _claim(connection, pages, until)
        claimed += pages
    return claimed


def visits_per_hour(engine: Engine, only: str | None = None) -> dict[str, tuple[int, float]]:
    """By domain: its scheduled pages, and the visits an hour that they ask for.

    Those that a catalogue covers ask for none.
    """
    is_by_page = ~func.coalesce(PageRow.rules_hash, "").contains(f"/{OF_CATALOGUE}")
    query = (
        select(PageRow.domain, func.count(), func.sum(3600 / PageRow.visit_interval))
        .where(PageRow.visit_interval > 0, is_by_page)
        .group_by(PageRow.domain)
    )
    query = query.filter_by(domain=only) if only else query
    return {domain: (pages, float(n)) for domain, pages, n in read_rows(engine, query)}


def _set(engine: Engine, pages: Sequence[KnownPage], **values: object) -> None:
    rows = [{"key": page.url_key, "as_of": page.checked_at} for page in sorted(pages)]
    with writing(engine) as connection:
        connection.execute(_RESCHEDULE.values(values), rows)


def _claim(connection: Connection, pages: list[KnownPage], until: float) -> None:
    if pages:
        chosen = update(_PAGES).where(_PAGES.c.url_key.in_([page.url_key for page in pages]))
        connection.execute(chosen.values(is_claimed=True, next_visit_at=utc(until)))
