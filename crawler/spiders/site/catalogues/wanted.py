"""Which entries a crawl wants, under which URLs, and whether the catalogue is the cheaper way."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from crawler.db.catalogues import StoredProductPage
from crawler.db.listings.schedule import ListedUrl
from crawler.extraction.catalogues.entries import CatalogueEntry
from crawler.extraction.catalogues.platforms import Platform
from crawler.spiders.site.catalogues.page_urls import (
    plain_form,
    slug_of,
    variants_at,
    where_it_ends,
)
from crawler.urls import normalised


@dataclass(slots=True)
class PageTarget:
    """A row of `pages` that an entry stands for."""

    url: str
    is_crawled: bool = False
    stored: StoredProductPage | None = None
    listings: list[str] = field(default_factory=list)
    """Their `url_key`s."""


class Wanted:
    """One domain's stored pages and listings, by the product page that each shows."""

    def __init__(
        self,
        *,
        stored: Iterable[StoredProductPage],
        listed: Sequence[ListedUrl],
        crawls: Callable[[str], bool] | None,
    ) -> None:
        """`crawls` says whether the crawl takes a URL. None is for a shop that is only listed."""
        self._crawls = crawls
        self.stored: defaultdict[str, list[StoredProductPage]] = defaultdict(list)
        self.listed: defaultdict[str, list[ListedUrl]] = defaultdict(list)
        for page in stored:
            self.stored[plain_form(page.url)].append(page)
        for listing in listed:
            self.listed[plain_form(listing.url)].append(listing)

    @property
    def is_whole_shop(self) -> bool:
        return self._crawls is not None

    def listed_on(self, platform: Platform) -> dict[str, str]:
        """The slugs of the listed URLs that may be in its catalogue, by their plain form."""
        slugs = {form: slug_of(urls[0].url, platform) for form, urls in self.listed.items()}
        return {form: slug for form, slug in slugs.items() if slug}

    def is_crawled(self, url: str) -> bool:
        return bool(self._crawls and self._crawls(url))

    def is_listed(self, entry: CatalogueEntry) -> bool:
        return plain_form(entry.url) in self.listed

    def has_changed(self, entry: CatalogueEntry) -> bool:
        stored = self.stored.get(plain_form(entry.url), ())
        return any(_has_new_price(entry, page.prices) for page in stored if page.is_watched)

    def is_gone(self, entry: CatalogueEntry) -> bool:
        """Its page has said so, and only its page can take that back."""
        stored, url = self.stored.get(plain_form(entry.url), ()), normalised(entry.url)
        return any(page.is_gone and normalised(page.url) == url for page in stored)

    def targets(self, entry: CatalogueEntry, *, is_crawled: bool) -> list[PageTarget]:
        """Its own page, and each other form of its URL that is stored or listed."""
        form, targets = plain_form(entry.url), dict[str, PageTarget]()
        stored = {normalised(page.url): page for page in self.stored.get(form, ())}

        def target(url: str) -> PageTarget:
            key = normalised(url)
            return targets.setdefault(key, PageTarget(url, stored=stored.get(key)))

        if is_crawled:
            target(entry.url).is_crawled = True
            for page in stored.values():
                if page.is_watched and not (page.is_only_listed or page.is_gone):
                    target(page.url).is_crawled = True
        for listing in self.listed.get(form, ()):
            target(where_it_ends(listing.url, entry)).listings.append(listing.url_key)
        return [each for each in targets.values() if variants_at(each.url, entry)]


def _has_new_price(entry: CatalogueEntry, stored: Mapping[str | None, set[Decimal]]) -> bool:
    """`stored` are the prices by SKU, from the catalogue or from the page."""
    for sku, prices in stored.items():
        own = [each for each in entry.products if each.sku == sku] or entry.products
        if not prices <= {each.price for each in own}:
            return True
    return False
