"""Makes the revisit of a stored page conditional when the cache no longer has its body.

The page's reading is kept with its validators, so a 304 yields the same item and links as ever.
"""

import threading
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

from scrapy.crawler import Crawler
from sqlalchemy import Engine

from crawler.cache import policy
from crawler.cache.entry import CacheEntry, hash_of, short_key
from crawler.cache.threaded import DatabaseLookups
from crawler.db.read.validators import keys_with_validators, last_visits
from crawler.db.write.records import Validators
from crawler.engine.flight import Flight, QueuedFlight
from crawler.engine.job import Job
from crawler.engine.scrapy_private.body_readers import project_sees_responses
from crawler.errors import TreadlightError
from crawler.extraction.reading import Reading
from crawler.extraction.shells import Appearance
from crawler.fetching.content import PageContent, recall_without_body, rules_hash
from crawler.fetching.page_loads import prices_of
from crawler.key_set import KeySet

_KEPT_HEADERS = ("etag", "last-modified", "content-type", "x-robots-tag")


class KeptValidators:
    """What to keep of a visit, and what has been kept for a request."""

    def __init__(self, *, crawler: Crawler, job: Job, database: Engine) -> None:
        self._crawler = crawler
        self._job = job
        self._database = database
        self._lookups = DatabaseLookups(partial(last_visits, database), what="stored validators")
        # Knowing what is not there saves a first pass a query for every few pages.
        self._listed: KeySet | None = None
        if job.hooks.crawls_config and not job.watching:  # A watch revisits what others store.
            threading.Thread(target=self._list, name="validator-lister", daemon=True).start()

    def to_keep(self, flight: Flight) -> Validators | None:
        """Of a page that has been read. None if a 304 alone could not stand for it."""
        entry = flight.cached
        page = entry and flight.content_of(entry.body)
        if not (entry and page and page.packed and policy.validators(entry)):
            return None
        if not self._applies_to(flight) or _may_need_scripts(flight, page.reading):
            return None
        return Validators(
            cache_key=flight.cache_key,
            content_hash=entry.content_hash,
            terms=_terms(flight),
            is_new_visitors=entry.is_new_visitors if entry.personal else None,
            headers=[
                [name, value]
                for name in _KEPT_HEADERS
                if name in entry.headers
                for value in entry.repeated.get(name, [entry.headers[name]])
            ],
            reading=page.packed,
        )

    def may_have(self, flight: Flight) -> bool:
        is_listed = self._listed is None or short_key(flight.cache_key) in self._listed
        return is_listed and self._applies_to(flight)

    async def recall(self, flight: Flight) -> tuple[CacheEntry, PageContent] | None:
        """The stored page as an entry with no body, if it was read as this visit would read it."""
        visit = await self._lookups.get(flight.cache_key)
        if visit is None or (kept := visit.validators).terms != _terms(flight):
            return None
        if kept.is_new_visitors not in (None, self._job.is_new_visitor(flight)):
            return None
        entry = policy.new_entry(
            url=flight.request.url,
            status=200,
            headers=[(name, value) for name, value in kept.headers],
            body=b"",
            now=visit.fetched_at,
            proxy_id=visit.proxy_id,
            personal=kept.is_new_visitors is not None,
            is_new_visitors=bool(kept.is_new_visitors),
            content_hash=kept.content_hash,
        )
        entry = replace(entry, checked_time=visit.checked_at, reading=kept.reading)
        page = recall_without_body(entry, flight.options)
        return (entry, page) if page else None

    def close(self) -> None:
        self._lookups.close()

    def _applies_to(self, flight: Flight) -> bool:
        request = flight.request
        is_for_parse = isinstance(flight, QueuedFlight) and not request.callback
        return is_for_parse and self._reading_suffices and self._job.hooks.is_page(request)

    @cached_property
    def _reading_suffices(self) -> bool:
        return self._job.hooks.needs_only_reading() and not project_sees_responses(self._crawler)

    def _list(self) -> None:
        with suppress(TreadlightError):  # Then every lookup asks the database.
            self._listed = KeySet(map(short_key, keys_with_validators(self._database)))


def _terms(flight: Flight) -> str:
    """All our own settings and code that have a say in what a body comes to."""
    options = flight.options
    markers = options.blocked_if, options.not_blocked_if
    return hash_of(f"{rules_hash(options)} {flight.render} {markers!a}".encode())[:32]


def _may_need_scripts(flight: Flight, reading: Reading) -> bool:
    """Whether it is rendered, or `render: auto` may yet decide to."""
    if not flight.may_render or flight.recalled:
        return False
    if flight.render == "always" or flight.rendering or flight.cache == "hit":
        return True  # A hit may be a rendered page.
    return not (prices_of(reading) or flight.appearance is Appearance.STATIC)
