"""Where the site spider starts, by one version of the config and its lists."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from w3lib.url import safe_url_string

from crawler import urls
from crawler.config.domains import Domains
from crawler.config.edited_files import EditedFiles
from crawler.config.schema import DomainOptions
from crawler.config.url_list import urls_in
from crawler.errors import BadInput
from crawler.spiders.site.arguments import Arguments
from crawler.spiders.site.start_urls import StartUrls, UrlList

_DECIDING_KEYS = ("follow", "deny", "max_depth", "max_pages", "sitemap", "recrawl", "catalogue")
"""They say which pages of a domain are visited, and when."""
_Source = Path | tuple[str, ...]


class PlanEdit(NamedTuple):
    """The plan under an edited config, and how it differs from the one before."""

    plan: "Plan"
    domains: set[str]
    """Those that are new or removed, or of which it wants other pages."""
    new_urls: StartUrls
    new_sitemaps: list[str]
    """Their domains."""


class Plan:
    """A crawl's domains or hosts, start URLs and sitemaps. Reading them may raise BadInput."""

    def __init__(
        self,
        domains: Domains,
        arguments: Arguments,
        files: EditedFiles | None,
        earlier: Mapping[Hashable, UrlList],
    ) -> None:
        """`files` hears of each list. One that is in `earlier` and the same is not read again."""
        self._arguments, self._files, configured = arguments, files, domains.config.domains
        self.names = {arguments.only} if arguments.only else set(configured)
        chosen = {} if arguments.gives_urls else configured
        chosen = {name: options for name, options in chosen.items() if name in self.names}
        mapped = chosen if arguments.follows else {}
        self.sitemaps = {name: maps for name in mapped if (maps := _sitemaps(name, chosen[name]))}
        lists = (self._list_of(source, earlier) for source in self._sources(chosen.values()))
        self.start_urls = StartUrls(dict(lists))
        sitemaps = map(safe_url_string, chain(*self.sitemaps.values()))
        self.origins = self.start_urls.origins | set(map(urls.origin_of, sitemaps))
        self.started_in = set(map(domains.of_url, self.origins))
        self.hosts: set[str] | None = None
        """Those of the URLs that it was given, to which it then keeps."""
        if arguments.gives_urls:
            self.hosts = set(chain(*map(_with_and_without_www, map(urls.host_of, self.origins))))
        else:
            self._check_origins(domains)
        self.hosts_and_parents = set(chain(*map(urls.host_and_parents, self.hosts or ())))

    def covers(self, domains: Domains, host: str) -> bool:
        if self.hosts is None:
            return domains.configured_as(host) in self.names
        return host in self.hosts

    def covered_domains(self, domains: Domains) -> set[str]:
        started_in = set(map(domains.of_url, self.origins))
        return started_in | {name for name in domains.names if self.covers(domains, name)}

    def edited(self, before: Domains, after: Domains) -> PlanEdit:
        """There may be nothing left to crawl."""
        new = Plan(after, self._arguments, self._files, self.start_urls.lists)
        new.start_urls.index()
        return PlanEdit(
            plan=new,
            domains=self._domains_that_differ(new, before, after),
            new_urls=new.start_urls.without(self.start_urls),
            new_sitemaps=[d for d, maps in new.sitemaps.items() if maps != self.sitemaps.get(d)],
        )

    def _sources(self, chosen: Iterable[DomainOptions]) -> Iterator[_Source]:
        if self._arguments.url is not None:
            yield (self._arguments.url,)
        if self._arguments.urls_file is not None:
            yield Path(self._arguments.urls_file)
        for options in chosen:
            yield from filter(None, (options.first_urls, options.urls_file))

    def _list_of(
        self, source: _Source, earlier: Mapping[Hashable, UrlList]
    ) -> tuple[Hashable, UrlList]:
        if isinstance(source, tuple):
            return source, earlier.get(source) or UrlList(source)
        version = source, self._files and self._files.note(source)
        return version, earlier.get(version) or UrlList(urls_in(source))

    def _check_origins(self, domains: Domains) -> None:
        for origin in self.origins:
            if domains.configured_as(urls.domain_name(urls.host_of(origin))) is None:
                raise BadInput(f"{origin} is in a urls_file, but its domain is not in the config")

    def _domains_that_differ(self, new: "Plan", before: Domains, after: Domains) -> set[str]:
        had, has = self.covered_domains(before), new.covered_domains(after)
        # A subdomain's pages may be stored under the domain that it was part of.
        parents = set(chain(*map(urls.host_and_parents, self.names ^ new.names)))
        differ = (had ^ has) | (parents & had)
        for origin in self.start_urls.origins_apart_from(new.start_urls):
            differ |= {before.of_url(origin), after.of_url(origin)}
        for domain in had & has:
            old, options = before.options(domain), after.options(domain)
            if any(getattr(old, key) != getattr(options, key) for key in _DECIDING_KEYS):
                differ.add(domain)
        return differ


def _sitemaps(domain: str, options: DomainOptions) -> list[str]:
    """A robots.txt stands for the sitemaps that it names."""
    if options.sitemap is not None:
        return list(options.sitemap)
    origins = dict.fromkeys(map(urls.origin_of, options.first_urls)) or [f"https://{domain}"]
    return [f"{origin}/robots.txt" for origin in origins]


def _with_and_without_www(host: str) -> tuple[str, ...]:
    bare = urls.domain_name(host).removeprefix("www.")
    return (host, bare) if urls.is_address(bare) else (bare, f"www.{bare}")
