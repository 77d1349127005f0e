import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

from scrapy import Request
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from crawler.config.domains import Domains
from crawler.engine.dispatch.gates import Gates
from crawler.engine.enqueue.fingerprints import key_of
from crawler.engine.enqueue.serialise import dump_request
from crawler.engine.exceptions import TryAgain
from crawler.engine.flight import RobotsFlight
from crawler.engine.job import InBackground, Job
from crawler.engine.keys import FLIGHT
from crawler.engine.own_route import copy_own_route, has_own_route
from crawler.fetching.pool_registry import PoolRegistry
from crawler.fetching.robots_steps import RobotsRequest, first_step, next_step, unless_overturned
from crawler.frontier.interface import PREREQUISITE, Frontier, Lease, Permit, QueueEntry
from crawler.politeness.reasons import Cause, Reason
from crawler.politeness.retry import RETRIES, Decision, Fate
from crawler.politeness.ticket import RobotsTicket, Ticket
from crawler.robots.rules import Availability, KnownRules, Rules, note_name
from crawler.urls import host_of, origin_of

logger = logging.getLogger(__name__)


@dataclass
class RobotsFetcher:
    """Gets robots.txt through the queue, at the domain's pace, and shelves requests meanwhile."""

    job: Job
    frontier: Frontier
    domains: Domains
    gates: Gates
    pools: PoolRegistry
    known: KnownRules
    download: Callable[[Request], Awaitable[Response | None]]
    in_background: InBackground
    downloads: set[asyncio.Task[None]] = field(default_factory=set)
    _edited_at: float = 0
    _routed_askers: dict[str, Request] = field(default_factory=dict)
    """By origin: a request with a route of its own, which robots.txt then takes too."""

    def rules_for(self, domain: str, url: str) -> Rules | None:
        cooldown = self.domains.options(domain).halt_cooldown
        rules = self.known.current(domain, origin_of(url), self.frontier.now(), cooldown)
        return unless_overturned(rules, self.pools.of_host(host_of(url)))

    def await_rules(
        self, domain: str, asker: Request, lease: Lease | None, ticket: Ticket | None = None
    ) -> None:
        origin = origin_of(asker.url)
        if has_own_route(asker):
            self._routed_askers[origin] = asker
        step = first_step(origin, domain, ticket)
        self.frontier.park(lease, note_name(origin), self._entry(step))

    def outdate_wishes(self) -> None:
        """After an edit: a shop that is removed must not be asked for its robots.txt for ever."""
        self._edited_at = self.frontier.now()

    def start(self, request: Request, ticket: RobotsTicket, permit: Permit, lease: Lease) -> None:
        """Takes over the permit and the lease of a request for robots.txt whose turn has come."""
        is_left_over = ticket.wanted_at < max(self.known.run_started_at, self._edited_at)
        if is_left_over or self.rules_for(ticket.domain, ticket.origin):
            # Its shelved requests ask anew for any rules that they still need.
            self._finish(lease, ticket)
            self.gates.hand_back(permit)
            return
        if asker := self._routed_askers.get(ticket.origin):
            copy_own_route(asker, to=request)
        options = ticket.options(self.domains, permit.domain)
        flight = request.meta[FLIGHT] = RobotsFlight(
            request=request, ticket=ticket, options=options, permit=permit, lease=lease
        )
        task = self.in_background(self._fetch(flight))
        self.downloads.add(task)
        task.add_done_callback(self.downloads.discard)

    async def _fetch(self, flight: RobotsFlight) -> None:
        try:
            response = await self.download(flight.request)
            if response and flight.transfer and flight.transfer.reply:
                flight.transfer.reply.body = response.body  # A middleware may have decoded it.
        except TryAgain:
            pass
        except Exception as error:
            if not flight.has_failed:
                flight.give_up(f"{type(error).__name__}: {error}")
        self.gates.release(flight)
        decision, url = flight.decision, flight.request.url
        if decision is None:
            self.frontier.release(flight.lease)
        elif decision.fate is Fate.DONE:
            self._answered(flight, RobotsRequest(url, decision.ticket))
        elif (
            decision.fate in RETRIES
            and decision.ticket.server_errors == flight.ticket.server_errors
        ):
            self._requeue(flight, RobotsRequest(url, decision.ticket))  # By another proxy.
        else:
            self._failed(flight, decision)

    def _answered(self, flight: RobotsFlight, asked: RobotsRequest) -> None:
        assert flight.transfer and flight.judgement
        previous = self.known.latest(flight.ticket.domain, flight.ticket.origin)
        step = next_step(asked, flight.transfer, flight.judgement, flight.route, previous)
        assert step
        if isinstance(step, Rules):
            self._publish(flight, step)
        else:
            self._requeue(flight, step)

    def _failed(self, flight: RobotsFlight, decision: Decision) -> None:
        origin, domain, now = flight.ticket.origin, flight.ticket.domain, self.frontier.now()
        first = first_step(origin, domain)
        problem = Reason(Cause.ROBOTS_UNREACHABLE, (origin, decision.reason))
        if flight.options.robots_unreachable == "allow":
            logger.warning("%s; going on, as robots_unreachable is allow", problem)
            self._publish(flight, Rules("", now, Availability.WAIVED))
        elif decision.fate in RETRIES:
            if decision.ticket.server_errors == 1:
                logger.warning("%s; its pages wait for it", problem)
            again = RobotsRequest(first.url, replace(decision.ticket, hops=0))
            self._requeue(flight, again, decision.wait)
        elif flight.ticket.is_for_other_domain(domain):
            logger.warning("%s; pages are rendered without what they ask of it", problem)
            self._publish(flight, Rules("", now, Availability.UNREACHABLE))
        elif self.known.of_other_origins(domain, origin, now):
            # One dead subdomain must not stop the rest of its domain for good.
            logger.warning("%s; its pages are left for the next run", problem)
            self._publish(flight, Rules("", now, Availability.UNREACHABLE))
        else:
            self.gates.halt(domain, problem)
            self._requeue(flight, first)

    def _publish(self, flight: RobotsFlight, rules: Rules) -> None:
        origin, domain, agent = (
            flight.ticket.origin,
            flight.ticket.domain,
            flight.options.user_agent,
        )
        of_others = self.known.crawl_delay(domain, agent, rules.fetched_at, other_than=origin)
        delay = max(rules.crawl_delay(agent), of_others)
        notes = {note_name(origin): rules.to_note()}
        self.gates.state_crawl_delay(domain, delay, rules.fetched_at, notes)
        self._finish(flight.lease, flight.ticket)

    def _finish(self, lease: Lease, ticket: RobotsTicket) -> None:
        self._routed_askers.pop(ticket.origin, None)
        self.frontier.unpark(ticket.domain, note_name(ticket.origin))
        self.frontier.finish(lease)

    def _requeue(self, flight: RobotsFlight, step: RobotsRequest, wait: float = 0) -> None:
        if flight.ticket.wanted_at < self._edited_at:
            self._finish(flight.lease, flight.ticket)
        else:
            self.frontier.requeue(flight.lease, self._entry(step, wait))

    def _entry(self, step: RobotsRequest, wait: float = 0) -> QueueEntry:
        assert isinstance(step.ticket, RobotsTicket)
        ticket = replace(step.ticket, wanted_at=self.frontier.now())
        request = Request(
            step.url,
            NO_CALLBACK,
            headers={"Accept": "text/plain, */*"},
            meta={"dont_redirect": True, "dont_cache": True, "dont_obey_robotstxt": True},
            dont_filter=True,
        )
        domain = self.domains.of_url(step.url) if ticket.hops else ticket.domain
        payload = dump_request(request, ticket, self.job.spider)
        return QueueEntry(domain, key_of("robots", ticket.origin), payload, PREREQUISITE, wait)
