from collections.abc import Callable
from typing import Protocol

from crawler.engine.run import Run
from crawler.recrawl.added_urls import AddedUrls
from crawler.recrawl.capacity_warning import warn_of_shortfalls
from crawler.recrawl.gone_pages import GonePages
from crawler.recrawl.revisits import Revisits
from crawler.recrawl.watch import Watch


class Coverage(Protocol):
    """What a spider's crawl takes in."""

    def covered_domains(self) -> set[str]: ...

    def still_wants(self, url: str, entry_url: str | None, depth: int) -> bool:
        """Whether today's config could lead to a page that was stored under an earlier one."""

    def adopts(self, url: str) -> bool:
        """Whether it takes a URL that an operator added as a start URL."""


class Recrawler:
    """Brings a crawl's stored pages back when they are due, and takes up added URLs."""

    def __init__(self, run: Run, coverage: Coverage) -> None:
        self._run = run
        self.added = AddedUrls(run.database, coverage.adopts)
        self.revisits = Revisits(
            job=run.job,
            frontier=run.frontier,
            database=run.database,
            domains=run.domains,
            covered=coverage.covered_domains(),
            still_wants=coverage.still_wants,
            in_background=run.in_background,
        )
        self.gone = GonePages(run.job, run.domains, self.revisits, run.tallies, run.frontier.now)

    def start(self, on_round: Callable[[str, int], None]) -> None:
        """`on_round` gets a domain and a number once per interval, the same on every worker."""
        run, revisits = self._run, self.revisits
        run.in_background(self.added.follow_database(run.crawler.engine.crawl))
        run.in_background(warn_of_shortfalls(revisits, run.pools))
        if run.job.watching:
            run.in_background(Watch(run.frontier, run.database, revisits, on_round).keep())
