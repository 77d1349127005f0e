"""The components for Scrapy's debugging commands, whose callbacks cannot be stored as data.

Their requests pass the gate and obey robots.txt, but are neither queued nor stored.
"""

import logging
from collections import deque

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.engine.downloader import GatedDownloader
from crawler.engine.exceptions import Disallowed, DomainUnavailable, Skipped
from crawler.engine.keys import SUBREQUEST
from crawler.engine.scheduler import Scheduler
from crawler.monitoring.tally import Count
from crawler.urls import host_of, without_credentials

logger = logging.getLogger(__name__)


class OneOffScheduler(Scheduler):
    """Keeps requests in memory. They reach the downloader as unscheduled ones."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._requests: deque[Request] = deque()

    def has_pending_requests(self) -> bool:
        return bool(self._requests) or super().has_pending_requests()

    def enqueue_request(self, request: Request) -> bool:
        self._requests.append(request)
        return True

    def next_request(self) -> Request | None:
        return self._requests.popleft() if self._requests else super().next_request()

    def _begin_pass(self) -> None:
        """There is none to seed, and none to raise alerts about."""


class OneOffDownloader(GatedDownloader):
    """Says why a request was not fetched: no summary follows, and Scrapy would say nothing."""

    async def _fetch(self, request: Request) -> Response | Request:
        try:
            return await super()._fetch(request)
        except (Disallowed, Skipped, DomainUnavailable) as error:
            # The rendered page that asked for it judges whether that matters.
            if SUBREQUEST in request.meta:
                raise
            logger.warning("Did not fetch %s: %s", without_credentials(request.url), error)
            self._run.tallies.count(host_of(request.url), Count.FAILED)
            raise
