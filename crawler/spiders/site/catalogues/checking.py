"""Checks a few entries against their pages, before any price of the round is believed."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from crawler.db.write.records import KnownCatalogue
from crawler.engine.enqueue.fingerprints import key_of
from crawler.extraction.catalogues.entries import CatalogueEntry
from crawler.politeness.verdict import Verdict
from crawler.product import Product
from crawler.spiders.site.catalogues.downloads import Downloads, NoReply
from crawler.spiders.site.catalogues.page_urls import plain_form
from crawler.spiders.site.catalogues.paging import Pager, SeenEntry

CHECKS = 3
"""The fewest pages that a round asks for, if it has as many."""
_MOST_OF_A_KIND = 2
_MOST_CHECKS = 8
_MOST_SUSPECTS = 50


def disagreement(entry: CatalogueEntry, shown: Sequence[Product]) -> str | None:
    """How a page's priced products contradict its entry, if they do.

    Names, stock and the set of variants are worded too differently to compare.
    """
    for place, product in enumerate(shown):
        same_sku = [each for each in entry.products if product.sku and each.sku == product.sku]
        # A page with one price may give it for any variant, beside the SKU of another.
        own = entry.products if len(shown) == 1 or not (same_sku or place) else same_sku
        if own and not any(_agree(each, product) for each in own):
            differing = f"{_price((same_sku or own)[0])} where {entry.url} says {_price(product)}"
            return f"disagrees with the pages: it says {differing}"
    return None


@dataclass(kw_only=True)
class CheckResults:
    """What the checks of one round have shown."""

    problem: str | None = None
    """Why the catalogue is not believed, in words that follow "the catalogue"."""
    currency: str | None = None
    agreed: list[str] = field(default_factory=list)
    suspects: list[str] = field(default_factory=list)
    """Pages that are gone, lead elsewhere or have disagreed. They are visited one by one."""
    may_be_old_fault: bool = False
    """Nothing shows that the pages have changed: the catalogue may have been wrong all along."""


@dataclass(kw_only=True)
class Checker:
    """Asks for earlier suspects first, then changed entries, then the next few in rotation."""

    downloads: Downloads
    pager: Pager
    known: KnownCatalogue
    entries: dict[str, SeenEntry]
    """By their page's URL. One that has changed during the round is replaced."""
    now: Callable[[], float]
    _found: CheckResults = field(default_factory=CheckResults)
    _may_have_just_changed: bool = False
    """An entry has disagreed with its page, and could not be read a second time."""

    async def check(self, changed: Collection[str]) -> CheckResults:
        found = self._found
        found.suspects = [url for url in self.known.suspects if url in self.entries]
        first = [*found.suspects[:_MOST_OF_A_KIND], *self._rotated(changed)[:_MOST_OF_A_KIND]]
        for tried, url in enumerate(dict.fromkeys([*first, *self._rotated(self.entries)])):
            is_enough = len(found.agreed) >= CHECKS and tried > len(set(first))
            if is_enough or tried == _MOST_CHECKS:
                break
            if problem := await self._check(url):
                found.problem = problem
                found.suspects = [url, *(each for each in found.suspects if each != url)]
                may_be_new = self._may_have_just_changed or await self._have_pages_changed(url)
                found.may_be_old_fault = not may_be_new
                break
        if not (found.agreed or found.problem):
            found.problem = "cannot be checked, since none of the pages tried gave a price"
        del found.suspects[_MOST_SUSPECTS:]
        return found

    def _rotated(self, urls: Collection[str]) -> list[str]:
        """In an order that mixes old products with new, from where the last round stopped."""
        ordered = sorted(urls, key=key_of)
        start = self.known.rounds * CHECKS % max(len(ordered), 1)
        return ordered[start:] + ordered[:start]

    async def _check(self, url: str) -> str | None:
        found, seen = self._found, self.entries[url]
        shown = await self._shown(seen)
        was_suspect = url in found.suspects
        if was_suspect:
            found.suspects.remove(url)
        if not shown:
            if shown is None or was_suspect:
                found.suspects.append(url)
            return None
        if disagreement(seen.entry, shown):
            # The price may have changed between the two requests.
            again = (await self.pager.read_again([seen], self.now())).get(seen.entry.id)
            if again is None or again.entry.gap:
                self._may_have_just_changed = True
                return disagreement(seen.entry, shown)
            if disagreement(again.entry, shown):
                return disagreement(seen.entry, shown)
            self.entries[url] = again
        currency = shown[0].currency
        if currency and found.currency not in (None, currency):
            return f"has pages in two currencies, {found.currency} and {currency} (at {url})"
        found.currency = found.currency or currency
        found.agreed.append(url)
        return None

    async def _have_pages_changed(self, culprit: str) -> bool:
        """Whether an entry that agreed in the last round no longer does."""
        earlier = [url for url in self.known.agreed if url in self.entries]
        if not earlier or culprit in earlier:
            return bool(earlier)
        if not set(earlier).isdisjoint(self._found.agreed):
            return False
        witness = self.entries[earlier[0]]
        return bool(disagreement(witness.entry, await self._shown(witness) or []))

    async def _shown(self, seen: SeenEntry) -> list[Product] | None:
        """The priced products of its page. None if the page is not there."""
        url = seen.entry.url
        try:  # Another page will do as well as one that is refused.
            got = await self.downloads.page(url, newer_than=seen.checked_at, refusals_to_give_up=1)
        except NoReply:
            return []
        response, judgement = got.response, got.flight.judgement
        is_gone = judgement and judgement.verdict is Verdict.GONE
        if is_gone or response.status != 200 or plain_form(response.url) != plain_form(url):
            return None
        page = got.flight.content_of(response.body)
        products = map(Product.from_exported, page.reading.products if page else [])
        return [each for each in products if each.price is not None]


def _agree(entry: Product, page: Product) -> bool:
    is_other_currency = entry.currency and page.currency and entry.currency != page.currency
    return entry.price == page.price and not is_other_currency


def _price(product: Product) -> str:
    if product.price is None:
        return "no price"
    return f"{product.price:f} {product.currency or ''}".rstrip()
