"""What makes two requests of a pass the same."""

from typing import Any

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter, RFPDupeFilter
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.deprecate import method_is_overridden
from scrapy.utils.misc import build_from_crawler, load_object
from scrapy.utils.request import RequestFingerprinter
from w3lib.url import canonicalize_url

from crawler.engine.enqueue.fingerprints import fingerprint, key_of, key_of_request
from crawler.engine.scrapy_private.internals import forget_fingerprints

# The frontier does its job, and does it for every pass anew.
_OF_SCRAPY_REDIS = "scrapy_redis.dupefilter"


class Duplicates:
    """The `site` spider's rule: URLs are compared without tracking parameters, by the frontier."""

    has_own_filter = False
    """A dupe filter decides, in place of the frontier's record of keys."""

    def key(self, request: Request) -> int:
        return fingerprint(request)

    def filters(self, request: Request) -> bool:
        """Whether a filter of the project's own has dropped it."""
        return False

    def report(self, request: Request) -> None:
        """It was queued, and has turned out to be a duplicate."""

    async def open(self, *, anew: bool = False) -> None:
        """With `anew`, it forgets what it has saved in JOBDIR."""

    async def close(self, reason: str) -> None:
        """Ends what `open` began."""


class ProjectDuplicates(Duplicates):
    """A project's rule: its request fingerprinter and its dupe filter."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        kind = load_object(crawler.settings["DUPEFILTER_CLASS"])
        self._kind: Any = RFPDupeFilter if kind.__module__ == _OF_SCRAPY_REDIS else kind
        self._filter: BaseDupeFilter = BaseDupeFilter()
        self.has_own_filter = not issubclass(self._kind, RFPDupeFilter) or any(
            method_is_overridden(self._kind, RFPDupeFilter, name)
            for name in ("request_seen", "request_fingerprint")
        )

    def key(self, request: Request) -> int:
        fingerprinter = getattr(self._filter, "fingerprinter", self._crawler.request_fingerprinter)
        if type(fingerprinter) is RequestFingerprinter and not request.meta.get("verbatim_url"):
            # The same rule as Scrapy's, with the keys that stored passes already have.
            return key_of_request(canonicalize_url(request.url), request)
        return key_of(fingerprinter.fingerprint(request))

    def filters(self, request: Request) -> bool:
        is_asked = self.has_own_filter and not request.dont_filter
        if is_seen := is_asked and bool(self._filter.request_seen(request)):
            self._filter.log(request, self._spider)
        return is_seen

    def report(self, request: Request) -> None:
        if not self.has_own_filter:
            self._filter.log(request, self._spider)
            dropped = signals.request_dropped
            self._crawler.signals.send_catch_log(dropped, request=request, spider=self._spider)

    async def open(self, *, anew: bool = False) -> None:
        self._filter = build_from_crawler(self._kind, self._crawler)
        if anew and isinstance(self._filter, RFPDupeFilter):
            forget_fingerprints(self._filter)
        await ensure_awaitable(self._filter.open())

    async def close(self, reason: str) -> None:
        await ensure_awaitable(self._filter.close(reason))

    @property
    def _spider(self) -> Any:
        return self._crawler.spider
