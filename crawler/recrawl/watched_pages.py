import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import Engine

from crawler.db import schedule
from crawler.db.control.workers import note_left_out, reported_domains
from crawler.db.schedule import KnownPage
from crawler.engine.background.worker_configs import WorkerConfigs
from crawler.engine.enqueue.fingerprints import key_of_url
from crawler.engine.job import Job

StillWants = Callable[[str, str | None, int, int | None], bool]
"""Takes a page's URL, entry URL, depth and start key."""


class Sorted(NamedTuple):
    """Stored pages, by what today's config says of them."""

    wanted: list[KnownPage]
    others: list[KnownPage]
    """Not wanted, but still watched: another crawl has stored them, or they were added."""
    removed: list[KnownPage]
    contested: Sequence[KnownPage] = ()
    """Not wanted here, but another worker's config names their domain."""


@dataclass
class WatchedPages:
    """Marks the crawl's pages and domains that its config has dropped, or has back."""

    job: Job
    database: Engine
    still_wants: StillWants
    configs: WorkerConfigs
    former_starts: set[int] = field(default_factory=set)
    """The keys of start URLs that have been removed. A link may yet lead to their pages."""
    contested_domains: set[str] = field(default_factory=set)

    def is_own(self, page: KnownPage) -> bool:
        """One that an earlier release stored is the main crawl's."""
        return page.crawl == self.job.identity if page.crawl else self.job.is_main

    def start_key(self, page: KnownPage) -> int | None:
        return page.start_key if self.is_own(page) else None

    async def sort_out(self, domain: str, pages: Sequence[KnownPage]) -> Sorted:
        """Also marks those that are removed, or are wanted again."""
        wanted, unwanted = list[KnownPage](), list[KnownPage]()
        for page in pages:
            is_wanted = self.still_wants(page.url, page.entry_url, page.depth, self.start_key(page))
            (wanted if is_wanted else unwanted).append(page)
        if not self.job.notes_removals:
            return Sorted(wanted, unwanted, [])
        contested = list[KnownPage]()
        if unwanted:
            await self.configs.look()
            if self.configs.is_shared(domain):
                contested, unwanted = unwanted, []
                self.contested_domains.add(domain)
        removed = {page for page in unwanted if self.is_own(page)}
        if watched := [page for page in removed if page.is_watched]:
            # Asked of the table, since this worker may be yet to hear of an added URL.
            removed -= await asyncio.to_thread(schedule.among_added, self.database, watched)
        await self._mark([page for page in watched if page in removed], is_watched=False)
        await self._mark([page for page in wanted if not page.is_watched], is_watched=True)
        for page in removed if self.job.watching else ():
            if page.start_key is not None:
                self.former_starts |= {page.start_key, key_of_url(page.url)}
        return Sorted(
            wanted, [page for page in unwanted if page not in removed], [*removed], contested
        )

    async def mark_domains(self) -> set[str]:
        """Returns all that the crawl has ever had."""
        job = self.job
        if not job.notes_removals:
            return set()
        await self.configs.look()
        reported = await asyncio.to_thread(reported_domains, self.database, job.crawl)
        changed = {d: not was for d, was in reported.items() if job.hooks.has_left(d) != was}
        await asyncio.to_thread(note_left_out, self.database, job.crawl, changed)
        return set(reported)

    async def _mark(self, pages: list[KnownPage], *, is_watched: bool) -> None:
        if pages:
            await asyncio.to_thread(
                schedule.mark_watched, self.database, pages, is_watched=is_watched
            )
