"""Where the site spider starts, and which URLs belong to its crawl."""

import asyncio
import zlib
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from re import Pattern
from urllib.parse import urlsplit

from w3lib.url import safe_url_string

from crawler import urls
from crawler.config.domains import Domains
from crawler.config.schema import Config, DomainOptions
from crawler.config.url_list import urls_in
from crawler.engine.enqueue.fingerprints import key_of_url
from crawler.engine.enqueue.serialise import entry_for_url
from crawler.engine.keys import IS_START
from crawler.errors import BadInput
from crawler.frontier.interface import Frontier
from crawler.key_set import KeySet
from crawler.spiders.site.actions import path_acts, query_acts

_PER_BLOCK = 10_000
_PER_TURN = 1000


class StartUrls:
    """Start URLs by the million: held compressed, and queued without a Request each."""

    def __init__(self, listed: Iterable[str]) -> None:
        remaining, self._blocks = iter(listed), list[bytes]()
        self._count = 0
        while block := list(islice(remaining, _PER_BLOCK)):
            self._count += len(block)
            self._blocks.append(zlib.compress("\0".join(block).encode(), 1))

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[str]:
        for block in self._blocks:
            yield from zlib.decompress(block).decode().split("\0")

    async def queue(self, frontier: Frontier, domains: Domains) -> None:
        """Through Scrapy they would go one per turn of the event loop."""
        for number, listed in enumerate(self, 1):
            url = listed.partition("#")[0]
            frontier.add(entry_for_url(url, domains, {IS_START: True}))
            if number % _PER_TURN == 0:
                await asyncio.sleep(0)
                while frontier.backlog > 10 * _PER_TURN:
                    await asyncio.sleep(0.01)


class Scope:
    """The config's domains, or those of the `-a` arguments: `url`, `urls` or `only` one domain."""

    def __init__(
        self,
        domains: Domains,
        url: str | None = None,
        urls_file: str | None = None,
        only: str | None = None,
        *,
        watching: bool = False,
    ) -> None:
        self._domains, config = domains, domains.config
        self._hosts: set[str] | None = None
        self._names = set(config.domains) if only is None else {_configured(only, config)}
        is_given = url is not None or urls_file is not None
        if is_given and only is not None:
            raise BadInput("-a domain= picks from the config; leave it out with -a url= or urls=")
        self._takes_any_added_url = not is_given and only is None
        self.has_listings = not is_given
        self._added = KeySet()
        chosen = {} if is_given else {n: o for n, o in config.domains.items() if n in self._names}
        self.sitemaps = {name: maps for name in chosen if (maps := _sitemaps(name, chosen[name]))}
        self.start_urls = StartUrls(chain(_given(url, urls_file), *map(_seeds, chosen.values())))
        origins = set(map(urls.origin_of, chain(self.start_urls, *self.sitemaps.values())))
        self.start_origins = {urls.origin_of(safe_url_string(origin)) for origin in origins}
        if is_given:
            self._hosts = {host for o in origins for host in _with_and_without_www(urls.host_of(o))}
        else:
            self._check_start_urls(
                may_be_fed=config.uses_redis
                or bool(config.watchlist or (config.domains and watching))
            )

    def covers(self, host: str) -> bool:
        if self._hosts is None:
            return self._domains.configured_as(host) in self._names
        return host in self._hosts

    def options(self, url: str) -> DomainOptions | None:
        """Those of the URL's domain, or None when it is outside the crawl."""
        host = urls.host_of(url)
        return self._domains.options(host) if self.covers(host) else None

    def is_same_site(self, url: str, other: str) -> bool:
        return self._domains.of_url(url) == self._domains.of_url(other)

    def follows_alike(self, link: str, plainer: str) -> bool:
        """Whether no pattern of `follow` asks for what the first URL has and the second lacks."""
        options = self.options(link)
        asking = (each for each in (options and options.follow) or () if matches([each], link))
        return all(matches([each], plainer) for each in asking)

    def acts(self, link: str, page_url: str | None = None) -> bool:
        """Whether it acts, and no pattern of `follow` asks for that.

        `^/p/` asks for `/p/1`, and not for `/p/1?add-to-cart=1`.
        """
        if path_acts(link):
            options = self.options(link)
            return not (options and matches(options.follow or (), link))
        address, _, query = link.partition("?")
        return bool(query) and query_acts(link, page_url) and self.follows_alike(link, address)

    def covered_domains(self) -> set[str]:
        started_in = set(map(self._domains.of_url, self.start_origins))
        return started_in | set(filter(self.covers, self._domains.names))

    def takes_listings_of(self, domain: str) -> bool:
        return self._takes_any_added_url or domain in self._names

    def adopts(self, url: str) -> bool:
        """Take an added URL as a start URL, unless this crawl is of other URLs or domains."""
        is_mine = self._takes_any_added_url or (
            self._hosts is None and self.covers(urls.host_of(url))
        )
        if is_mine:
            self._added.add(key_of_url(safe_url_string(url)))
        return is_mine

    def still_wants(self, url: str, entry_url: str | None, depth: int) -> bool:
        options = self.options(url)
        if options is None or matches(options.deny, url):
            return False
        asked_as = (url, entry_url or url)
        if options.follow:
            may_be_reached = any(matches(options.follow, each) for each in asked_as)
        else:
            may_be_reached = options.follow is None or options.sitemap != ()
        if options.sitemap == () and self.acts(url):  # An earlier version followed it.
            may_be_reached = False
        if may_be_reached and (options.max_depth is None or depth <= options.max_depth):
            return True
        return any(key in self._added or key in self._seeds for key in map(key_of_url, asked_as))

    @cached_property
    def _seeds(self) -> KeySet:
        return KeySet(key_of_url(safe_url_string(url)) for url in self.start_urls)

    def _check_start_urls(self, *, may_be_fed: bool) -> None:
        if not self.start_origins and not may_be_fed:
            raise BadInput(
                "nothing to crawl: give -a url=URL, or list domains with start_urls in "
                "treadlight.yaml (`treadlight init` writes one)"
            )
        for origin in self.start_origins:
            if self._domains.configured_as(urls.domain_name(urls.host_of(origin))) is None:
                raise BadInput(f"{origin} is in a urls_file, but its domain is not in the config")


def matches(patterns: Iterable[Pattern[str]], url: str) -> bool:
    """Against the whole URL, and against its path and query alone, so that `^/p/` works."""
    return any(pattern.search(url) or pattern.search(_target(url)) for pattern in patterns)


def _target(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.path}?{parts.query}" if parts.query else parts.path


def _given(url: str | None, urls_file: str | None) -> Iterator[str]:
    if url is not None:
        yield _checked(url)
    if urls_file is not None:
        yield from urls_in(Path(urls_file))


def _seeds(options: DomainOptions) -> Iterator[str]:
    yield from options.first_urls
    if options.urls_file:
        yield from urls_in(options.urls_file)


def _sitemaps(domain: str, options: DomainOptions) -> list[str]:
    """A robots.txt stands for the sitemaps that it names."""
    if options.sitemap is not None:
        return list(options.sitemap)
    origins = dict.fromkeys(map(urls.origin_of, options.first_urls)) or [f"https://{domain}"]
    return [f"{origin}/robots.txt" for origin in origins]


def _checked(url: str) -> str:
    url = urls.with_scheme(url)
    if reason := urls.why_unfetchable(url):
        raise BadInput(f"-a url={urls.masked(url)} cannot be fetched: {reason}")
    return url


def _configured(written: str, config: Config) -> str:
    try:
        name = urls.domain_name(written)
    except ValueError as error:
        raise BadInput(f"-a domain: {error}") from None
    if name not in config.domains:
        nearest = get_close_matches(name, config.domains, n=1)
        hint = f"; did you mean {nearest[0]}?" if nearest else ""
        raise BadInput(f"-a domain={written} is not in the config{hint}")
    return name


def _with_and_without_www(host: str) -> tuple[str, ...]:
    bare = urls.domain_name(host).removeprefix("www.")
    return (host, bare) if urls.is_address(bare) else (bare, f"www.{bare}")
