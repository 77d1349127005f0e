"""Reads just enough of a catalogue for a shop that is only listed, if that is the cheaper way."""

from dataclasses import dataclass

from crawler.db.write.records import KnownCatalogue
from crawler.extraction.catalogues.pages import CataloguePage
from crawler.extraction.catalogues.platforms import SHOPIFY_LAST_PAGE, Platform
from crawler.spiders.site.catalogues.checking import CHECKS
from crawler.spiders.site.catalogues.page_urls import plain_form
from crawler.spiders.site.catalogues.paging import Pager
from crawler.spiders.site.catalogues.wanted import Wanted


def pages_worth_reading(listed: int) -> int:
    """Of the catalogue, if with its checks it is to cost less than so many listed URLs."""
    return listed - CHECKS - 1


async def read_listed(pager: Pager, wanted: Wanted, known: KnownCatalogue) -> None:
    """Notes in `known` how many pages that takes, for the next round to decide by."""
    platform = pager.catalogue.platform
    slugs = wanted.listed_on(platform)
    budget = pages_worth_reading(sum(len(wanted.listed[form]) for form in slugs))
    if budget < 1:
        return
    # Only a shop that has ignored the choice has had its pages counted.
    can_choose = platform is Platform.WOOCOMMERCE and not known.least_pages
    if can_choose and await pager.read_chosen(slugs.values()):
        return
    if known.least_pages <= budget:
        search = _Search(pager, set(slugs), budget, is_size_known=known.least_pages > 0)
        await pager.read_all(search.is_enough)
        known.least_pages = budget + 1 if search.is_too_dear else search.pages


@dataclass
class _Search:
    """Goes through a catalogue until it has found all that is listed."""

    pager: Pager
    missing: set[str]
    budget: int
    is_size_known: bool
    pages: int = 0
    is_too_dear: bool = False

    async def is_enough(self, page: CataloguePage) -> bool:
        self.pages += 1
        self.missing -= {plain_form(entry.url) for entry in page.entries}
        if self.missing:
            self.is_too_dear = self.pages >= self.budget or await self._is_too_long(page)
        return self.is_too_dear or not self.missing

    async def _is_too_long(self, page: CataloguePage) -> bool:
        """Shopify does not state its size, but one page past the budget tells."""
        if self.pages > 1 or self.is_size_known or self.budget >= SHOPIFY_LAST_PAGE:
            return False
        if page.total_pages:
            return page.total_pages > self.budget
        return await self.pager.has_page(self.budget + 1)
