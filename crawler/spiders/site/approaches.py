from dataclasses import dataclass, field

from scrapy import Request

from crawler.config.domains import Domains
from crawler.db.write.records import Approach
from crawler.engine.enqueue.fingerprints import key_of_url
from crawler.engine.job import Job
from crawler.engine.keys import ANY_TYPE, BORROWED, FED, IS_START, REVISIT, START_KEY
from crawler.frontier.interface import FEED
from crawler.spiders.site.scope import Scope

_NEVER_OUTDATED = frozenset({ANY_TYPE, BORROWED, "redirect_urls"})
_BY_FEED = Approach(FEED, is_main=False)
"""No config has a say in the pages that Redis's feed asks for."""


@dataclass(kw_only=True)
class Approaches:
    """Tells how a request came to be queued, and whether the config would still queue it."""

    job: Job
    domains: Domains
    scope: Scope
    seeds_from_config: bool
    """False for a subclass with a start() of its own, whose URLs the scope does not know."""
    fed_domains: set[str] = field(default_factory=set)

    def of(self, request: Request) -> Approach | None:
        job, meta, start_key = self.job, request.meta, None
        if job.identity is None or BORROWED in meta:
            return None
        if _is_from_feed(request):
            return _BY_FEED
        if (IS_START in meta and self.seeds_from_config) or FED in meta:
            start_key = key_of_url(meta.get("redirect_urls", [request.url])[0])
        return Approach(job.identity, job.is_main, REVISIT in meta, start_key)

    def note_fed(self, request: Request) -> None:
        if _is_from_feed(request):
            self.fed_domains.add(self.domains.of_url(request.url))

    def is_still_wanted(self, request: Request) -> bool:
        """It may have been queued under an earlier config, perhaps by an earlier run."""
        meta, url = request.meta, request.url
        if not _NEVER_OUTDATED.isdisjoint(meta):
            return True
        if meta.get(IS_START):
            return not self.seeds_from_config or self.scope.starts_at(key_of_url(url))
        if REVISIT in meta or self.scope.is_edited:
            depth, start_key = meta.get("depth", 0), meta.get(START_KEY)
            return self.scope.still_wants(url, meta.get(REVISIT), depth, start_key)
        return True


def _is_from_feed(request: Request) -> bool:
    """An added URL is `FED` too, but is asked for once in a pass."""
    return FED in request.meta and request.dont_filter
