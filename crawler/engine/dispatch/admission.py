import logging
from dataclasses import dataclass, field, replace

from scrapy import Request

from crawler.config.domains import Domains
from crawler.engine.background.operator_orders import OperatorOrders
from crawler.engine.commit import Committer
from crawler.engine.dispatch.ban_check import BanChecker
from crawler.engine.dispatch.gates import Gates
from crawler.engine.dispatch.robots_fetch import RobotsFetcher
from crawler.engine.enqueue.intake import Intake
from crawler.engine.enqueue.memory import HeldElsewhere, is_placeholder
from crawler.engine.enqueue.serialise import load_request
from crawler.engine.flight import QueuedFlight
from crawler.engine.job import Job, Ruling
from crawler.engine.keys import CATALOGUE_ROUND, FLIGHT
from crawler.frontier.interface import FEED, Frontier, Lease, Permit
from crawler.monitoring.tally import Count, Tallies
from crawler.politeness import bans
from crawler.politeness.ticket import RobotsTicket, Ticket
from crawler.robots.rules import Rules
from crawler.urls import is_web, without_credentials

logger = logging.getLogger(__name__)

DEATHS_TO_SET_ASIDE = 3
_POLL = 0.1
"""Seconds, while what becomes of a request depends on those that are still out."""


@dataclass
class Admission:
    """Decides what becomes of a leased request: it goes, waits, is dropped or is set aside."""

    job: Job
    frontier: Frontier
    domains: Domains
    gates: Gates
    intake: Intake
    robots: RobotsFetcher
    bans: BanChecker
    orders: OperatorOrders
    committer: Committer
    tallies: Tallies
    _cut_short: set[str] = field(default_factory=set)

    def admit(self, permit: Permit, lease: Lease) -> QueuedFlight | None:
        """With no flight, the permit and the lease have both been dealt with."""
        if lease.visited:
            self.tallies.with_pages_in_pass.add(permit.domain)
        if loaded := self._load(lease):
            request, ticket = loaded
            if isinstance(ticket, RobotsTicket):
                if self._is_open(permit.domain, None, lease):
                    self.robots.start(request, ticket, permit, lease)
                    return None
            else:
                options = self.domains.options(permit.domain)
                ticket.counted_toward_halt |= lease.failed_before
                flight = QueuedFlight(
                    request=request, ticket=ticket, options=options, permit=permit, lease=lease
                )
                if self._is_wanted(flight) and self._is_its_turn(flight):
                    return self._send_or_check(flight)
        self.gates.hand_back(permit)
        return None

    def _send_or_check(self, flight: QueuedFlight) -> QueuedFlight | None:
        if bans.is_check_due(flight.permit.gate):
            if not self.bans.start(flight):
                self.frontier.release(flight.lease)
                self.gates.hand_back(flight.permit)
            return None
        if flight.ticket.forbidden_at and self.tallies.by_domain[flight.domain][Count.FORBIDDEN]:
            # Its earlier 403 came from a ban, so it no longer counts as a forbidden page.
            self.tallies.count(flight.domain, Count.FORBIDDEN, -1)
        flight.ticket.forbidden_at = None
        flight.request.meta[FLIGHT] = flight
        return flight

    def _is_open(self, domain: str, rules: Rules | None, lease: Lease) -> bool:
        if is_closed := self.gates.is_out_of_hours(domain, rules):
            self.frontier.release(lease)
        return not is_closed

    def _load(self, lease: Lease) -> tuple[Request, Ticket] | None:
        try:
            if is_placeholder(lease.entry.payload):
                return self.intake.queueing.held.load(lease.entry.payload)
            if lease.entry.domain != FEED:
                return load_request(lease.entry.payload, self.job.spider)
            self.intake.accept_fed(lease)
            self.frontier.finish(lease)
        except HeldElsewhere as elsewhere:
            self.frontier.pass_on(lease, elsewhere.holder)
        except Exception as error:
            problem = f"it cannot be read: {type(error).__name__}: {error}"
            self.committer.set_aside(lease, None, problem)
        return None

    def _is_wanted(self, flight: QueuedFlight) -> bool:
        request, lease, hooks = flight.request, flight.lease, self.job.hooks
        # A round is in hand for long, and its domain's other requests would wait for ever.
        if lease.deaths >= DEATHS_TO_SET_ASIDE and CATALOGUE_ROUND not in request.meta:
            problem = f"{lease.deaths} workers died while working on it"
            self.committer.set_aside(lease, without_credentials(request.url), problem)
        elif (domain := self.domains.of_host(flight.domain)) != flight.domain:
            # Queued when a pool, or the config, gave this subdomain a gate of its own.
            self.frontier.requeue(lease, replace(lease.entry, domain=domain))
        elif self.orders.has_paused(request.url):
            self.frontier.give_up(lease, lease.entry.payload)
        elif bans.is_needless_spare(flight.ticket, flight.permit.gate):
            self._put_off_or_drop_spare(flight)
        elif not hooks.accepts(request):
            self._decline_or_drop(flight)
        elif self.committer.reached.has(flight):
            self.intake.duplicates.report(request)
            self.committer.commit(lease, hooks.redirects_ending_at(request))
        elif (cap := _page_cap(flight)) is not None and lease.visited >= cap:
            hooks.dropped(flight)
            self.committer.commit(lease, [])
            self._tell_of_cut(flight.domain, cap)
        else:
            return True
        return False

    def _decline_or_drop(self, flight: QueuedFlight) -> None:
        if flight.lease.next_taker:
            self.frontier.decline(flight.lease)
        else:
            self.job.hooks.dropped(flight)
            self.committer.commit(flight.lease, self.job.hooks.redirects_ending_at(flight.request))

    def _tell_of_cut(self, domain: str, cap: int) -> None:
        if domain not in self._cut_short:
            self._cut_short.add(domain)
            advice = self.job.hooks.how_to_spend_less(domain)
            logger.warning("%s: max_pages (%d) has cut the crawl short. %s", domain, cap, advice)

    def _put_off_or_drop_spare(self, flight: QueuedFlight) -> None:
        if flight.permit.gate.forbidden_in_a_row and flight.lease.others:
            self.gates.hold(flight.domain, self.frontier.now() + _POLL)
            self.frontier.release(flight.lease)
        else:
            self.committer.commit(flight.lease, [])

    def _is_its_turn(self, flight: QueuedFlight) -> bool:
        url, lease = flight.request.url, flight.lease
        if not is_web(url):
            return True
        flight.rules = self.robots.rules_for(flight.domain, url)
        if not self._is_open(flight.domain, flight.rules, lease):
            return False
        if flight.rules is None:
            self.robots.await_rules(flight.domain, flight.request, lease)
            return False
        if flight.options.catalogue and self._is_left_to_catalogue(flight):
            return False
        crawl_delay, gate = flight.rules.crawl_delay(flight.options.user_agent), flight.permit.gate
        may_be_full = (cap := _page_cap(flight)) and lease.visited + lease.others >= cap
        if may_be_full or (lease.others and bans.is_check_due(gate)):
            self.gates.hold(flight.domain, self.frontier.now() + _POLL)
        elif flight.rules.was_denied and bans.has_ended(gate, flight.rules.fetched_at):
            self.gates.share_rules(flight.domain, url, flight.rules.expired())
        elif crawl_delay > gate.crawl_delay:
            # The gate was told the Crawl-delay of whichever User-Agent fetched the rules.
            self.gates.state_crawl_delay(flight.domain, crawl_delay, gate.last_ended_at, {})
        else:
            if flight.options.sticky:
                self.frontier.pin(flight.domain, restart=not self.job.anonymous)
            return True
        self.frontier.release(lease)
        return False

    def _is_left_to_catalogue(self, flight: QueuedFlight) -> bool:
        hooks = self.job.hooks
        if (ruling := hooks.catalogue_ruling(flight)) is Ruling.NEEDLESS:
            self.committer.commit(flight.lease, hooks.redirects_ending_at(flight.request))
        return ruling is not Ruling.GO


def _page_cap(flight: QueuedFlight) -> int | None:
    cap = flight.options.max_pages
    if cap is None or flight.is_repeat or flight.ticket.looks:
        return None
    return None if CATALOGUE_ROUND in flight.request.meta else cap
