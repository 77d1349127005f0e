import asyncio
import logging
from dataclasses import replace
from datetime import datetime
from itertools import count
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy import Request, signals
from scrapy.crawler import Crawler

from crawler.cache.entry import hash_of
from crawler.db.write.records import ItemsRecord, PageRecord, ReadingRules, RowRecord
from crawler.engine.commit import flight_of
from crawler.engine.flight import Flight
from crawler.engine.keys import FED, IS_START, LISTED, REVISIT
from crawler.engine.page_item import PageItem
from crawler.engine.run import Run
from crawler.engine.typed_items import TypedItems
from crawler.errors import TreadlightError
from crawler.fetching.content import PageContent, rules_hash, with_reading
from crawler.politeness.confirming import Confirmation, hash_of_prices
from crawler.politeness.ticket import Look
from crawler.product import Product
from pipelines.tables import ItemTables

logger = logging.getLogger(__name__)

_WATCH_PATIENCE = 600
"""Seconds until a watch, which has no end to do it at, names the tables that got no item."""

_INCIDENTAL = (b"Accept-Encoding", b"Proxy-Authorization", b"Referer", b"User-Agent")


class StorePipeline:
    """Gathers each request's items, to be committed together before its lease is acknowledged."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._start_items = count()
        self._started_at = run.frontier.wall()
        self._tables = ItemTables(run.config.tables, run.job, run.database, run.frontier.wall)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        pipeline = cls(Run.of(crawler))
        # Unlike process_item, this signal names the response, and comes after every pipeline.
        crawler.signals.connect(pipeline.store, signals.item_scraped)
        crawler.signals.connect(pipeline._opened, signals.spider_opened)
        crawler.signals.connect(pipeline._warn_of_unused_tables, signals.spider_closed)
        return pipeline

    def _opened(self) -> None:
        if self._run.job.watching and self._run.config.tables:
            self._run.in_background(self._warn_later())

    async def _warn_later(self) -> None:
        await asyncio.sleep(_WATCH_PATIENCE)
        self._warn_of_unused_tables()

    def _warn_of_unused_tables(self) -> None:
        if self._run.tallies.by_domain:  # Or other workers have had all the pages.
            self._tables.warn_of_unused()

    def store(self, item: Any, response: Any) -> None:
        if item is None:
            self._run.tallies.warn(logger, "A pipeline returned no item, so none is stored for it")
            return
        flight = flight_of(response) if response else None
        try:
            if flight is None:
                self._store_start_item(item)
            elif isinstance(item, PageItem):
                flight.records.append(self._page_record(item, flight))
            else:
                self._gather(item, flight, response)
        except Exception as error:  # Scrapy would log it, and the page would pass for stored.
            self._failed(item, flight, error)

    def _failed(self, item: Any, flight: Flight | None, error: Exception) -> None:
        reason = f"its {type(item).__name__} cannot be stored: {error}"
        if flight:
            flight.give_up(reason)
        if isinstance(error, TreadlightError):  # About a table, so every such item would meet it.
            self._run.fail(error)
        elif flight is None:
            self._run.error = self._run.error or TreadlightError(f"start() failed: {reason}")

    def _gather(self, item: Any, flight: Flight, response: Any) -> None:
        name, fields = _fields(item)
        job = self._run.job
        typed = flight.typed = flight.typed or TypedItems(job.spider.name, job.identity)
        typed.rows += [(layout, fields) for layout in self._tables.layouts_for(item, fields)]
        if isinstance(item, Product):
            typed.products.append(fields)
            typed.visitor = typed.visitor or _visitor_of(flight.request)
            typed.body = getattr(response, "body", b"") if self._keeps_evidence else b""
            typed.proxy, typed.proxy_id = _proxy_of(flight)
        flight.items.append((name, fields))

    @property
    def _keeps_evidence(self) -> bool:
        return bool(self._run.config.evidence_retention and self._run.config.evidence_max_size)

    def _page_record(self, page: PageItem, flight: Flight) -> PageRecord:
        entry = flight.from_catalogue
        record = _as_piped(entry, page) if entry else _record_of(page, flight, self._started_at)
        if not entry:
            record.validators = self._run.validators.to_keep(flight)
        if not self._keeps_evidence:
            record.body = b""
        if flight.options.confirm_changes and record.products and not entry:
            check = flight.confirmation = _confirmation(record, flight, self._run.frontier.wall())
            record.is_unconfirmed, record.if_held = not check.is_confirmed, check.why_unconfirmed
        return record

    def _store_start_item(self, item: Any) -> None:
        run, key = self._run, f"start-{next(self._start_items)}"
        name, fields = _fields(item)
        items = ItemsRecord(run.job.crawl, "", 0, key, None, run.frontier.wall(), [(name, fields)])
        rows = (RowRecord(items, each, fields) for each in self._tables.layouts_for(item, fields))
        run.writer.submit([items, *rows])


def _fields(item: Any) -> tuple[str, dict[str, Any]]:
    adapter = ItemAdapter(item)
    try:
        return type(item).__name__, adapter.asdict()
    except Exception:  # It contains itself, say. The writer sets it aside and names the field.
        return type(item).__name__, dict(adapter)


def _visitor_of(request: Request) -> str:
    """A hash of what may select another offer at the same URL."""
    headers = sorted(each for each in request.headers.items() if each[0] not in _INCIDENTAL)
    return hash_of(ascii((headers, request.cookies, request.meta.get("proxy"))).encode())[:16]


def _proxy_of(flight: Flight) -> tuple[str | None, int | None]:
    """Its address and its id."""
    proxy = flight.route.proxy
    return proxy.address if proxy else None, (flight.cached or flight.route).proxy_id


def _record_of(page: PageItem, flight: Flight, started_at: float) -> PageRecord:
    meta, (proxy, proxy_id) = flight.request.meta, _proxy_of(flight)
    record = PageRecord(
        url=page.url,
        domain=page.domain,
        status=page.status,
        title=page.title,
        text=page.text,
        content_hash=page.content_hash,
        fetched_at=datetime.fromisoformat(page.fetched_at).timestamp(),
        checked_at=datetime.fromisoformat(page.checked_at).timestamp(),
        depth=meta.get("depth", 0),
        proxy_id=proxy_id,
        proxy=proxy,
        entry_url=_entry_url(flight, page.url),
        recrawl=flight.recrawl,
        products=[Product.from_exported(product) for product in page.products],
        broken=page.broken,
        rules_hash=rules_hash(flight.options),
        canonical=flight.canonical,
        is_listed=IS_START in meta or FED in meta or LISTED in meta,
        is_crawled=LISTED not in meta,
        approach=flight.approach,
        run_started_at=started_at,
    )
    if flight.page:
        _add_from_body(record, page, flight, *flight.page)
    return record


def _as_piped(entry: PageRecord, page: PageItem) -> PageRecord:
    """A catalogue's entry, with what the pipelines have made of its item."""
    products = [Product.from_exported(product) for product in page.products]
    return replace(entry, url=page.url, title=page.title, text=page.text, products=products)


def _add_from_body(
    record: PageRecord, item: PageItem, flight: Flight, body: bytes, content: PageContent
) -> None:
    """What the item leaves out. It holds only as far as no pipeline has changed the item."""
    reading = content.reading
    if record.products:
        record.body, record.is_list = body, reading.is_list
    else:
        record.problem = reading.problem
    if item.text == reading.text:
        record.text_hash = reading.own_text_hash
        if flight.earlier_page and (item.title, item.products) == (reading.title, reading.products):
            earlier = record.earlier = with_reading(record, flight.earlier_page, flight.options)
            if flight.cache == "miss":  # It was unfit: it clears the old reading, and no more.
                earlier.rules_hash = str(ReadingRules.of(record.rules_hash)._replace(reader=""))


def _confirmation(record: PageRecord, flight: Flight, now: float) -> Confirmation:
    pool, proxy = flight.route.pool, flight.route.proxy
    may_switch = pool and record.proxy_id and not flight.options.sticky
    return Confirmation(
        earlier=flight.ticket.looks,
        look=Look(record.proxy_id, hash_of_prices(record.products)),
        has_other_proxy=bool(
            pool and may_switch and pool.has_other_than(record.proxy_id or 0, now)
        ),
        is_rotating=bool(may_switch and proxy and proxy.is_rotating),
    )


def _entry_url(flight: Flight, url: str) -> str | None:
    meta = flight.request.meta
    first: str | None = meta.get(REVISIT) or next(iter(meta.get("redirect_urls", ())), None)
    return None if first in (url, flight.request.url) else first
