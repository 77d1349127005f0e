"""Points out a shop that is read page by page although it has a catalogue."""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import Engine

from crawler.cache.entry import CacheEntry, cache_key
from crawler.cache.threaded import Caches
from crawler.config.domains import Domains
from crawler.config.schema import DomainOptions
from crawler.db.read.pages import sample_urls
from crawler.errors import ServiceUnavailable
from crawler.extraction.catalogues.platforms import Catalogue
from crawler.extraction.catalogues.recognise import catalogue_of
from crawler.extraction.document import Document
from crawler.robots.rules import Rules
from crawler.urls import origin_of

RulesOf = Callable[[str, str], Rules | None]
"""The known robots.txt of a domain's origin."""


def wants_hint(options: DomainOptions) -> bool:
    """`catalogue: false` is a choice too."""
    return "catalogue" not in options.model_fields_set


def catalogue_in(url: str, headers: Mapping[str, str], body: bytes) -> Catalogue | None:
    return catalogue_of(Document(body, headers.get("content-type")), url, headers)


def catalogue_among(pages: Iterable[CacheEntry]) -> Catalogue | None:
    return next(filter(None, (catalogue_in(p.url, p.headers, p.body) for p in pages)), None)


def hint(
    catalogue: Catalogue | None, domain: str, domains: Domains, rules_of: RulesOf
) -> str | None:
    """To follow the shop's name. None if robots.txt is known to forbid the catalogue."""
    if catalogue is None:
        return None
    rules = rules_of(domain, origin_of(catalogue.root))
    if rules and not rules.allows(catalogue.page_url(1), domains.options(domain).user_agent):
        return None
    platform, name = catalogue.platform, domains.configured_as(domain) or domain
    follows_all = domains.options(domain).follow is None and domains.options(domain).first_urls
    return (
        f"runs on {platform.label}, whose catalogue gives {platform.page_size} products to a "
        f"request: add `catalogue: true` under domains.{name}"
        + (", and `follow: false` to spare its category pages" if follows_all else "")
    )


@dataclass(kw_only=True)
class CatalogueHints:
    """A crawl's hints. They come from pages that it has cached, so they cost no request."""

    database: Engine
    domains: Domains
    caches: Caches
    rules_of: RulesOf

    async def cached_pages(self, domain: str) -> list[CacheEntry]:
        """A few. None until the domain's first page is stored."""
        options, urls = self.domains.options(domain), []
        with suppress(ServiceUnavailable):  # The writer reports outages.
            urls = await asyncio.to_thread(sample_urls, self.database, domain)
        keys = (cache_key(url, visitor=options.visitor) for url in urls)
        return [page for key in keys if (page := await self.caches.get(options, key))]

    async def hint_from(self, pages: list[CacheEntry], domain: str) -> str | None:
        catalogue = await asyncio.to_thread(catalogue_among, pages)
        return hint(catalogue, domain, self.domains, self.rules_of)
