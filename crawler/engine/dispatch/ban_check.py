"""Holds a domain's pages back after a few 403s in a row, and asks for one that has worked.

A forbidden page is delivered as usual, and a spare copy goes to the back of the queue. When its
turn comes it is asked for again if a ban has been found since, and dropped if not.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from scrapy import Request
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from crawler.engine.dispatch.gates import Gates
from crawler.engine.dispatch.robots_fetch import RobotsFetcher
from crawler.engine.exceptions import TryAgain
from crawler.engine.flight import BanCheckFlight, QueuedFlight
from crawler.engine.job import InBackground
from crawler.engine.keys import FLIGHT
from crawler.frontier.interface import Frontier, Lease
from crawler.politeness import bans
from crawler.politeness.retry import RETRIES
from crawler.politeness.ticket import BanCheckTicket
from crawler.politeness.verdict import Verdict
from crawler.urls import origin_of

logger = logging.getLogger(__name__)


@dataclass
class BanChecker:
    """Sends the check on the permit of the page whose turn it was, which keeps its place."""

    frontier: Frontier
    gates: Gates
    robots: RobotsFetcher
    download: Callable[[Request], Awaitable[Response | None]]
    in_background: InBackground
    downloads: set[asyncio.Task[None]] = field(default_factory=set)
    _unsettled: dict[str, BanCheckTicket] = field(default_factory=dict)
    """The ticket of a check that another proxy has yet to repeat."""

    def start(self, waiting: QueuedFlight) -> None:
        """Takes over the flight's permit and lease."""
        meta = {"dont_redirect": True, "dont_cache": True}
        request = Request(self._url(waiting), NO_CALLBACK, meta=meta, dont_filter=True)
        flight = request.meta[FLIGHT] = BanCheckFlight(
            request=request,
            ticket=self._unsettled.pop(waiting.domain, BanCheckTicket()),
            options=waiting.options,
            permit=waiting.permit,
        )
        task = self.in_background(self._check(flight, waiting.lease))
        self.downloads.add(task)
        task.add_done_callback(self.downloads.discard)

    def _url(self, waiting: QueuedFlight) -> str:
        for url in bans.pages_to_check(waiting.permit.gate):
            rules = self.robots.rules_for(waiting.domain, url)
            if rules and rules.allows(url, waiting.options.user_agent):
                return url
        return f"{origin_of(waiting.request.url)}/robots.txt"

    async def _check(self, flight: BanCheckFlight, lease: Lease) -> None:
        try:
            is_postponed = await self.download(flight.request) is None
        except TryAgain:
            is_postponed = True
        except Exception as error:
            logger.debug("The check for a ban on %s ended with %r", flight.domain, error)
            is_postponed = False
        self.gates.release(flight)
        judgement, decision = flight.judgement, flight.decision
        if judgement and decision and decision.fate in RETRIES:
            if judgement.verdict in (Verdict.FORBIDDEN, Verdict.PROXY_ERROR):
                assert isinstance(decision.ticket, BanCheckTicket)
                self._unsettled[flight.domain] = decision.ticket
        elif not (judgement or is_postponed):
            self.gates.waive_ban_check(flight.domain)  # A project's middleware has dropped it.
        self.frontier.release(lease)
