from dataclasses import dataclass

from scrapy import Request

from crawler.config.domains import Domains
from crawler.engine.commit import Committer
from crawler.engine.dispatch.gates import Gates
from crawler.engine.dispatch.robots_fetch import RobotsFetcher
from crawler.engine.enqueue.intake import Intake
from crawler.engine.enqueue.serialise import load_request
from crawler.engine.flight import QueuedFlight
from crawler.engine.job import Job
from crawler.engine.keys import FLIGHT
from crawler.frontier.interface import FEED, Frontier, Lease, Permit
from crawler.monitoring.tally import Tallies
from crawler.politeness.ticket import RobotsTicket, Ticket
from crawler.urls import without_credentials

DEATHS_TO_SET_ASIDE = 3
_PAGE_CAP_POLL = 0.1


@dataclass
class Admission:
    """Decides what becomes of a leased request: it goes, waits, is dropped or is set aside."""

    job: Job
    frontier: Frontier
    domains: Domains
    gates: Gates
    intake: Intake
    robots: RobotsFetcher
    committer: Committer
    tallies: Tallies

    def admit(self, permit: Permit, lease: Lease) -> QueuedFlight | None:
        """With no flight, the permit and the lease have both been dealt with."""
        if lease.visited:
            self.tallies.with_pages_in_pass.add(permit.domain)
        if loaded := self._load(lease):
            request, ticket = loaded
            if isinstance(ticket, RobotsTicket):
                self.robots.start(request, ticket, permit, lease)
                return None
            options = self.domains.options(permit.domain)
            flight = QueuedFlight(
                request=request, ticket=ticket, options=options, permit=permit, lease=lease
            )
            if self._is_wanted(flight) and self._is_its_turn(flight):
                request.meta[FLIGHT] = flight
                return flight
        self.gates.hand_back(permit)
        return None

    def _load(self, lease: Lease) -> tuple[Request, Ticket] | None:
        try:
            if lease.entry.domain != FEED:
                return load_request(lease.entry.payload, self.job.spider)
            self.intake.accept_fed(lease)
            self.frontier.finish(lease)
        except Exception as error:
            problem = f"it cannot be read: {type(error).__name__}: {error}"
            self.committer.set_aside(lease, None, problem)
        return None

    def _is_wanted(self, flight: QueuedFlight) -> bool:
        request, lease, hooks = flight.request, flight.lease, self.job.hooks
        if lease.deaths >= DEATHS_TO_SET_ASIDE:
            problem = f"{lease.deaths} workers died while working on it"
            self.committer.set_aside(lease, without_credentials(request.url), problem)
        elif not hooks.accepts(request) or self.committer.reached.has(flight):
            self.committer.commit(lease, hooks.redirects_ending_at(request))
        elif (cap := _page_cap(flight)) is not None and lease.visited >= cap:
            self.frontier.finish(lease)
        else:
            return True
        return False

    def _is_its_turn(self, flight: QueuedFlight) -> bool:
        url, lease = flight.request.url, flight.lease
        flight.rules = self.robots.rules_for(flight.domain, url)
        if flight.rules is None:
            self.robots.await_rules(flight.domain, url, lease)
            return False
        crawl_delay, gate = flight.rules.crawl_delay(flight.options.user_agent), flight.permit.gate
        if (cap := _page_cap(flight)) and lease.visited + lease.others >= cap:
            # Whether this page fits under the cap depends on those still out.
            self.gates.hold(flight.domain, self.frontier.now() + _PAGE_CAP_POLL)
        elif crawl_delay > gate.crawl_delay:
            # The gate was told the Crawl-delay of whichever User-Agent fetched the rules.
            self.gates.state_crawl_delay(flight.domain, crawl_delay, gate.last_ended_at, {})
        else:
            if flight.options.sticky:
                self.frontier.pin(flight.domain, restart=not self.job.anonymous)
            return True
        self.frontier.release(lease)
        return False


def _page_cap(flight: QueuedFlight) -> int | None:
    return None if flight.is_repeat else flight.options.max_pages
