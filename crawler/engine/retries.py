"""Scrapy's retry settings, stats and `retry_times`, for the retries that verdicts decide."""

import logging

from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.spidermiddlewares.httperror import HttpError, HttpErrorMiddleware
from scrapy.utils.misc import load_object
from scrapy.utils.python import global_object_name
from scrapy.utils.response import response_status_message

from crawler.engine.configuration import is_enabled, set_by_user
from crawler.engine.flight import Flight, OwnFlight, QueuedFlight
from crawler.engine.keys import RETRY_TIMES
from crawler.engine.stock import Stock
from crawler.errors import BadInput
from crawler.fetching.conclude import Conclusion
from crawler.politeness.retry import RETRIES, Wish
from crawler.urls import without_credentials

logger = logging.getLogger(__name__)


class Retries:
    """Stands in for Scrapy's RetryMiddleware."""

    def __init__(self, crawler: Crawler, *, is_users_spider: bool) -> None:
        settings = crawler.settings
        self._crawler = crawler
        self._is_users_spider = is_users_spider
        self._is_on = is_enabled(settings, Stock.RETRY, "RETRY_ENABLED")
        self._statuses: set[int] | None = None
        self._errors: tuple[type[BaseException], ...] = (Exception,)
        if not self._is_on:
            self._statuses, self._errors = set(), ()
            return
        try:
            if set_by_user(settings, name := "RETRY_HTTP_CODES"):
                self._statuses = set(map(int, settings.getlist(name)))
            if set_by_user(settings, name := "RETRY_EXCEPTIONS"):
                self._errors = tuple(map(load_object, settings.getlist(name)))
        except (ImportError, NameError, TypeError, ValueError) as error:
            raise BadInput(f"the setting {name} cannot be read: {error}") from None

    def wish(self, flight: Flight, result: Response | Exception) -> Wish | None:
        """What the project has asked for, where that may differ from the usual."""
        if isinstance(result, Exception):
            is_too_large = flight.transfer and flight.transfer.skipped
            is_wanted = isinstance(result, self._errors) and not is_too_large
            return None if is_wanted or isinstance(flight, OwnFlight) else Wish.GIVE_UP
        if self._statuses is None or isinstance(flight, OwnFlight):
            return None
        if result.status in self._statuses:
            return Wish.RETRY
        if result.status < 400:
            return None
        return Wish.DELIVER if self.goes_to_callback(flight, result) else Wish.GIVE_UP

    def goes_to_callback(self, flight: Flight, response: Response) -> bool:
        """Whether the spider has asked for replies with this status."""
        if not (self._is_users_spider and isinstance(flight, QueuedFlight)):
            return False
        try:
            if middleware := self._crawler.get_spider_middleware(HttpErrorMiddleware):
                bare = Response(response.url, response.status, request=flight.request)
                HttpErrorMiddleware.process_spider_input(middleware, bare)
        except HttpError:
            return False
        return True

    def count(self, flight: Flight, conclusion: Conclusion, result: Response | Exception) -> None:
        """A project's own retry middleware goes on from `retry_times`, so tries do not multiply."""
        stats, ticket, meta = self._crawler.stats, flight.ticket, flight.request.meta
        if conclusion.decision.fate in RETRIES:
            stats.inc_value("retry/count")
            stats.inc_value(f"retry/reason_count/{_reason(conclusion, result)}")
            return
        if (done := ticket.server_errors + ticket.refusals) and not isinstance(flight, OwnFlight):
            meta[RETRY_TIMES] = meta.get(RETRY_TIMES, 0) + done
        wish = conclusion.attempt.wish
        is_spent = wish is Wish.RETRY or (flight.has_failed and wish is None)
        if is_spent and flight.may_repeat and self._is_on:
            stats.inc_value("retry/max_reached")
            if not flight.has_failed:  # The site's answer stands, so nothing else reports it.
                url = without_credentials(flight.request.url)
                logger.error("Gave up retrying %s: %s", url, _reason(conclusion, result))


def _reason(conclusion: Conclusion, result: Response | Exception) -> str:
    if isinstance(result, Exception):
        return global_object_name(type(result))
    if result.status < 400 and conclusion.attempt.wish is not Wish.RETRY:
        return conclusion.judgement.verdict.value
    return response_status_message(result.status)
