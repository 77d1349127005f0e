"""Requests that skip the scheduler (`engine.download_async`, media pipelines) but not the gate."""

import asyncio
from collections import deque
from collections.abc import Callable

from scrapy import Request

from crawler.engine.dispatch.robots_fetch import RobotsFetcher
from crawler.engine.exceptions import DomainUnavailable, Skipped
from crawler.engine.flight import Flight
from crawler.engine.run import Run
from crawler.frontier.interface import Permit
from crawler.monitoring.tally import Count
from crawler.politeness.gate import Gate
from crawler.politeness.ticket import Ticket
from crawler.urls import why_unfetchable, without_credentials

_ROBOTS_POLL = 0.05


class UnscheduledRequests:
    def __init__(self, run: Run, errands: RobotsFetcher, nudge: Callable[[], None]) -> None:
        self.awaiting_robots = 0
        self._run = run
        self._errands = errands
        self._nudge = nudge
        self._waiting: dict[str, deque[asyncio.Future[Permit]]] = {}
        self._closed = asyncio.Event()

    async def admit(self, request: Request, earlier: Flight | None) -> Flight:
        """Wait for a permit. `earlier` is the flight that the request's meta came with."""
        if reason := why_unfetchable(request.url):
            raise Skipped(f"{without_credentials(request.url)[:200]} cannot be fetched: {reason}")
        ticket = await self._ticket(request, earlier)
        run, domain = self._run, self._run.domains.of_url(request.url)
        deadline = None
        while True:
            permit = await self._permit(domain)
            if rules := self._errands.rules_for(domain, request.url):
                return Flight(request, ticket, run.domains.options(domain), permit, None, rules)
            run.gates.hand_back(permit)
            deadline = deadline or run.frontier.now() + run.config.max_wait
            if run.frontier.now() > deadline:
                raise self._unavailable(domain, "its robots.txt did not arrive within max_wait")
            self._errands.await_rules(domain, request.url, None)
            self.awaiting_robots += 1
            await asyncio.sleep(_ROBOTS_POLL)
            self.awaiting_robots -= 1

    def urgent(self, most: int) -> list[str]:
        """A domain for each waiting request that its gate could let through at once."""
        wanted = (
            (domain, min(len(waiting), most, self._run.gates.limits(domain).concurrency))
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
            self._run.gates.hand_back(permit)
        if not waiting:
            self._waiting.pop(permit.domain, None)

    def fail_hopeless(self, closed: dict[str, Gate], now: float) -> None:
        for domain, gate in closed.items():
            if gate.halted_until > now:
                self._fail(domain, f"it is halted: {gate.reason}")
            elif gate.opens_at - now > self._run.config.max_wait:
                self._fail(domain, "the wait is longer than max_wait")

    def close(self) -> None:
        self._closed.set()
        for domain in list(self._waiting):
            self._fail(domain, "the crawl is stopping")

    async def _ticket(self, request: Request, earlier: Flight | None) -> Ticket:
        if earlier is None or earlier.delivered or earlier.lease:
            return Ticket()
        if earlier.request is not request or earlier.decision is None:
            return earlier.next_hop()
        if earlier.decision.wait:
            closed = asyncio.ensure_future(self._closed.wait())
            await asyncio.wait([closed], timeout=earlier.decision.wait)
            closed.cancel()
        return earlier.decision.ticket

    async def _permit(self, domain: str) -> Permit:
        if self._closed.is_set():
            raise self._unavailable(domain, "the crawl is stopping")
        granted: asyncio.Future[Permit] = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(domain, deque()).append(granted)
        self._nudge()
        return await granted

    def _fail(self, domain: str, why: str) -> None:
        for waiter in self._waiting.pop(domain, ()):
            if not waiter.done():
                waiter.set_exception(self._unavailable(domain, why))

    def _unavailable(self, domain: str, why: str) -> DomainUnavailable:
        self._run.tallies.count(domain, Count.FAILED)
        return DomainUnavailable(f"{domain} cannot be asked: {why}")
