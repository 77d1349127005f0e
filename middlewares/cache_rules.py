"""When a cached reply may stand for the site's: one rule for the `site` spider, one for others."""

import math
from collections import defaultdict

from scrapy import Request
from scrapy.http import Headers, Response
from scrapy.settings import BaseSettings, default_settings
from scrapy.utils.misc import load_object

from crawler.cache import policy
from crawler.cache.entry import CacheEntry, cache_key, hash_of, short_key
from crawler.engine.flight import Flight, QueuedFlight
from crawler.engine.keys import OWN_REFERER, RETRY_TIMES
from crawler.engine.seeds import is_seed
from crawler.key_set import KeySet

_STOCK_HEADERS = Headers(default_settings.DEFAULT_REQUEST_HEADERS)
# Middlewares set these, and they select a page only if its Vary says so.
_INCIDENTAL = {b"Accept-Encoding", b"Cookie", b"Proxy-Authorization", b"Referer", b"User-Agent"}


class SiteRules:
    """The `site` spider asks for every page of a domain alike, and trusts it for `cache_ttl`."""

    def key(self, flight: Flight) -> str:
        return _key(flight.request, flight.options.visitor)

    def variant(self, flight: Flight, vary: str) -> str | None:
        """Tells apart the requests that have one key, by the headers that `vary` names."""
        return None

    def suits(self, flight: Flight, entry: CacheEntry) -> bool:
        return True

    def is_repeat(self, flight: Flight) -> bool:
        """Whether the spider asks again for what it has had. Called once for each attempt."""
        return False

    def is_fresh(self, flight: Flight, entry: CacheEntry, now: float) -> bool:
        return policy.is_fresh(entry, flight.options.cache_ttl, now)


class ProjectRules(SiteRules):
    """A user's spider gets what the site would give now, unless somebody has asked for a cache."""

    def __init__(self, settings: BaseSettings, *, has_other_workers: bool) -> None:
        self._has_other_workers = has_other_workers
        self._policy = None
        if settings.getbool("HTTPCACHE_ENABLED"):
            self._policy = load_object(settings["HTTPCACHE_POLICY"])(settings)
        self._lifetime = settings.getint("HTTPCACHE_EXPIRATION_SECS") or math.inf
        self._asked: defaultdict[str, tuple[int, KeySet]] = defaultdict(lambda: (0, KeySet()))

    def key(self, flight: Flight) -> str:
        request = flight.request
        has_own_referer = request.meta.get(OWN_REFERER) or is_seed(request)
        own = _own_headers(request, {b"Cookie", b"Referer"} if has_own_referer else {b"Cookie"})
        others = (request.cookies, request.meta.get("cookiejar"), request.meta.get("proxy"))
        visitor = flight.options.visitor
        return _key(request, _digest(visitor, own, others) if own or any(others) else visitor)

    def variant(self, flight: Flight, vary: str) -> str | None:
        names = {name.strip().title().encode("latin-1") for name in vary.split(",")}
        names -= {b"", b"Accept-Encoding"}  # Bodies are stored decoded.
        # With all its own headers, since a later middleware may have added some.
        sent = _own_headers(flight.request, names - {b"User-Agent"})
        agent = flight.options.user_agent if b"User-Agent" in names else None
        return _digest(sent, agent) if sent or names else None

    def suits(self, flight: Flight, entry: CacheEntry) -> bool:
        vary = policy.vary(entry.header_lines)
        return "*" not in vary and entry.variant == self.variant(flight, vary)

    def is_repeat(self, flight: Flight) -> bool:
        request, is_known = flight.request, False
        if isinstance(flight, QueuedFlight):
            number, asked = self._asked[flight.domain]
            if number != flight.lease.pass_number:
                self._asked[flight.domain] = (flight.lease.pass_number, asked := KeySet())
            key, by = short_key(flight.cache_key), flight.lease.entry.key
            # The second key tells our own next try at a request from another request.
            is_known = key in asked and key ^ by not in asked
            if not is_known:
                asked.add(key)
                asked.add(key ^ by)
        # Another worker may have had the first of them, or a callback without the queue.
        is_unknowable = self._has_other_workers or not isinstance(flight, QueuedFlight)
        may_be_poll = is_unknowable and request.dont_filter and not is_seed(request)
        return is_known or may_be_poll or RETRY_TIMES in request.meta

    def is_fresh(self, flight: Flight, entry: CacheEntry, now: float) -> bool:
        if "cache_ttl" in flight.options.model_fields_set:
            return super().is_fresh(flight, entry, now)
        if self._policy is None or not policy.is_fresh(entry, self._lifetime, now):
            return False
        request = flight.request.copy()  # Scrapy's policy puts validators on it.
        cached = Response(request.url, entry.status, Headers(entry.header_lines, "latin-1"))
        return bool(
            self._policy.should_cache_request(request)
            and self._policy.should_cache_response(cached, request)
            and self._policy.is_cached_response_fresh(cached, request)
        )


def _own_headers(request: Request, also: set[bytes]) -> list[tuple[bytes, list[bytes]]]:
    """Those that set it apart from a request of a project with no settings."""
    return sorted(
        (name, values)
        for name, values in request.headers.items()
        if name in also or (name not in _INCIDENTAL and values != _STOCK_HEADERS.getlist(name))
    )


def _key(request: Request, visitor: str) -> str:
    return cache_key(request.url, request.method, request.body, visitor=visitor)


def _digest(*parts: object) -> str:
    """Headers may hold secrets."""
    return hash_of(ascii(parts).encode())
