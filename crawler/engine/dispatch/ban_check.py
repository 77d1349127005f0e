"""Holds a domain's pages back after a few 403s in a row, and asks for one that has worked.

A forbidden page is delivered as usual, and a spare copy goes to the back of the queue. When its
turn comes it is asked for again if a ban has been found since, and dropped if not.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, field, replace

from scrapy import Request
from scrapy.http import Response

from crawler.engine.background.operator_orders import OperatorOrders
from crawler.engine.dispatch.gates import Gates
from crawler.engine.dispatch.good_pages import GoodPage, GoodPages
from crawler.engine.dispatch.robots_fetch import RobotsFetcher
from crawler.engine.exceptions import TryAgain
from crawler.engine.flight import BanCheckFlight, QueuedFlight
from crawler.engine.job import InBackground
from crawler.engine.keys import FLIGHT
from crawler.extraction.links import redirect_target
from crawler.frontier.interface import Frontier, Lease
from crawler.politeness.retry import RETRIES
from crawler.politeness.ticket import BanCheckTicket, Ticket
from crawler.politeness.verdict import REFUSALS, Verdict
from crawler.urls import origin_of

logger = logging.getLogger(__name__)

_MOST_HOPS = 5


@dataclass
class BanChecker:
    """Sends the check on the permit of the page whose turn it was, which keeps its place."""

    frontier: Frontier
    gates: Gates
    robots: RobotsFetcher
    orders: OperatorOrders
    good_pages: GoodPages
    download: Callable[[Request], Awaitable[Response | None]]
    in_background: InBackground
    downloads: set[asyncio.Task[None]] = field(default_factory=set)
    _unfinished: dict[str, tuple[GoodPage, Ticket]] = field(default_factory=dict)
    """Checks that need a further request: a retry, a witness or a redirect's hop."""

    def start(self, waiting: QueuedFlight) -> bool:
        """Takes over the flight's permit and lease, unless there is nothing to check with."""
        page, ticket = self._unfinished.pop(waiting.domain, (None, BanCheckTicket()))
        if (page := page or next(self._candidates(waiting), None)) is None:
            self.gates.waive_ban_check(waiting.domain)
            return False
        request = page.request()
        flight = request.meta[FLIGHT] = BanCheckFlight(
            request=request, ticket=ticket, options=waiting.options, permit=waiting.permit
        )
        task = self.in_background(self._check(page, flight, waiting.lease))
        self.downloads.add(task)
        task.add_done_callback(self.downloads.discard)
        return True

    def _candidates(self, waiting: QueuedFlight) -> Iterator[GoodPage]:
        gate, domain = waiting.permit.gate, waiting.domain
        yield from (p for p in self.good_pages.of(domain, gate) if self._may_ask(domain, p.url))
        # Else robots.txt. S3 and others always deny that, so a denied one serves only after more
        # 403s, and never once pages have come in spite of it.
        denial = waiting.rules.doubt if waiting.rules and waiting.rules.was_denied else None
        if denial is None or (gate.ban_checks_passed and not denial.page_came):
            robots_txt = f"{origin_of(waiting.request.url)}/robots.txt"
            yield replace(GoodPage.of(waiting.request), url=robots_txt)

    def _may_ask(self, domain: str, url: str) -> bool:
        rules = self.robots.rules_for(domain, url)
        agent = self.gates.domains.options(domain).user_agent
        return bool(rules and rules.allows(url, agent)) and not self.orders.has_paused(url)

    async def _check(self, page: GoodPage, flight: BanCheckFlight, lease: Lease) -> None:
        try:
            is_postponed = await self.download(flight.request) is None
        except TryAgain:
            is_postponed = True
        except Exception as error:
            logger.debug("The check for a ban on %s ended with %r", flight.domain, error)
            is_postponed = False
        self.gates.release(flight)
        judgement, decision = flight.judgement, flight.decision
        if judgement is None or decision is None:
            if not is_postponed:  # A project's middleware has dropped it.
                self.gates.waive_ban_check(flight.domain)
        elif judgement.verdict is Verdict.REDIRECT:
            self._follow(page, flight)
        elif decision.fate in RETRIES and judgement.verdict not in REFUSALS:
            self._unfinished[flight.domain] = page, decision.ticket
            self.gates.hold(flight.domain, self.frontier.now() + decision.wait)
        self.frontier.release(lease)

    def _follow(self, page: GoodPage, flight: BanCheckFlight) -> None:
        """A ban may be a redirect to a page that answers 403."""
        reply, hops = flight.transfer and flight.transfer.reply, flight.ticket.hops + 1
        url = reply and redirect_target(page.url, reply.headers)
        is_same_site = url and origin_of(url) == origin_of(page.url)
        if url and is_same_site and hops <= _MOST_HOPS and self._may_ask(flight.domain, url):
            ticket = BanCheckTicket(hops=hops, keep_proxy=flight.route.proxy_id)
            self._unfinished[flight.domain] = replace(page, url=url), ticket
        else:
            self.gates.waive_ban_check(flight.domain)
