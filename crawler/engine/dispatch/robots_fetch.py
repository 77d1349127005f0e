"""Fetches robots.txt. It is queued like any request, so it gets the domain's pace and pool."""

import logging
from dataclasses import replace

from scrapy import Request
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from crawler.engine.enqueue.fingerprints import key_of
from crawler.engine.enqueue.serialise import dump_request
from crawler.engine.flight import Flight
from crawler.engine.run import Run
from crawler.extraction.links import redirect_target
from crawler.fetching.robots_steps import is_overturned, unproven_proxy
from crawler.frontier.interface import PREREQUISITE, Lease, Permit, QueueEntry
from crawler.politeness.reasons import Cause, Reason
from crawler.politeness.retry import RETRIES, Fate
from crawler.politeness.ticket import Ticket
from crawler.politeness.verdict import Verdict
from crawler.robots.known_rules import note_name
from crawler.robots.rules import MAX_ROBOTS_REDIRECTS, Availability, Rules
from crawler.urls import origin_of

logger = logging.getLogger(__name__)


class RobotsFetcher:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._frontier = run.frontier

    def rules_for(self, domain: str, url: str) -> Rules | None:
        cooldown = self._run.domains.options(domain).halt_cooldown
        rules = self._run.robots.current(domain, origin_of(url), self._frontier.now(), cooldown)
        if rules and rules.unproven and is_overturned(rules.unproven, self._run.pools.of(domain)):
            return None
        return rules

    def await_rules(self, domain: str, url: str, lease: Lease | None) -> None:
        """Shelve the request until its origin's rules are known."""
        origin = origin_of(url)
        ticket = Ticket(robots_of=origin, robots_domain=domain)
        self._frontier.park(lease, note_name(origin), self._entry(ticket))

    def gate_obeys(self, permit: Permit, rules: Rules, user_agent: str) -> bool:
        """The gate was told the Crawl-delay of whichever User-Agent fetched the rules."""
        delay = rules.crawl_delay(user_agent)
        if delay > permit.gate.crawl_delay:
            self._run.gates.state_crawl_delay(permit.domain, delay, permit.gate.last_ended_at, {})
        return delay <= permit.gate.crawl_delay

    def is_done(self, ticket: Ticket) -> bool:
        """If so, its requests are queued again, and ask anew for any rules they still need.

        Another errand may have got the rules first, or an earlier run may have left this one.
        """
        assert ticket.robots_of and ticket.robots_domain
        is_left_over = ticket.robots_wanted_at < self._run.robots.run_started_at
        if not is_left_over and self.rules_for(ticket.robots_domain, ticket.robots_of) is None:
            return False
        self._frontier.unpark(ticket.robots_domain, note_name(ticket.robots_of))
        return True

    def conclude(self, flight: Flight, response: Response | None) -> None:
        lease, decision = flight.lease, flight.decision
        assert lease and decision
        ticket = decision.ticket
        if decision.fate is Fate.DONE:
            self._answered(flight, lease, ticket, response)
        elif decision.fate in RETRIES and ticket.robots_failures == flight.ticket.robots_failures:
            self._requeue(lease, ticket, flight.request.url)  # The same try, by another proxy.
        else:
            self._failed(lease, ticket, decision.reason, decision.fate, decision.wait)

    def _answered(
        self, flight: Flight, lease: Lease, ticket: Ticket, response: Response | None
    ) -> None:
        assert flight.judgement and flight.transfer and response
        is_redirect = flight.judgement.verdict is Verdict.REDIRECT
        target = redirect_target(flight.request.url, flight.headers) if is_redirect else None
        if target and ticket.hops < MAX_ROBOTS_REDIRECTS:
            hop = replace(
                flight.next_hop(),
                robots_of=ticket.robots_of,
                robots_domain=ticket.robots_domain,
                robots_failures=ticket.robots_failures,
            )
            self._requeue(lease, hop, target)
            return
        # Past five redirects, or after a 4xx, there is no robots.txt (RFC 9309, section 2.3.1).
        body = response.body if flight.judgement.verdict is Verdict.OK else b""
        rules = Rules.from_body(body, flight.transfer.ended_at)
        # After a redirect it may be another domain's pool, which says nothing of this one's.
        pool = None if ticket.hops else flight.pool
        unproven = unproven_proxy(flight.judgement, ticket, pool)
        self._publish(lease, ticket, replace(rules, unproven=unproven))

    def _failed(
        self, lease: Lease, ticket: Ticket, why: str | None, fate: Fate, wait: float
    ) -> None:
        origin, domain, now = ticket.robots_of, ticket.robots_domain, self._frontier.now()
        assert origin and domain
        problem = Reason(Cause.ROBOTS_UNREACHABLE, (origin, why))
        if self._run.domains.options(domain).robots_unreachable == "allow":
            logger.warning("%s; going on, as robots_unreachable is allow", problem)
            self._publish(lease, ticket, Rules("", now, Availability.WAIVED))
        elif fate in RETRIES:
            if ticket.robots_failures == 1:
                logger.warning("%s; its pages wait for it", problem)
            self._requeue(lease, replace(ticket, hops=0), wait=wait)
        elif self._run.robots.of_other_origins(domain, origin, now):
            # One dead subdomain must not stop the rest of its domain for good.
            logger.warning("%s; its pages are left for the next run", problem)
            self._publish(lease, ticket, Rules("", now, Availability.UNREACHABLE))
        else:
            self._run.gates.halt(domain, problem)
            self._requeue(lease, Ticket(robots_of=origin, robots_domain=domain))

    def _publish(self, lease: Lease, ticket: Ticket, rules: Rules) -> None:
        origin, domain = ticket.robots_of, ticket.robots_domain
        assert origin and domain
        agent = self._run.domains.options(domain).user_agent
        of_others = self._run.robots.crawl_delay(domain, agent, rules.fetched_at, other_than=origin)
        delay = max(rules.crawl_delay(agent), of_others)
        notes = {note_name(origin): rules.to_note()}
        self._run.gates.state_crawl_delay(domain, delay, rules.fetched_at, notes)
        self._frontier.unpark(domain, note_name(origin))
        self._frontier.finish(lease)

    def _requeue(
        self, lease: Lease, ticket: Ticket, url: str | None = None, wait: float = 0
    ) -> None:
        self._frontier.requeue(lease, self._entry(ticket, url, wait))

    def _entry(self, ticket: Ticket, url: str | None = None, wait: float = 0) -> QueueEntry:
        domain = self._run.domains.of_url(url) if url and ticket.hops else ticket.robots_domain
        assert domain
        request = Request(
            url or f"{ticket.robots_of}/robots.txt",
            NO_CALLBACK,
            headers={"Accept": "text/plain, */*"},
            meta={"dont_redirect": True, "dont_cache": True},
            dont_filter=True,
        )
        ticket = replace(ticket, robots_wanted_at=self._frontier.now())
        payload = dump_request(request, ticket, self._run.spider)
        return QueueEntry(domain, key_of("robots", ticket.robots_of), payload, PREREQUISITE, wait)
