import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from scrapy import Request
from scrapy.http import Headers, Response

from crawler.cache import policy
from crawler.cache.entry import CacheEntry, rendered_key
from crawler.cache.storage import Delete, Put, Touch
from crawler.clocks import AHEAD
from crawler.engine.enqueue.serialise import cargo_of
from crawler.engine.flight import Flight
from crawler.engine.http.foreign import foreign_handlers
from crawler.engine.http.handler import response_class
from crawler.engine.keys import CACHE_OPT_IN, FRESH_SINCE, LISTED, MODIFIED_AT
from crawler.engine.run import Run
from crawler.fetching.content import has_current_reading, is_block_page, read_entry
from crawler.fetching.readers.processes import ReaderLost
from crawler.monitoring.request_log import LogLine
from crawler.monitoring.tally import Count
from crawler.politeness.verdict import Verdict
from crawler.urls import without_credentials
from middlewares.base import RunComponent
from middlewares.cache_rules import ProjectRules, SiteRules

T = TypeVar("T")

# In title case, as Scrapy keeps them.
_NOT_THE_WHOLE_PAGE = {b"Range", b"If-None-Match", b"If-Modified-Since"}
_CREDENTIALS = {b"Authorization", b"Cookie", b"X-Api-Key"}


class CacheMiddleware(RunComponent):
    """Serves fresh pages from the cache, revalidates older ones, and stores those judged `ok`."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._domains_with_cookies: set[str] = set()
        self._has_foreign_handler = bool(foreign_handlers(run.crawler.settings))
        self._keeps_stats = run.crawler.settings.getbool("HTTPCACHE_ENABLED")
        # In one run, a listed URL and its shop's own crawl need not both ask for a page.
        shares_visits = (
            run.config.watchlist and run.job.hooks.has_listings() and not run.job.watching
        )
        self._shares_visits_since = run.frontier.wall() if shares_visits else math.inf
        self._rules = SiteRules()
        if run.job.is_users_spider:
            settings = run.crawler.settings
            self._rules = ProjectRules(settings, has_other_workers=run.frontier.is_shared)

    async def process_request(self, request: Request) -> Response | None:
        flight = Flight.of(request)
        if not self._may_cache(flight):
            return None
        key = flight.cache_key = self._rules.key(flight)
        is_repeat = self._rules.is_repeat(flight)
        entry = await self.run.caches.get(flight.options, key)
        is_cached = entry is not None
        try:
            if entry and await self._is_unfit(flight, entry):
                self.run.caches.submit(flight.options, Delete(key))
            elif entry and self._is_for(flight, entry):
                flight.cached, flight.cache = entry, "stale"
                # A 304 may stand for the date alone: not for this visitor, nor this very second.
                asks_in_full = flight.ticket.looks or is_repeat
                return None if asks_in_full else await self._answer_or_revalidate(flight, entry)
        except ReaderLost:
            flight.cached = flight.earlier_page = None
        flight.cache = "miss"
        self._count("miss")
        # What made an entry unfit holds for the stored page, and a look needs a body.
        if is_cached or flight.ticket.looks or not self.run.validators.may_have(flight):
            return None
        return await self._recall(flight)

    def process_response(self, request: Request, response: Response) -> Response:
        flight = Flight.of(request)
        reply = flight.transfer.reply if flight.transfer else None
        headers = reply.fields if reply else []
        if (reply and "set-cookie" in reply.headers) or b"Cookie" in request.headers:
            self._domains_with_cookies.add(flight.domain)
        if flight.cache in ("off", "hit") or not flight.judgement or not flight.transfer:
            return response
        caches, key, now = self.run.caches, flight.cache_key, flight.transfer.seen_at
        verdict, stale, flight.cached = flight.judgement.verdict, flight.cached, None
        if verdict is Verdict.NOT_MODIFIED and flight.recalled:
            entry, content = flight.recalled
            flight.cached = policy.revalidated(entry, headers, now, flight.route.proxy_id)
            flight.page = (entry.body, content)
            self._count("revalidate")
            return self._response(request, flight.cached, response)
        flight.recalled = None
        if verdict is Verdict.NOT_MODIFIED and stale:
            flight.cached = policy.revalidated(stale, headers, now, flight.route.proxy_id)
            caches.submit(flight.options, _change(key, stale, self._read(flight, flight.cached)))
            self._count("revalidate")
            return self._response(request, flight.cached, response)
        if verdict is Verdict.OK and response.status == 200 and not response.flags:
            page = flight.content_of(response.body)
            flight.cached = policy.new_entry(
                url=request.url,
                status=response.status,
                headers=headers,
                body=response.body,
                now=now,
                proxy_id=flight.route.proxy_id,
                personal=flight.domain in self._domains_with_cookies,
                is_new_visitors=self.run.job.is_new_visitor(flight),
                content_hash=page.body_hash if page else None,
                variant=self._rules.variant(flight, policy.vary(headers)),
            )
            is_empty = page and page.reading.is_empty and not flight.may_render
            if not is_empty and (not flight.cached.personal or self._trusts_cookies(request)):
                entry = replace(flight.cached, reading=page.packed) if page else flight.cached
                caches.submit(flight.options, _change(key, stale, entry))
                self._count("store")
                return response
        if stale and verdict is not Verdict.SERVER_ERROR:
            caches.submit(flight.options, Delete(key))  # The site has a newer answer.
        return response

    async def _answer_or_revalidate(self, flight: Flight, entry: CacheEntry) -> Response | None:
        is_outdated, key = self._is_outdated(flight, entry), flight.cache_key
        is_whole_wanted = is_rendered = False
        if flight.may_render:
            flight.was_held_up = True
            if not is_outdated and (rendered := await self._rendered(flight, entry)):
                is_rendered = rendered.content_hash != entry.content_hash
                flight.cached, flight.earlier_page, entry = rendered, None, rendered
                key = rendered_key(key)
            elif await self.run.rendering.needs_scripts(flight, entry):
                # Its scripts may need cookies that a 304 does not set, or have gone since.
                is_outdated, is_whole_wanted = True, entry.personal or flight.ticket.tries > 0
        if is_outdated:
            flight.validators = None if is_whole_wanted else policy.validators(entry)
            return None
        self._note_hit(flight, entry)
        if (read := self._read(flight, entry)).reading != entry.reading:
            self.run.caches.submit(flight.options, Put(key, read))
        self._count("hit")
        response = self._response(flight.request, entry)
        if is_rendered:
            response.flags.append("rendered")
        return response

    def _is_outdated(self, flight: Flight, entry: CacheEntry) -> bool:
        job, meta = self.run.job, flight.request.meta
        if meta.get(MODIFIED_AT, 0) > entry.checked_time:
            return True
        if self._is_of_this_run(flight, entry):
            return False
        must_ask = job.refreshing or job.watching or flight.options.recrawl or LISTED in meta
        return bool(must_ask) or not self._rules.is_fresh(flight, entry, self.run.frontier.wall())

    def _is_of_this_run(self, flight: Flight, entry: CacheEntry) -> bool:
        """And so can stand for the visit that this request asks for."""
        meta = flight.request.meta
        since = max(meta.get(FRESH_SINCE, self._shares_visits_since), meta.get(MODIFIED_AT, 0))
        return bool(since <= entry.checked_time <= self.run.frontier.wall() + AHEAD)

    async def _recall(self, flight: Flight) -> Response | None:
        """Takes validators from the stored page. That answers only for a visit of this run."""
        flight.recalled = await self.run.validators.recall(flight)
        if flight.recalled is None:
            return None
        entry, page = flight.recalled
        if not self._is_of_this_run(flight, entry):
            flight.validators = policy.validators(entry)
            return None
        flight.cached, flight.page = entry, (entry.body, page)
        self._note_hit(flight, entry)
        return self._response(flight.request, entry)

    def _note_hit(self, flight: Flight, entry: CacheEntry) -> None:
        flight.cache = "hit"
        self.run.gates.release(flight)
        self.run.tallies.count(flight.domain, Count.CACHED)
        now, url = self.run.frontier.wall(), without_credentials(flight.request.url)
        self.run.log.write(LogLine(now, url, flight.domain, "ok", entry.status, "hit"))

    async def _rendered(self, flight: Flight, document: CacheEntry) -> CacheEntry | None:
        """The page that was made of this very copy."""
        entry = await self.run.caches.get(flight.options, rendered_key(flight.cache_key))
        if entry is None or entry.checked_time != document.checked_time:
            return None
        is_unrendered = entry.content_hash == document.content_hash  # As `auto` may keep it.
        return None if is_unrendered and flight.render == "always" else entry

    def _is_for(self, flight: Flight, entry: CacheEntry) -> bool:
        is_of_another = entry.personal and not self._trusts_cookies(flight.request)
        return not is_of_another and self._rules.suits(flight, entry)

    async def _is_unfit(self, flight: Flight, entry: CacheEntry) -> bool:
        """Another spider, version or config may have cached a notice, or carried cookies."""
        job, url, options = self.run.job, flight.request.url, flight.options
        if options.blocked_if:
            is_blocked = await self._by_reader(
                flight, entry, partial(is_block_page, entry, options)
            )
            if is_blocked:
                return True
        if not job.hooks.is_page(flight.request):
            return False
        if not has_current_reading(entry, options):
            read = partial(read_entry, url, entry, options)
            flight.earlier_page = page = await self._by_reader(flight, entry, read)
            if page.reading.notice:
                return True
        return entry.personal and entry.is_new_visitors != job.is_new_visitor(flight)

    async def _by_reader(self, flight: Flight, entry: CacheEntry, call: Callable[[], T]) -> T:
        flight.was_held_up = True
        return await self.run.readers.run(call, flight.domain, len(entry.body))

    def _read(self, flight: Flight, entry: CacheEntry) -> CacheEntry:
        """Returns the entry with a current reading, if its spider reads it as a page."""
        if not self.run.job.hooks.is_page(flight.request):
            return entry
        page = flight.earlier_page or read_entry(flight.request.url, entry, flight.options)
        flight.page = (entry.body, page)
        return entry if page.packed is entry.reading else replace(entry, reading=page.packed)

    def _may_cache(self, flight: Flight) -> bool:
        request = flight.request
        if request.meta.get("dont_cache") or not _NOT_THE_WHOLE_PAGE.isdisjoint(request.headers):
            return False
        if self._has_foreign_handler and cargo_of(request):
            return False  # Any of it may tell the handler to render the page, say.
        if request.meta.get(CACHE_OPT_IN):
            return True
        has_credentials = (
            request.cookies
            or not _CREDENTIALS.isdisjoint(request.headers)
            or without_credentials(request.url) != request.url
            or (flight.domain in self._domains_with_cookies and not self.run.job.anonymous)
        )
        return request.method == "GET" and not request.body and not has_credentials

    def _response(
        self, request: Request, entry: CacheEntry, of_304: Response | None = None
    ) -> Response:
        headers = Headers(entry.header_lines, encoding="latin-1")
        if self.run.job.is_users_spider:
            headers[b"Content-Length"] = len(entry.body)
        kind = response_class(request.url, headers, entry.body)
        response = kind(request.url, entry.status, headers, entry.body, ["cached"])
        if of_304:
            response.ip_address, response.protocol = of_304.ip_address, of_304.protocol
        return response

    def _count(self, event: str) -> None:
        if self._keeps_stats:
            self.run.crawler.stats.inc_value(f"httpcache/{event}")

    def _trusts_cookies(self, request: Request) -> bool:
        return bool(self.run.job.anonymous or request.meta.get(CACHE_OPT_IN))


def _change(key: str, old: CacheEntry | None, new: CacheEntry) -> Put | Touch:
    is_same = old and (old.content_hash, old.reading) == (new.content_hash, new.reading)
    return Touch(key, new) if is_same else Put(key, new)
