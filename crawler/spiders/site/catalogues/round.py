"""One round of one shop: find its catalogue, read it, check it, and store what is believed."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from crawler.clocks import AHEAD
from crawler.config.schema import DomainOptions
from crawler.db.write.records import KnownCatalogue
from crawler.extraction.catalogues.pages import CataloguePage
from crawler.extraction.catalogues.platforms import Catalogue, Platform
from crawler.fetching.content import rules_hash
from crawler.politeness.confirming import hash_of_prices
from crawler.spiders.site.catalogues.checking import Checker, CheckResults
from crawler.spiders.site.catalogues.downloads import Downloads, NoReply
from crawler.spiders.site.catalogues.finding import find_catalogue
from crawler.spiders.site.catalogues.listed import pages_worth_reading, read_listed
from crawler.spiders.site.catalogues.page_urls import plain_form
from crawler.spiders.site.catalogues.paging import Pager, SeenEntry, entries_in
from crawler.spiders.site.catalogues.storing import EntryStore
from crawler.spiders.site.catalogues.wanted import Wanted
from crawler.urls import without_credentials

_REMEMBERED_FOR = 7 * 86400
"""Seconds. That of a shop's platform, or that it has none, and of its catalogue's size."""
_FIELDS_IT_CAN_REPLACE = frozenset({"price", "currency"})
"""Rules for these say how to read a page's price, which the checks then use."""
_NEITHER = (
    "was not found: the shop shows no sign of Shopify or WooCommerce. "
    "If it is one, name it, as in `catalogue: shopify`"
)


@dataclass(kw_only=True)
class Round:
    """Once it has run, `known` is what to remember, and the rest what is left to do."""

    options: DomainOptions
    known: KnownCatalogue
    wanted: Wanted
    first_urls: Sequence[str]
    """Pages that may show the platform."""
    allows: Callable[[str], bool]
    """Whether robots.txt does."""
    downloads: Downloads
    store: EntryStore
    is_refreshing: bool
    now: Callable[[], float]

    by_page: list[str] = field(default_factory=list)
    """The crawl's entries that it does not cover."""
    covered: list[str] = field(default_factory=list)
    """Those that it does."""
    doubted: list[str] = field(default_factory=list)
    """The `url_key`s of stored pages whose price from the catalogue may never have been right."""
    _other_platform: Platform | None = None

    async def run(self) -> None:
        known = self.known = replace(self.known, problem=None, products=0, at=self.now())
        listed = sum(map(len, self.wanted.listed.values()))
        if not self.wanted.is_whole_shop and pages_worth_reading(listed) < 1:
            return
        if not (self.wanted.is_whole_shop or self._has_all_fields):
            known.problem = "is not read, since `fields` ask for what only the pages have"
            return
        if catalogue := await self._find():
            asks_anew = known.at if self.wanted.listed else 0
            pager = Pager(catalogue=catalogue, downloads=self.downloads, newer_than=asks_anew)
            await self._read(pager)
            await self._use(pager)
            known.problem = known.problem or pager.fault
            if pager.fault and not pager.replies:
                known.found_at = 0  # The shop may have moved, or changed its platform.
                if other := self._other_platform:
                    known.problem = (
                        f"{pager.fault}. The shop looks like {other.label}: "
                        f"try `catalogue: {other.value}`"
                    )

    @property
    def _has_all_fields(self) -> bool:
        return self.options.fields.keys() <= _FIELDS_IT_CAN_REPLACE

    async def _find(self) -> Catalogue | None:
        known, setting = self.known, self.options.catalogue
        start = without_credentials(self.first_urls[0]) if self.wanted.is_whole_shop else ""
        source = f"{setting} {start}"
        is_current = known.found_by == source and known.at < known.found_at + _REMEMBERED_FOR
        if self.is_refreshing or not is_current:
            named = None if isinstance(setting, bool) else Platform(setting)
            try:
                found, self._other_platform = await find_catalogue(
                    self.downloads, named, self.first_urls
                )
            except NoReply as why:
                known.problem = str(why)
                return None
            known.platform, known.root = (found.platform, found.root) if found else (None, None)
            known.found_by, known.found_at, known.least_pages = source, known.at, 0
        if known.platform and known.root:
            return Catalogue(Platform(known.platform), known.root)
        known.problem = _NEITHER
        return None

    async def _read(self, pager: Pager) -> None:
        room = None if self.wanted.listed else self.options.max_pages

        async def fills_max_pages(page: CataloguePage) -> bool:
            nonlocal room
            if room is not None:
                room -= sum(self.wanted.is_crawled(each.url) for each in page.entries)
            return room is not None and room <= 0

        if self.wanted.is_whole_shop:
            await pager.read_all(fills_max_pages)
        else:
            await read_listed(pager, self.wanted, self.known)

    async def _use(self, pager: Pager) -> None:
        if self._has_all_fields:
            await pager.read_variations(each.entry for each in (await self._chosen(pager))[0])
        chosen, crawled = await self._chosen(pager)
        usable = await asyncio.to_thread(self._usable, chosen)
        found = CheckResults()
        if usable and not self._has_all_fields:
            found.problem = "only lists the pages, since `fields` ask for what only they have"
        elif usable:
            found = await self._believed(pager, usable)
        self.known.problem = found.problem
        for url, seen in () if found.problem else usable.items():
            if targets := self.wanted.targets(seen.entry, is_crawled=url in crawled):
                self.known.products += 1
                if await self.store.add(seen, targets, found.currency):
                    self.covered.append(url)
        covered = set(self.covered)
        self.by_page = [url for url in crawled if url not in covered]

    async def _chosen(self, pager: Pager) -> tuple[list[SeenEntry], dict[str, None]]:
        """The entries that are crawled or listed, and the URLs of the first kind."""

        def choose() -> tuple[list[SeenEntry], dict[str, None]]:
            seen, wanted = entries_in(pager.replies).values(), self.wanted
            urls = [each.entry.url for each in seen if wanted.is_crawled(each.entry.url)]
            crawled = dict.fromkeys(urls[: self.options.max_pages])
            return [e for e in seen if e.entry.url in crawled or wanted.is_listed(e.entry)], crawled

        return await asyncio.to_thread(choose)

    def _usable(self, chosen: list[SeenEntry]) -> dict[str, SeenEntry]:
        return {
            each.entry.url: each
            for each in chosen
            if not (each.entry.gap or self.wanted.is_gone(each.entry))
            and self.allows(each.entry.url)
        }

    async def _believed(self, pager: Pager, usable: dict[str, SeenEntry]) -> CheckResults:
        """Takes out of `usable` what has to be left to its page."""
        changed = await asyncio.to_thread(self._changed, usable)
        found = await self._check(pager, usable, changed)
        if found.may_be_old_fault:
            self.doubted = await asyncio.to_thread(self._stored_as, usable.keys() - changed)
        for url in found.suspects:
            usable.pop(url, None)
        if self.options.confirm_changes and not found.problem:
            unconfirmed = [usable[url] for url in changed if url in usable]
            again = await pager.read_again(unconfirmed, self.now())
            for seen in unconfirmed:
                second = again.get(seen.entry.id)
                if second is None or _prices(second) != _prices(seen):
                    del usable[seen.entry.url]
        return found

    async def _check(
        self, pager: Pager, usable: dict[str, SeenEntry], changed: set[str]
    ) -> CheckResults:
        known, rules = self.known, rules_hash(self.options)
        newest = max(reply.checked_at for reply in pager.replies)
        is_from_cache = newest <= known.checked_at <= self.now() + AHEAD
        if known.rules_hash == rules and is_from_cache:
            return CheckResults(
                problem=known.disagreement, currency=known.currency, suspects=known.suspects
            )
        checker = Checker(
            downloads=self.downloads, pager=pager, known=known, entries=usable, now=self.now
        )
        found = await checker.check(changed)
        known.rules_hash, known.checked_at, known.rounds = rules, self.now(), known.rounds + 1
        known.disagreement, known.currency = found.problem, found.currency
        known.agreed, known.suspects = found.agreed, found.suspects
        return found

    def _changed(self, usable: dict[str, SeenEntry]) -> set[str]:
        return {url for url, seen in usable.items() if self.wanted.has_changed(seen.entry)}

    def _stored_as(self, urls: set[str]) -> list[str]:
        pages = (page for url in urls for page in self.wanted.stored.get(plain_form(url), ()))
        return [page.url_key for page in pages if page.is_from_catalogue]


def _prices(seen: SeenEntry) -> str:
    return hash_of_prices(seen.entry.products)
