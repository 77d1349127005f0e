from datetime import datetime
from itertools import count
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy import signals
from scrapy.crawler import Crawler

from crawler.config.fields import hash_of_rules
from crawler.db.write.records import ItemsRecord, PageRecord
from crawler.engine.flight import Flight
from crawler.engine.keys import FLIGHT, REVISIT
from crawler.engine.page_item import PageItem
from crawler.engine.run import Run
from crawler.product import Product


class StorePipeline:
    """Gathers each request's items, to be committed together before its lease is acknowledged."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._start_items = count()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        pipeline = cls(Run.of(crawler))
        # Unlike process_item, this signal names the response, and comes after every pipeline.
        crawler.signals.connect(pipeline.store, signals.item_scraped)
        return pipeline

    def store(self, item: Any, response: Any) -> None:
        if item is None:
            return
        flight: Flight | None = response.request.meta.get(FLIGHT) if response else None
        if flight is None:
            self._store_start_item(item)
        elif isinstance(item, PageItem):
            flight.records.append(_page_record(item, flight))
        else:
            flight.items.append(_fields(item))

    def _store_start_item(self, item: Any) -> None:
        run, key = self._run, f"start-{next(self._start_items)}"
        now = run.frontier.now()
        run.writer.submit([ItemsRecord(run.job.crawl, "", 0, key, None, now, [_fields(item)])])


def _fields(item: Any) -> tuple[str, dict[str, Any]]:
    adapter = ItemAdapter(item)
    try:
        return type(item).__name__, adapter.asdict()
    except Exception:  # It contains itself, say. The writer sets it aside and names the field.
        return type(item).__name__, dict(adapter)


def _page_record(page: PageItem, flight: Flight) -> PageRecord:
    return PageRecord(
        url=page.url,
        domain=page.domain,
        status=page.status,
        title=page.title,
        text=page.text,
        content_hash=page.content_hash,
        fetched_at=datetime.fromisoformat(page.fetched_at).timestamp(),
        checked_at=datetime.fromisoformat(page.checked_at).timestamp(),
        depth=flight.request.meta.get("depth", 0),
        proxy_id=flight.cached.proxy_id if flight.cached else flight.route.proxy_id,
        entry_url=_entry_url(flight),
        recrawl=flight.recrawl,
        products=[Product.from_exported(product) for product in page.products],
        broken=page.broken,
        rules_hash=hash_of_rules(flight.options.fields),
    )


def _entry_url(flight: Flight) -> str | None:
    meta = flight.request.meta
    first: str | None = meta.get(REVISIT) or next(iter(meta.get("redirect_urls", ())), None)
    return None if first == flight.request.url else first
