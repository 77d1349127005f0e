"""Where a visit to a listed URL may be led, and what is recorded of how it ended."""

from collections.abc import Callable
from dataclasses import dataclass

from scrapy import Request

from crawler.config.domains import Domains
from crawler.db.listings.causes import NoPrice, NoPriceCause
from crawler.db.write.records import ListedRecord, PageRecord
from crawler.engine.flight import QueuedFlight
from crawler.engine.job import Job
from crawler.engine.keys import LISTED, REVISIT
from crawler.extraction.shells import TRY_RENDERING
from crawler.fetching.pool_registry import PoolRegistry
from crawler.politeness.verdict import Verdict
from crawler.urls import host_of, is_private_host, why_endless, without_credentials

_CAUSES = {
    Verdict.GONE: (NoPriceCause.GONE, "the page is gone: {}"),
    Verdict.FORBIDDEN: (NoPriceCause.FORBIDDEN, "the page is forbidden: {}"),
    Verdict.WALL: (NoPriceCause.WALL, "it is behind {}, and needs `cookies`"),
}


@dataclass
class ListedVisits:
    """Follows a listed URL to wherever the shop has put its product, on any domain."""

    job: Job
    domains: Domains
    pools: PoolRegistry
    now: Callable[[], float]

    def why_not_to_follow(self, hop: Request) -> str | None:
        source, target = host_of(hop.meta[REVISIT]), host_of(hop.url)
        if self.pools.of_host(source) is not None and self.pools.of_host(target) is None:
            return f"{self.domains.of_host(target)} has no pool, and would be asked directly"
        if is_private_host(target) and not is_private_host(source):
            return "it is a private address"
        return why_endless(hop.url)

    def record_of(self, flight: QueuedFlight) -> ListedRecord:
        meta = flight.request.meta
        page = next((each for each in flight.records if isinstance(each, PageRecord)), None)
        domain = self.domains.of_url(meta[REVISIT])
        return ListedRecord(
            url_key=meta[LISTED][0],
            url=without_credentials(page.url if page else flight.request.url),
            at=self.now(),
            stale_after=self.domains.stale_after(domain, watching=self.job.watching),
            no_page=None if page and not flight.has_failed else _why_no_page(flight),
            advice=TRY_RENDERING if page and _may_need_rendering(flight, page) else None,
        )


def _may_need_rendering(flight: QueuedFlight, page: PageRecord) -> bool:
    if flight.options.render != "never" or any(each.price for each in page.products):
        return False
    return flight.page is not None and flight.page[1].reading.may_get_price_by_script


def _why_no_page(flight: QueuedFlight) -> NoPrice:
    cause, problem = _ending(flight)
    if flight.request.meta.get("redirect_urls"):
        problem = f"it redirects to {without_credentials(flight.request.url)[:200]}: {problem}"
    return NoPrice(cause, problem)


def _ending(flight: QueuedFlight) -> NoPrice:
    judgement, decision = flight.judgement, flight.decision
    if decision and flight.has_failed:
        return NoPrice(NoPriceCause.FAILED, f"the visit failed: {decision.reason}")
    if flight.is_disallowed:
        return NoPrice(NoPriceCause.DISALLOWED, "robots.txt disallows it")
    if judgement and judgement.verdict in _CAUSES:
        cause, words = _CAUSES[judgement.verdict]
        return NoPrice(cause, words.format(judgement.reason))
    if judgement and judgement.verdict is Verdict.REDIRECT:
        return NoPrice(NoPriceCause.MOVED, flight.why_unread or "its redirect leads nowhere")
    return NoPrice(NoPriceCause.SKIPPED, flight.why_unread or "a pipeline or middleware dropped it")
