"""Fetches the page for `extract`, in a one-off crawl that keeps a crawl's promises."""

import time
from collections.abc import AsyncIterator, Callable
from typing import ClassVar

from scrapy import Request, Spider
from scrapy.crawler import CrawlerProcessBase
from scrapy.http import Response
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure

from crawler.command_base import Crawls
from crawler.diagnosis.extract.sample import Origin, Sample
from crawler.engine.flight import Flight
from crawler.engine.http.headers import raw_lines
from crawler.engine.job import SpiderHooks
from crawler.engine.keys import FLIGHT, MODIFIED_AT, RENDER
from crawler.spiders.site.spider import SiteSpider
from crawler.transport.interface import Reply
from crawler.urls import without_credentials


def from_site(process: CrawlerProcessBase, url: str, *, refresh: bool, render: bool) -> Sample:
    """Without `refresh`, the cache may still answer for the target of a redirect."""
    samples = [Sample(Origin.SITE, without_credentials(url), failure="it was interrupted")]
    crawls = Crawls(process)
    crawls.add(_OnePageSpider, url=url, keep=samples.append, refresh=refresh, render=render)
    process.start()
    crawls.exit_status()
    return samples[-1]


class _OnePageSpider(SpiderHooks, Spider):
    """Asks as the `site` spider does, and so shares its cache entries."""

    name = "extract"
    crawls_config = True
    text_only: ClassVar[bool] = True
    anonymous: ClassVar[bool] = True
    handle_httpstatus_list: ClassVar[range] = range(400, 500)

    url: str
    render: bool
    keep: Callable[[Sample], None]

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        SiteSpider.update_settings(settings)

    def is_page(self, request: Request) -> bool:
        return True

    async def start(self) -> AsyncIterator[Request]:
        # Someone is waiting, and a refusal is an answer too.
        meta: dict[str, object] = {"dont_retry": True}
        if self.render:  # Anew, since the cache has none of the data that a page has asked for.
            meta |= {RENDER: True, MODIFIED_AT: time.time()}
        yield Request(self.url, self._answered, errback=self._failed, meta=meta)

    def _answered(self, response: Response) -> None:
        flight: Flight = response.meta[FLIGHT]
        headers = raw_lines(response)
        self.keep(
            Sample(
                origin=Origin.CACHE if flight.cache == "hit" else Origin.SITE,
                url=without_credentials(response.url),
                reply=Reply(response.status, headers, response.body),
                checked_at=flight.cache_checked_at or time.time(),
                is_rendered=bool(flight.cached and flight.cached.is_rendered),
                loads=flight.rendering,
            )
        )

    def _failed(self, failure: Failure) -> None:
        request: Request = failure.request  # type: ignore[attr-defined]
        flight: Flight | None = request.meta.get(FLIGHT)
        url, loads = without_credentials(request.url), flight.rendering if flight else None
        self.keep(Sample(Origin.SITE, url, failure=failure.getErrorMessage(), loads=loads))
