"""Applies the pace rules to the frontier's gates, and counts the permits this worker holds."""

import logging
from dataclasses import replace
from random import Random

from scrapy.settings import BaseSettings

from crawler.config.domains import Domains
from crawler.engine.configuration import set_by_user
from crawler.engine.flight import Flight
from crawler.errors import BadInput
from crawler.frontier.interface import Frontier, GateChange, Notes, Permit
from crawler.monitoring.words import duration
from crawler.politeness import pace
from crawler.politeness.gate import FOR_THIS_RUN, Gate, Limits
from crawler.politeness.reasons import Cause, Reason

logger = logging.getLogger(__name__)


class Gates:
    def __init__(
        self, frontier: Frontier, domains: Domains, settings: BaseSettings, *, watching: bool
    ) -> None:
        self.permits_held = 0
        self._frontier = frontier
        self._domains = domains
        self._settings = settings
        self._watching = watching
        self._random = Random()
        self._limits: dict[str, Limits] = {}
        if settings.getfloat("AUTOTHROTTLE_TARGET_CONCURRENCY") <= 0:
            raise BadInput("the setting AUTOTHROTTLE_TARGET_CONCURRENCY must be above 0")

    def limits(self, domain: str) -> Limits:
        if domain not in self._limits:
            self._limits[domain] = self._read_limits(domain)
        return self._limits[domain]

    def reopen(self, domain: str, gate: Gate, crashed_at: float | None) -> Gate:
        return pace.reopened(gate, self.limits(domain), crashed_at)

    def hand_back(self, permit: Permit, change: GateChange | None = None) -> None:
        self.permits_held -= 1
        self._frontier.settle(permit.domain, permit, change)

    def settle(self, flight: Flight, event: pace.PaceEvent) -> None:
        limits = self.limits(flight.domain)

        def change(gate: Gate) -> Gate:
            changed = pace.after_attempt(gate, event, limits, self._random)
            _report(flight.domain, gate, changed, event.ended_at)
            return changed

        self._return(flight, change)

    def release(self, flight: Flight) -> None:
        """Return a permit that got no verdict: free of charge, unless something went out."""
        if flight.holds_permit:
            self._return(flight, self._full_delay(flight.domain) if flight.transfer else None)

    def return_free(self, flight: Flight) -> None:
        self._return(flight, None)

    def expire(self, flight: Flight) -> None:
        self._return(flight, self._full_delay(flight.domain))

    def halt(self, domain: str, reason: Reason, until: float | None = None) -> None:
        now = self._frontier.now()
        halt_for = self.limits(domain).halt_for
        end = min(now + halt_for, until) if until and self._watching else now + halt_for

        def change(gate: Gate) -> Gate:
            changed = pace.halted(gate, end, reason)
            _report(domain, gate, changed, now)
            return changed

        self._frontier.settle(domain, None, change)

    def rest(self, domain: str, until: float, reason: Reason) -> None:
        wait = duration(until - self._frontier.now())
        logger.warning("%s waits for %s: %s", domain, wait, reason)
        self._frontier.settle(domain, None, lambda gate: pace.resting(gate, until, reason))

    def hold(self, domain: str, until: float) -> None:
        """Keep the gate shut for a moment, while the answer to something is on its way."""
        self._frontier.settle(
            domain, None, lambda gate: replace(gate, next_at=max(gate.next_at, until))
        )

    def lift(self, domain: str, cause: Cause | None = None) -> None:
        self._frontier.settle(domain, None, lambda gate: pace.lifted(gate, cause))

    def state_crawl_delay(self, domain: str, delay: float, stated_at: float, notes: Notes) -> None:
        """The notes carry the rules, so no worker sees them before the gate obeys them."""
        limits = self.limits(domain)
        self._frontier.settle(
            domain, None, lambda gate: pace.with_crawl_delay(gate, delay, stated_at, limits), notes
        )

    def _return(self, flight: Flight, change: GateChange | None) -> None:
        flight.holds_permit = False
        self.hand_back(flight.permit, change)

    def _full_delay(self, domain: str) -> GateChange:
        now, limits = self._frontier.now(), self.limits(domain)
        return lambda gate: pace.after_unjudged(gate, now, limits, self._random)

    def _read_limits(self, domain: str) -> Limits:
        options, settings = self._domains.options(domain), self._settings

        def own(name: str, default: float) -> float:
            return settings.getfloat(name) if set_by_user(settings, name) else default

        target = own("AUTOTHROTTLE_TARGET_CONCURRENCY", options.concurrency)
        return Limits(
            delay=options.request_delay,
            jitter=options.request_jitter,
            concurrency=options.concurrency,
            backoff=options.challenge_backoff,
            halt_for=options.halt_cooldown if self._watching else FOR_THIS_RUN,
            target_concurrency=target if settings.getbool("AUTOTHROTTLE_ENABLED") else None,
            start_delay=own("AUTOTHROTTLE_START_DELAY", 0),
            max_delay=settings.getfloat("AUTOTHROTTLE_MAX_DELAY"),
        )


def _report(domain: str, before: Gate, after: Gate, now: float) -> None:
    if after.halted_until > now >= before.halted_until:
        logger.warning("%s is halted: %s", domain, after.reason)
    elif after.backed_off_at > before.backed_off_at:
        pause = duration(after.paused_until - now)
        logger.warning("%s is paused for %s (%s)", domain, pause, after.reason)
