"""Stores believed entries as pages, through the project's pipelines, a batch at a time."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial

from scrapy.core.scraper import Scraper
from scrapy.http import Response

from crawler.cache.entry import hash_of
from crawler.config.domains import Domains
from crawler.db.write.records import (
    Approach,
    IntervalBounds,
    ListedRecord,
    PageRecord,
    ReadingRules,
    Record,
)
from crawler.db.write.writer import Writer
from crawler.engine.flight import Flight
from crawler.engine.job import Job
from crawler.engine.page_item import PageItem
from crawler.fetching.content import rules_hash
from crawler.monitoring.words import iso_time
from crawler.spiders.site.catalogues.covered import key_of_link, key_of_listing, key_of_revisit
from crawler.spiders.site.catalogues.page_urls import variants_at
from crawler.spiders.site.catalogues.paging import SeenEntry
from crawler.spiders.site.catalogues.wanted import PageTarget

_PER_COMMIT = 250
_PER_TURN = 10
_POLL = 1.0


@dataclass(kw_only=True)
class EntryStore:
    """One round's writes. `response` is that of its queued request, whose flight gathers them."""

    job: Job
    domains: Domains
    writer: Writer
    scraper: Scraper
    response: Response
    flight: Flight
    recrawl: IntervalBounds | None
    started_at: float
    covered: set[int] = field(default_factory=set)
    _count: int = 0

    async def add(
        self, seen: SeenEntry, targets: Sequence[PageTarget], currency: str | None
    ) -> bool:
        """Returns whether it covers its page, which it does not if a pipeline has raised."""
        flight, is_covered = self.flight, False
        body = _evidence(seen, currency)
        for target in targets:
            before, decision = len(flight.records), flight.decision
            flight.from_catalogue = record = self._record(seen, target, currency, body)
            await self.scraper.start_itemproc_async(_item_of(record), response=self.response)
            if flight.has_failed:
                flight.decision = decision
                continue
            if target.is_crawled:
                is_covered = True
                self.covered |= {key_of_link(target.url), key_of_revisit(target.url)}
            for page in flight.records[before:]:
                assert isinstance(page, PageRecord)
                flight.records += (self._visit(key, page) for key in target.listings)
                self.covered.update(map(key_of_listing, target.listings))
        self._count += 1
        if len(flight.records) >= _PER_COMMIT:
            await self.commit()
        elif self._count % _PER_TURN == 0:
            await asyncio.sleep(0)
        return is_covered

    async def commit(self, *further: Record) -> None:
        records, self.flight.records = [*self.flight.records, *further], []
        done, loop = asyncio.Event(), asyncio.get_running_loop()
        self.writer.submit(records, partial(loop.call_soon_threadsafe, done.set))
        waiting = asyncio.ensure_future(done.wait())
        while not (await asyncio.wait([waiting], timeout=_POLL))[0]:
            if self.writer.error:
                waiting.cancel()
                raise self.writer.error

    def _record(
        self, seen: SeenEntry, target: PageTarget, currency: str | None, body: bytes
    ) -> PageRecord:
        job, reply, stored = self.job, seen.replies[0], target.stored
        products = [each.product for each in variants_at(target.url, seen.entry) or ()]
        at = datetime.fromisoformat(iso_time(seen.checked_at)).timestamp()
        rules = ReadingRules.of(rules_hash(self.flight.options)).of_catalogue()
        is_own = target.is_crawled and job.identity
        return PageRecord(
            url=target.url,
            domain=self.flight.domain,
            status=200,
            title=seen.entry.name,
            text="",
            content_hash=hash_of(body),
            fetched_at=at,
            checked_at=at,
            depth=stored.depth if stored else 0,
            proxy_id=reply.proxy_id,
            proxy=reply.proxy,
            entry_url=stored.entry_url if stored else None,
            recrawl=self.recrawl if target.is_crawled else None,
            products=[replace(each, currency=each.currency or currency) for each in products],
            rules_hash=str(rules),
            body=body,
            is_crawled=target.is_crawled,
            approach=Approach(job.identity or "", job.is_main) if is_own else None,
            run_started_at=self.started_at,
        )

    def _visit(self, listing: str, page: PageRecord) -> ListedRecord:
        stale_after = self.domains.stale_after(page.domain, watching=self.job.watching)
        at = max(page.at, self.started_at)
        return ListedRecord(url_key=listing, url=page.url, at=at, stale_after=stale_after)


def _item_of(record: PageRecord) -> PageItem:
    return PageItem(
        url=record.url,
        domain=record.domain,
        status=record.status,
        title=record.title,
        text=record.text,
        content_hash=record.content_hash,
        fetched_at=iso_time(record.fetched_at),
        checked_at=iso_time(record.checked_at),
        products=[each.exported() for each in record.products],
    )


def _evidence(seen: SeenEntry, currency: str | None) -> bytes:
    """The product's own records, and not the megabytes around them."""
    entry, own = seen.entry, seen.replies[0]
    ids = [each.id for each in entry.variants] if entry.parent else []
    variations = (r.page.records[i] for r in seen.replies[1:] for i in ids if i in r.page.records)
    records = ",".join([own.page.records[entry.id], *variations])
    head = json.dumps({"catalogue": own.url, "currency_of_pages": currency})
    return f'{head[:-1]}, "records": [{records}]}}'.encode()
