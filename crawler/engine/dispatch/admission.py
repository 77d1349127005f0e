"""Decides what becomes of a leased request: it flies, waits, is dropped or is set aside."""

import logging

from crawler.db.write.records import RejectRecord
from crawler.engine.commit import Committer
from crawler.engine.dispatch.robots_fetch import RobotsFetcher
from crawler.engine.enqueue.intake import Intake
from crawler.engine.enqueue.serialise import load_request
from crawler.engine.flight import Flight
from crawler.engine.keys import FLIGHT
from crawler.engine.run import Run
from crawler.frontier.interface import FEED, Lease, Permit
from crawler.monitoring.tally import Count
from crawler.urls import without_credentials

logger = logging.getLogger(__name__)

DEATHS_TO_SET_ASIDE = 3
_PAGE_CAP_POLL = 0.1


class Admission:
    def __init__(
        self, run: Run, errands: RobotsFetcher, landing: Committer, intake: Intake
    ) -> None:
        self._run = run
        self._frontier = run.frontier
        self._errands = errands
        self._landing = landing
        self._intake = intake

    def admit(self, permit: Permit, lease: Lease) -> Flight | None:
        """With no flight, the permit and the lease have both been dealt with."""
        if lease.visited:
            self._run.tallies.with_pages_in_pass.add(permit.domain)
        flight = self._read(permit, lease)
        if flight and self._may_go(flight, lease):
            return flight
        self._run.gates.hand_back(permit)
        return None

    def _read(self, permit: Permit, lease: Lease) -> Flight | None:
        try:
            if permit.domain == FEED:
                self._intake.accept_fed(lease)
                self._frontier.finish(lease)
                return None
            request, ticket = load_request(lease.entry.payload, self._run.spider)
        except Exception as error:
            self._set_aside(lease, None, f"it cannot be read: {type(error).__name__}: {error}")
            return None
        if lease.deaths >= DEATHS_TO_SET_ASIDE and not ticket.robots_of:
            url = without_credentials(request.url)
            self._set_aside(lease, url, f"{lease.deaths} workers died while working on it")
            return None
        options = self._run.domains.options(ticket.robots_domain or permit.domain)
        flight = request.meta[FLIGHT] = Flight(request, ticket, options, permit, lease)
        return flight

    def _may_go(self, flight: Flight, lease: Lease) -> bool:
        if self._is_dead_end(flight):
            self._landing.finish_after(lease, self._run.redirects_ending_at(flight.request))
            return False
        if self._is_needless(flight, lease):
            self._frontier.finish(lease)
            return False
        return flight.ticket.robots_of is not None or self._is_its_turn(flight, lease)

    def _is_dead_end(self, flight: Flight) -> bool:
        run = self._run
        if flight.ticket.robots_of:
            return False
        is_outside = run.scope is not None and not run.scope.accepts(flight.request)
        return is_outside or run.destinations.has(flight)

    def _is_needless(self, flight: Flight, lease: Lease) -> bool:
        if flight.ticket.robots_of:
            return self._errands.is_done(flight.ticket)
        cap = _page_cap(flight)
        return cap is not None and lease.visited >= cap

    def _is_its_turn(self, flight: Flight, lease: Lease) -> bool:
        url, options = flight.request.url, flight.options
        flight.rules = self._errands.rules_for(flight.domain, url)
        if flight.rules is None:
            self._errands.await_rules(flight.domain, url, lease)
            return False
        if (cap := _page_cap(flight)) and lease.visited + lease.others >= cap:
            # Whether this page fits under the cap depends on those still out.
            self._run.gates.hold(flight.domain, self._frontier.now() + _PAGE_CAP_POLL)
        elif self._errands.gate_obeys(flight.permit, flight.rules, options.user_agent):
            if options.sticky:
                self._frontier.pin(flight.domain, restart=not self._run.anonymous)
            return True
        self._frontier.release(lease)
        return False

    def _set_aside(self, lease: Lease, url: str | None, reason: str) -> None:
        domain = "the feed" if lease.entry.domain == FEED else lease.entry.domain
        what = url or f"a request of {domain}"
        logger.error("Set aside %s: %s. See `treadlight export rejects`", what, reason)
        self._run.tallies.count(domain, Count.FAILED)
        content = lease.entry.payload.decode(errors="replace")
        reject = RejectRecord("request", url, reason, content, self._frontier.now())
        self._landing.finish_after(lease, [reject])


def _page_cap(flight: Flight) -> int | None:
    return None if flight.is_repeat else flight.options.max_pages
