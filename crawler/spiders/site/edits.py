from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from sqlalchemy import Engine

from crawler.config.domains import Domains
from crawler.db.read.duplicates import folded_urls
from crawler.engine.dispatch.redirect_dedupe import ReachedPages
from crawler.engine.job import Job
from crawler.frontier.interface import Frontier
from crawler.recrawl.recrawler import Recrawler
from crawler.spiders.site.links import LinkPicker
from crawler.spiders.site.plan import PlanEdit
from crawler.spiders.site.scope import Scope


@dataclass(kw_only=True)
class Edits:
    """Turns a watch to an edited config: its new start URLs, and the links that it now wants."""

    job: Job
    frontier: Frontier
    database: Engine
    domains: Domains
    reached: ReachedPages
    scope: Scope
    links: LinkPicker
    recrawler: Recrawler
    read_sitemaps: Callable[[str, int], None]

    def prepare(self, edited: Domains) -> Callable[[], None]:
        """Blocks, and changes nothing. What it returns does the rest."""
        edit = self.scope.plan.edited(self.domains, edited)
        folded = self.folded_urls(edit.domains) if edit.domains else {}
        return partial(self._take_up, edit, folded)

    def folded_urls(self, domains: set[str]) -> dict[str, str]:
        if self.job.refreshing:
            return {}
        return folded_urls(self.database, domains, self.frontier.wall())

    def _take_up(self, edit: PlanEdit, folded: dict[str, str]) -> None:
        self.scope.take_up(edit.plan)
        self.links.folded = {**self.links.folded, **folded}
        self.recrawler.follow_edit(edit.domains, partial(self._seed, edit))

    async def _seed(self, edit: PlanEdit) -> None:
        """Every worker does, under the same keys, so the frontier takes each once."""
        if edit.domains:
            self.links.forget()
            self.reached.clear()
        await edit.new_urls.queue(self.frontier, self.domains)
        for domain in edit.new_sitemaps:
            round_number = int(self.frontier.now() // self.domains.least_interval(domain))
            self.read_sitemaps(domain, round_number)
