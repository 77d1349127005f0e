import asyncio
import logging
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field

from scrapy import Request

from crawler.config.domains import Domains
from crawler.engine.background.operator_orders import OperatorOrders
from crawler.engine.dispatch.gates import Gates
from crawler.engine.dispatch.robots_fetch import RobotsFetcher
from crawler.engine.exceptions import DomainUnavailable, Skipped
from crawler.engine.flight import Flight, Phase, SubrequestFlight, UnscheduledFlight
from crawler.engine.keys import FOR_CATALOGUE, SUBREQUEST, WITHDRAWN
from crawler.frontier.interface import Frontier, Permit
from crawler.monitoring.tally import Count, Tallies
from crawler.politeness.gate import Gate
from crawler.politeness.reasons import OPERATORS_PAUSE, halt_in_words
from crawler.politeness.ticket import SHORT_PAUSE, Ticket
from crawler.urls import host_of, why_unfetchable, without_credentials

logger = logging.getLogger(__name__)

_ROBOTS_POLL = 0.05


@dataclass
class UnscheduledRequests:
    """Gets permits for requests that skip the scheduler, such as a media pipeline's."""

    frontier: Frontier
    domains: Domains
    gates: Gates
    robots: RobotsFetcher
    orders: OperatorOrders
    tallies: Tallies
    max_wait: float
    wake_dispatcher: Callable[[], None]
    awaiting_robots: Counter[str] = field(default_factory=Counter)
    """By domain, with no zeros."""
    _waiting: dict[str, deque[asyncio.Future[Permit]]] = field(default_factory=dict)
    _dispensable: set[asyncio.Future[Permit]] = field(default_factory=set)
    _closed: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def is_any_waiting(self) -> bool:
        return bool(self._waiting)

    async def admit(self, request: Request, earlier: Flight | None) -> Flight:
        """Wait for a permit. `earlier` is the flight that the request's meta came with."""
        if reason := why_unfetchable(request.url, any_length=True):
            raise Skipped(f"{without_credentials(request.url)[:200]} cannot be fetched: {reason}")
        ticket = await self._ticket(request, earlier)
        domain = self.domains.of_url(request.url)
        try:
            return await self._flight(domain, request, ticket)
        except DomainUnavailable:
            if not (ticket.page_host or FOR_CATALOGUE in request.meta):
                self.tallies.count(domain, Count.FAILED)
            raise

    async def _flight(self, domain: str, request: Request, ticket: Ticket) -> Flight:
        deadline = None
        while True:
            permit = await self._permit(domain, is_dispensable=ticket.is_dispensable)
            if WITHDRAWN in request.meta:
                self.gates.hand_back(permit)
                raise Skipped("its page has been closed")
            rules = self.robots.rules_for(domain, request.url)
            if self.orders.has_paused(request.url):
                self.gates.hand_back(permit)
                raise self._unavailable(domain, f"{host_of(request.url)} is {OPERATORS_PAUSE}")
            if self.gates.is_out_of_hours(domain, rules):
                self.gates.hand_back(permit)
                continue
            if rules:
                options = ticket.options(self.domains, domain)
                kind = SubrequestFlight if ticket.page_host else UnscheduledFlight
                return kind(
                    request=request, ticket=ticket, options=options, permit=permit, rules=rules
                )
            self.gates.hand_back(permit)
            deadline = deadline or self.frontier.now() + self.max_wait
            if self.frontier.now() > deadline:
                raise self._unavailable(domain, "its robots.txt did not arrive within max_wait")
            self.robots.await_rules(domain, request, None, ticket)
            self.awaiting_robots += Counter([domain])
            await asyncio.sleep(_ROBOTS_POLL)
            self.awaiting_robots -= Counter([domain])

    async def renew(self, flight: Flight) -> bool:
        """Wait for a further permit, for a flight that has lost its own among the middlewares."""
        try:
            flight.permit = await self._permit(flight.domain)
        except DomainUnavailable:
            return False
        flight.phase = Phase.DOWNLOADING
        return not self.gates.is_out_of_hours(flight.domain, flight.rules)

    def downloaded(self, flight: UnscheduledFlight) -> None:
        is_left_to_asker = (
            isinstance(flight, SubrequestFlight) or FOR_CATALOGUE in flight.request.meta
        )
        if flight.decision and flight.has_failed and not is_left_to_asker:
            self.give_up(flight.domain, flight.request.url, flight.decision.reason)

    def give_up(self, domain: str, url: str, reason: str | None) -> None:
        logger.error("Gave up on %s: %s", without_credentials(url), reason)
        self.tallies.count(domain, Count.FAILED)

    def urgent(self, most: int) -> list[str]:
        """A domain for each waiting request that its gate could let through at once."""
        wanted = (
            (domain, min(len(waiting), most, self.gates.limits(domain).concurrency))
            for domain, waiting in self._waiting.items()
        )
        return [domain for domain, count in wanted for _ in range(count)]

    def grant(self, permit: Permit) -> None:
        waiting = self._waiting.get(permit.domain, deque())
        while waiting and waiting[0].done():
            waiting.popleft()
        if waiting:
            waiting.popleft().set_result(permit)
        else:
            self.gates.hand_back(permit)
        if not waiting:
            self._waiting.pop(permit.domain, None)

    def fail_hopeless(self, closed: dict[str, Gate], now: float) -> None:
        for domain, gate in closed.items():
            if gate.halted_until > now:
                self._fail(domain, f"it is {halt_in_words(gate.reason)}")
            elif gate.opens_at - now > self.max_wait:
                self._fail(domain, "it is paused for longer than max_wait")
            elif gate.paused_until - now > SHORT_PAUSE:
                for waiter in self._dispensable.intersection(self._waiting.get(domain, ())):
                    self._turn_away(domain, waiter, f"it is paused: {gate.reason}")

    def close(self) -> None:
        self._closed.set()
        for domain in list(self._waiting):
            self._fail(domain, "the crawl is stopping")

    async def _ticket(self, request: Request, earlier: Flight | None) -> Ticket:
        if not isinstance(earlier, UnscheduledFlight) or earlier.phase is Phase.DELIVERED:
            return request.meta.get(SUBREQUEST) or request.meta.get(FOR_CATALOGUE) or Ticket()
        if earlier.request is not request or earlier.decision is None:
            return earlier.next_hop()
        if earlier.decision.wait:
            closed = asyncio.ensure_future(self._closed.wait())
            await asyncio.wait([closed], timeout=earlier.decision.wait)
            closed.cancel()
        return earlier.decision.ticket

    async def _permit(self, domain: str, *, is_dispensable: bool = False) -> Permit:
        if self._closed.is_set():
            raise self._unavailable(domain, "the crawl is stopping")
        granted: asyncio.Future[Permit] = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(domain, deque()).append(granted)
        if is_dispensable:
            self._dispensable.add(granted)
            granted.add_done_callback(self._dispensable.discard)
        self.wake_dispatcher()
        return await granted

    def _fail(self, domain: str, why: str) -> None:
        for waiter in list(self._waiting.get(domain, ())):
            self._turn_away(domain, waiter, why)

    def _turn_away(self, domain: str, waiter: asyncio.Future[Permit], why: str) -> None:
        self._waiting[domain].remove(waiter)
        if not self._waiting[domain]:
            del self._waiting[domain]
        if not waiter.done():
            waiter.set_exception(self._unavailable(domain, why))

    def _unavailable(self, domain: str, why: str) -> DomainUnavailable:
        return DomainUnavailable(f"{domain} cannot be asked: {why}")
