"""Reads a catalogue page by page, and notices when it is not whole."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import count

from crawler.extraction.catalogues.entries import CatalogueEntry, Gap
from crawler.extraction.catalogues.pages import CataloguePage, PageKind, read_page
from crawler.extraction.catalogues.platforms import Catalogue
from crawler.extraction.catalogues.woocommerce import with_variations
from crawler.politeness.ticket import Look
from crawler.politeness.verdict import Verdict
from crawler.spiders.site.catalogues.downloads import Downloads, NoReply
from crawler.spiders.site.catalogues.page_urls import slug_of

MOST_PAGES = 1000
_LONGEST_FILTER = 1400
"""Characters of slugs or ids in one URL."""
IsEnough = Callable[[CataloguePage], Awaitable[bool]]
"""Asked of each page that has products."""


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class CatalogueReply:
    """One page of the catalogue as it was read. Its body is not kept."""

    url: str
    number: int
    page: CataloguePage
    checked_at: float
    is_unchanged: bool
    proxy: str | None
    proxy_id: int | None


@dataclass(frozen=True, slots=True)
class SeenEntry:
    """An entry, and the replies that gave it: its own, then those of its variations."""

    entry: CatalogueEntry
    replies: tuple[CatalogueReply, ...]

    @property
    def checked_at(self) -> float:
        return min(reply.checked_at for reply in self.replies)


@dataclass(kw_only=True)
class Pager:
    """One round's reading of a catalogue. A fault ends it, and leaves what came before."""

    catalogue: Catalogue
    downloads: Downloads
    newer_than: float
    """An older copy in the cache will not do."""
    replies: list[CatalogueReply] = field(default_factory=list)
    fault: str | None = None
    """In words that follow "the catalogue"."""
    has_reached_end: bool = False
    """Of all the products."""

    async def read_all(self, is_enough: IsEnough) -> None:
        first = len(self.replies)
        self.has_reached_end = await self._read(self.catalogue.page_url, is_enough)
        if len(self.replies) == first and not self.fault:
            self.fault = PageKind.EMPTY.value

    async def read_chosen(self, slugs: Collection[str]) -> bool:
        """WooCommerce only. False if it gives other products, as its older versions do."""
        for some in in_filters(slugs):
            try:
                reply = await self._reply(self.catalogue.chosen_url(some), 1, self.newer_than)
            except NoReply as why:
                self._fail(str(why), 1)
                break
            if reply.page.kind not in (PageKind.ENTRIES, PageKind.EMPTY):
                self._fail(reply.page.kind.value, 1)
                break
            asked = {slug.lower() for slug in some}
            given = (slug_of(each.url, self.catalogue.platform) for each in reply.page.entries)
            if not all(slug is None or slug.lower() in asked for slug in given):
                return False
            self.replies.append(reply)
        if not any(each.page.entries for each in self.replies):
            self._fail("has none of the listed products", 1)
        return True

    async def has_page(self, number: int) -> bool:
        with suppress(NoReply):
            reply = await self._reply(self.catalogue.page_url(number), number, self.newer_than)
            return reply.page.kind is PageKind.ENTRIES
        return False

    async def read_variations(self, entries: Iterable[CatalogueEntry]) -> None:
        """Of these entries. Naming them is left out if that would take more requests."""
        parents = [each for each in entries if each.gap is Gap.VARIATIONS_MISSING]
        is_whole = self.has_reached_end and len(parents) == sum(
            bool(each.parent) for reply in self.replies for each in reply.page.entries
        )
        filters = in_filters(each.id for each in parents)
        for ids in [[]] if parents and is_whole else filters:
            await self._read(partial(self.catalogue.variations_url, parents=ids))

    async def read_again(self, seen: Sequence[SeenEntry], now: float) -> dict[str, SeenEntry]:
        """The pages that had these entries, by another proxy if there is one."""
        replies = []
        for old in dict.fromkeys(reply for each in seen for reply in each.replies):
            with suppress(NoReply):
                replies.append(await self._reply(old.url, old.number, now, Look(old.proxy_id, "")))
        return await asyncio.to_thread(entries_in, replies)

    async def _read(self, url_of: Callable[[int], str], is_enough: IsEnough | None = None) -> bool:
        """Returns whether it has come to the end."""
        pages: list[CataloguePage] = []
        seen: set[frozenset[str]] = set()
        for number in count(1):
            try:
                reply = await self._reply(url_of(number), number, self.newer_than)
            except NoReply as why:
                return self._fail(str(why), number)
            page = reply.page
            if page.kind in (PageKind.END, PageKind.EMPTY):
                break
            if page.kind is not PageKind.ENTRIES:
                return self._fail(page.kind.value, number)
            if (ids := frozenset(page.records)) in seen:
                return self._fail("repeats itself", number)
            seen.add(ids)
            pages.append(page)
            self.replies.append(reply)
            # A 304 need not bring today's count of pages.
            may_have_grown = reply.is_unchanged and page.size >= self.catalogue.platform.page_size
            if page.total_pages and number >= page.total_pages and not may_have_grown:
                break
            if is_enough and await is_enough(page):
                return False
            if number == MOST_PAGES:
                return self._fail(f"has more than {MOST_PAGES:,} pages", 1)
        # A total that has changed meanwhile says only that products have come or gone.
        totals, size = {page.total or 0 for page in pages}, sum(page.size for page in pages)
        if len(totals) == 1 and size < (total := totals.pop()):
            return self._fail(f"gives only {size:,} of its {total:,} records", 1)
        return True

    def _fail(self, why: str, number: int) -> bool:
        self.fault = self.fault or why + (f", at page {number}" if number > 1 else "")
        return False

    async def _reply(
        self, url: str, number: int, newer_than: float, *looks: Look
    ) -> CatalogueReply:
        got = await self.downloads.catalogue_page(url, newer_than=newer_than, looks=looks)
        status, flight, judgement = got.response.status, got.flight, got.flight.judgement
        page = await asyncio.to_thread(
            read_page,
            self.catalogue,
            number,
            status=status,
            headers=got.headers,
            body=got.response.body,
        )
        if page.kind is PageKind.ERROR:
            raise NoReply(f"answers HTTP {status}")
        return CatalogueReply(
            url=url,
            number=number,
            page=page,
            checked_at=got.checked_at,
            is_unchanged=bool(judgement and judgement.verdict is Verdict.NOT_MODIFIED),
            proxy=flight.route.proxy.address if flight.route.proxy else None,
            proxy_id=(flight.cached or flight.route).proxy_id,
        )


def entries_in(replies: Sequence[CatalogueReply]) -> dict[str, SeenEntry]:
    """By id. Of a product that has shifted to the next page meanwhile, the later sight counts."""
    own = {entry.id: (entry, reply) for reply in replies for entry in reply.page.entries}
    variations = [(each, reply) for reply in replies for each in reply.page.variations]
    reply_of = {each.variant.id: reply for each, reply in variations}
    joined = with_variations((entry for entry, _ in own.values()), (each for each, _ in variations))
    found = {}
    for entry in joined:
        further = [reply_of[each.id] for each in entry.variants] if entry.parent else []
        found[entry.id] = SeenEntry(entry, tuple(dict.fromkeys([own[entry.id][1], *further])))
    return found


def in_filters(values: Iterable[str]) -> Iterator[list[str]]:
    """As many as one request can name."""
    some, length = list[str](), 0
    for value in values:
        size = 1 + sum(1 if byte < 128 else 5 for byte in value.encode())
        if some and (length + size > _LONGEST_FILTER or len(some) == 100):
            yield some
            some, length = [], 0
        some.append(value)
        length += size
    if some:
        yield some
