import logging
import threading
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any, Self, TypedDict
from urllib.parse import urljoin

from w3lib.url import safe_url_string

from crawler.cache import policy
from crawler.cache.entry import CacheEntry, cache_key
from crawler.cache.files import FileStorage
from crawler.client.attempts import FetcherSender, Visits
from crawler.client.errors import FetchError
from crawler.config.load import config_from
from crawler.config.schema import Config, Fetching
from crawler.extraction.document import Document
from crawler.extraction.links import redirect_target, refresh_target
from crawler.fetching.content import is_block_page
from crawler.fetching.pacing import wall
from crawler.monitoring.request_log import Logger, LogLine, RequestLog
from crawler.politeness.ticket import Ticket
from crawler.politeness.verdict import Verdict
from crawler.robots.rules import Availability
from crawler.transport.interface import Reply
from crawler.urls import masked, why_unfetchable, without_credentials

MAX_REDIRECTS = 20

_Hop = tuple[str, Ticket]


class CacheFigures(TypedDict):
    """What `get_cache_stats` returns."""

    total_cached: int
    total_size_mb: float
    oldest_entry: datetime | None


class Fetcher:
    """A polite, synchronous fetch. One request goes at a time, however many threads share it."""

    def __init__(self, config: Mapping[str, Any], logger: Logger | None = None) -> None:
        """`config` is the `fetcher:` section of treadlight.yaml, with `base_url`.

        It may also hold top-level keys. With `state_dir` or `database_url`, pools are used.
        """
        self._config = own = _as_config(config)
        self._logger = logger or logging.getLogger("treadlight.client")
        self._lock = threading.RLock()
        # Blocking, since a script may end or fork without closing its Fetcher.
        self._log = RequestLog(own.request_log, logger=self._logger, blocking=True)
        with_pools = bool(own.model_fields_set & {"state_dir", "database_url"})
        self._sender = FetcherSender(own, self._log, with_pools=with_pools)
        self._visits = Visits(self._sender, self._logger)
        self._domains = self._sender.domains
        assert own.fetcher.cache_dir
        self._cache = FileStorage(own.fetcher.cache_dir, own.cache_max_size)
        self._domains_with_cookies: set[str] = set()
        self._is_closed = False

    def fetch(self, url: str, use_cache: bool = True, refresh: bool = False) -> str:
        """The page's text. `url` may be relative to `base_url`. Raises FetchError."""
        with self._lock:
            try:
                page = self._follow(self._absolute(url), use_cache, refresh)
            except FetchError as error:
                self._logger.warning("%s", error)
                raise
        return Document(page.body, page.headers.get("content-type")).html

    def is_allowed(self, url: str) -> bool:
        """False too while robots.txt is unreachable, unless `robots_unreachable` is `allow`."""
        with self._lock:
            try:
                self._check_robots(self._absolute(url))
            except FetchError as error:
                self._logger.warning("%s", error)
                return False
        return True

    def get_robots_txt(self) -> str:
        """That of `base_url`; empty if the site has none. Raises FetchError."""
        if self._config.fetcher.base_url is None:
            raise FetchError("get_robots_txt() needs base_url in the config")
        with self._lock:
            rules = self._visits.rules_for(self._absolute("/"))
        if rules.availability is not Availability.FETCHED:
            raise FetchError("robots.txt is unreachable")
        return rules.text

    def clear_cache(self) -> None:
        self._cache.clear()

    def get_cache_stats(self) -> CacheFigures:
        stats = self._cache.stats()
        return {
            "total_cached": stats.entries,
            "total_size_mb": stats.bytes / 2**20,
            "oldest_entry": stats.oldest,
        }

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._sender.close()
            self._log.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _absolute(self, url: str) -> str:
        if self._is_closed:
            raise FetchError("this Fetcher is closed")
        try:
            whole = safe_url_string(urljoin(self._config.fetcher.base_url or "", url.strip()))
        except ValueError:
            whole = url
        if reason := why_unfetchable(whole):
            raise FetchError(f"{masked(url)!r} cannot be fetched: {reason}")
        return whole.partition("#")[0]

    def _check_robots(self, url: str) -> None:
        domain = self._domains.of_url(url)
        if not self._visits.rules_for(url).allows(url, self._domains.options(domain).user_agent):
            self._log.write(LogLine(wall(), url, domain, "disallowed"))
            raise FetchError(f"{without_credentials(url)} is disallowed by robots.txt")

    def _follow(self, url: str, use_cache: bool, refresh: bool) -> CacheEntry:
        """To the end of any redirects. A Refresh that leads back into them is content."""
        ticket, chain = Ticket(), [url]
        while True:
            step = self._visit(url, ticket, use_cache, refresh)
            if isinstance(step, CacheEntry):
                target = refresh_target(url, step.headers.get("refresh", ""))
                if target is None or target in chain or ticket.hops >= MAX_REDIRECTS:
                    return step
                step = target, ticket.next_hop(step.proxy_id)
            url, ticket = step
            chain.append(url)

    def _visit(self, url: str, ticket: Ticket, use_cache: bool, refresh: bool) -> CacheEntry | _Hop:
        self._check_robots(url)
        domain = self._domains.of_url(url)
        options = self._domains.options(domain)
        key = cache_key(url, visitor=options.visitor)
        use_cache = use_cache and without_credentials(url) == url
        cached = self._cache.get(key) if use_cache and not refresh else None
        if cached and is_block_page(cached, options):
            self._cache.delete(key)
            cached = None
        if cached and policy.is_fresh(cached, options.cache_ttl, wall()):
            self._log.write(LogLine(wall(), url, domain, "ok", cached.status, "hit"))
            return cached
        ticket = replace(ticket, last_visit_proxy=cached.proxy_id if cached else None)
        validators = policy.validators(cached) if cached else {}
        conclusion = self._visits.ask(url, ticket, validators)
        transfer, proxy_id = conclusion.attempt.transfer, conclusion.record.proxy_id
        reply, verdict = transfer.reply, conclusion.judgement.verdict
        assert reply
        if "set-cookie" in reply.headers:
            self._domains_with_cookies.add(domain)
        if verdict is Verdict.NOT_MODIFIED and cached:
            cached = policy.revalidated(cached, reply.fields, transfer.seen_at, proxy_id)
            self._cache.touch(key, cached)
            return cached
        if verdict is Verdict.OK and not transfer.skipped:
            entry = policy.new_entry(
                url,
                reply.status,
                reply.fields,
                reply.body,
                transfer.seen_at,
                proxy_id=proxy_id,
                personal=domain in self._domains_with_cookies,
            )
            if use_cache and reply.status == 200:
                self._cache.put(key, entry)
            return entry
        if use_cache:
            self._cache.delete(key)  # The site has a newer answer.
        return _next_hop(url, ticket, reply, verdict, proxy_id)


def _next_hop(
    url: str, ticket: Ticket, reply: Reply, verdict: Verdict, proxy_id: int | None
) -> _Hop:
    """Raises FetchError for any answer but a redirect."""
    problem = (
        "is larger than max_body_size" if verdict is Verdict.OK else f"answered HTTP {reply.status}"
    )
    if verdict is Verdict.REDIRECT and (target := redirect_target(url, reply.headers)):
        if ticket.hops < MAX_REDIRECTS:
            return target, ticket.next_hop(proxy_id)
        problem = f"redirects more than {MAX_REDIRECTS} times"
    raise FetchError(f"{without_credentials(url)} {problem}", reply.status)


def _as_config(given: Mapping[str, Any]) -> Config:
    top_level = Config.model_fields.keys() - Fetching.model_fields.keys()
    whole = {key: value for key, value in given.items() if key in top_level}
    own = {key: value for key, value in given.items() if key not in top_level}
    return config_from(whole | {"fetcher": {**(whole.get("fetcher") or {}), **own}})
