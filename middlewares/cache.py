"""Serves fresh pages from the cache, revalidates older ones, and stores what was judged `ok`."""

from dataclasses import replace

from scrapy import Request
from scrapy.http import Headers, Response

from crawler.cache import policy
from crawler.cache.entry import CacheEntry, cache_key
from crawler.cache.storage import Delete, Put, Touch
from crawler.engine.flight import Flight
from crawler.engine.http.handler import response_class
from crawler.engine.keys import CACHE_OPT_IN, MODIFIED_AT
from crawler.engine.run import Run
from crawler.fetching.content import Content, is_block_page
from crawler.monitoring.request_log import LogLine
from crawler.monitoring.tally import Count
from crawler.politeness.verdict import Verdict
from crawler.urls import without_credentials
from middlewares.base import RunComponent

# In title case, as Scrapy keeps them.
_NOT_THE_WHOLE_PAGE = {b"Range", b"If-None-Match", b"If-Modified-Since"}
_CREDENTIALS = {b"Authorization", b"Cookie", b"X-Api-Key"}


class CacheMiddleware(RunComponent):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._domains_with_cookies: set[str] = set()

    async def process_request(self, request: Request) -> Response | None:
        flight = Flight.of(request)
        if not self._may_cache(flight):
            return None
        entry = await self.run.caches.get(flight.options, _key(request))
        if entry and not flight.ticket.robots_of and is_block_page(entry, flight.options):
            self.run.caches.submit(flight.options, Delete(_key(request)))
            entry = None
        if entry is None or (entry.personal and not self._trusts_cookies(request)):
            flight.cache = "miss"
            return None
        flight.cached, now = entry, self.run.frontier.now()
        must_ask = self.run.refreshing or self.run.watching or flight.options.recrawl is not None
        has_changed = request.meta.get(MODIFIED_AT, 0) > entry.checked_time
        if must_ask or has_changed or not policy.is_fresh(entry, flight.options.cache_ttl, now):
            flight.cache = "stale"
            flight.validators = policy.validators(entry)
            return None
        flight.cache = "hit"
        self.run.gates.release(flight)
        self.run.tallies.count(flight.domain, Count.CACHED)
        url = without_credentials(request.url)
        self.run.log.write(LogLine(now, url, flight.domain, "ok", entry.status, "hit"))
        self._read(flight, entry)
        if (read := _with_reading(entry, flight)).reading != entry.reading:
            self.run.caches.submit(flight.options, Put(_key(request), read))
        return _response(request, entry)

    def process_response(self, request: Request, response: Response) -> Response:
        flight = Flight.of(request)
        if "set-cookie" in flight.headers or b"Cookie" in request.headers:
            self._domains_with_cookies.add(flight.domain)
        if flight.cache in ("off", "hit") or not flight.judgement or not flight.transfer:
            return response
        caches, key, now = self.run.caches, _key(request), flight.transfer.ended_at
        verdict, stale, flight.cached = flight.judgement.verdict, flight.cached, None
        if verdict is Verdict.NOT_MODIFIED and stale:
            self._read(flight, stale)
            flight.cached = policy.revalidated(stale, flight.headers, now, flight.proxy_id)
            caches.submit(flight.options, _change(key, stale, _with_reading(flight.cached, flight)))
            return _response(request, flight.cached)
        if verdict is Verdict.OK and response.status == 200 and not response.flags:
            flight.cached = policy.new_entry(
                *(request.url, response.status, flight.headers, response.body, now),
                proxy_id=flight.proxy_id,
                personal=flight.domain in self._domains_with_cookies,
                content_hash=_known_hash(flight.content, response.body),
            )
            if not flight.cached.personal or self._trusts_cookies(request):
                entry = _with_reading(flight.cached, flight)
                caches.submit(flight.options, _change(key, stale, entry))
                return response
        if stale and verdict is not Verdict.SERVER_ERROR:
            caches.submit(flight.options, Delete(key))  # The site has a newer answer.
        return response

    def _read(self, flight: Flight, entry: CacheEntry) -> None:
        if self.run.scope:
            content_type = entry.headers.get("content-type")
            flight.content = Content(entry.body, content_type, flight.options, entry)
            self.run.scope.read(flight)

    def _may_cache(self, flight: Flight) -> bool:
        request = flight.request
        if request.meta.get("dont_cache") or not _NOT_THE_WHOLE_PAGE.isdisjoint(request.headers):
            return False
        if request.meta.get(CACHE_OPT_IN):
            return True
        has_credentials = (
            request.cookies
            or not _CREDENTIALS.isdisjoint(request.headers)
            or without_credentials(request.url) != request.url
            or (flight.domain in self._domains_with_cookies and not self.run.anonymous)
        )
        return request.method == "GET" and not request.body and not has_credentials

    def _trusts_cookies(self, request: Request) -> bool:
        return bool(self.run.anonymous or request.meta.get(CACHE_OPT_IN))


def _key(request: Request) -> str:
    return cache_key(request.url, request.method, request.body)


def _known_hash(content: Content | None, body: bytes) -> str | None:
    return content.hash if content and content.document.body is body else None


def _with_reading(entry: CacheEntry, flight: Flight) -> CacheEntry:
    packed = flight.content.packed_reading if flight.content else entry.reading
    return entry if packed is entry.reading else replace(entry, reading=packed)


def _change(key: str, old: CacheEntry | None, new: CacheEntry) -> Put | Touch:
    is_same = old and (old.content_hash, old.reading) == (new.content_hash, new.reading)
    return Touch(key, new) if is_same else Put(key, new)


def _response(request: Request, entry: CacheEntry) -> Response:
    headers = Headers(entry.headers, encoding="latin-1")
    kind = response_class(request.url, headers, entry.body)
    return kind(request.url, entry.status, headers, entry.body, ["cached"])
