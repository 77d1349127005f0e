import logging
from dataclasses import dataclass, field, replace
from random import Random

from crawler.config.domains import Domains
from crawler.config.schema import DomainOptions
from crawler.engine.configuration import Throttle
from crawler.engine.flight import Flight, Phase
from crawler.frontier.interface import Frontier, GateChange, Notes, Permit
from crawler.monitoring.words import duration
from crawler.politeness import bans, pace
from crawler.politeness.gate import FOR_THIS_RUN, Gate, Limits
from crawler.politeness.reasons import Cause, Reason, halt_in_words
from crawler.politeness.visiting_hours import closed
from crawler.robots.rules import Rules, note_name
from crawler.urls import origin_of

logger = logging.getLogger(__name__)

_PACE_KEYS = ("request_delay", "request_jitter", "concurrency")
_CLOSED_BY = {
    Cause.HOURS: "hours",
    Cause.NEVER_OPEN: "hours",
    Cause.ROBOTS_UNREACHABLE: "robots_unreachable",
}


@dataclass
class Gates:
    """Applies the pace rules to the frontier's gates, and counts this worker's permits."""

    frontier: Frontier
    domains: Domains
    throttle: Throttle
    watching: bool = False
    permits_held: int = 0
    _random: Random = field(default_factory=Random)

    def limits(self, domain: str) -> Limits:
        options, throttle = self.domains.options(domain), self.throttle
        target = throttle.target_concurrency or options.concurrency
        return Limits(
            delay=options.request_delay,
            jitter=options.request_jitter,
            concurrency=options.concurrency,
            backoff=options.challenge_backoff,
            halt_for=options.halt_cooldown if self.watching else FOR_THIS_RUN,
            target_concurrency=target if throttle.is_enabled else None,
            start_delay=throttle.start_delay,
            max_delay=throttle.max_delay,
        )

    def reopen(self, domain: str, gate: Gate, crashed_at: float | None) -> Gate:
        return pace.reopened(gate, self.limits(domain), crashed_at)

    def follow_config(self, domain: str, before: DomainOptions) -> None:
        """After an edit, no wait that the old options caused is sat out."""
        options, limits = self.domains.options(domain), self.limits(domain)
        if any(getattr(options, key) != getattr(before, key) for key in _PACE_KEYS):
            self.frontier.settle(domain, None, lambda g: pace.repaced(g, limits, self._random))
        for cause, key in _CLOSED_BY.items():
            if getattr(options, key) != getattr(before, key):
                self.lift(domain, cause)
        if options.halt_cooldown < before.halt_cooldown:
            self.shorten_halt(domain)

    def hand_back(self, permit: Permit, change: GateChange | None = None) -> None:
        self.permits_held -= 1
        self.frontier.settle(permit.domain, permit, change)

    def settle(self, flight: Flight, event: pace.PaceEvent | None) -> None:
        """Return a judged attempt's permit. With no event the site saw nothing, so it is free."""
        if event is None:
            self._return(flight, None)
            return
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

    def expire(self, flight: Flight) -> None:
        self._return(flight, self._full_delay(flight.domain))

    def halt(self, domain: str, reason: Reason, until: float | None = None) -> None:
        now = self.frontier.now()
        halt_for = self.limits(domain).halt_for
        end = min(now + halt_for, until) if until and self.watching else now + halt_for

        def change(gate: Gate) -> Gate:
            changed = pace.halted(gate, end, reason)
            _report(domain, gate, changed, now)
            return changed

        self.frontier.settle(domain, None, change)

    def shorten_halt(self, domain: str) -> None:
        """A watch has no next run, so another crawl's halt must end as its own would."""
        if self.watching:
            end = self.frontier.now() + self.limits(domain).halt_for
            self.frontier.settle(
                domain, None, lambda gate: replace(gate, halted_until=min(gate.halted_until, end))
            )

    def rest(self, domain: str, until: float, reason: Reason) -> None:
        wait = duration(until - self.frontier.now())
        logger.warning("%s is paused for %s (%s)", domain, wait, reason)
        self.frontier.settle(domain, None, lambda gate: pace.resting(gate, until, reason))

    def is_out_of_hours(self, domain: str, rules: Rules | None) -> bool:
        """If so, the gate is shut until they begin."""
        if closure := closed(self.domains.options(domain), rules, self.frontier.wall()):
            self.rest(domain, closure.until + self.frontier.skew(), closure.reason)
        return closure is not None

    def waive_ban_check(self, domain: str) -> None:
        self.frontier.settle(domain, None, bans.waived)

    def share_rules(self, domain: str, url: str, rules: Rules) -> None:
        """Replaces, for every worker, the rules of the URL's origin with a revised copy."""
        self.frontier.settle(domain, None, None, {note_name(origin_of(url)): rules.to_note()})

    def hold(self, domain: str, until: float) -> None:
        """Keep the gate shut for a moment, while the answer to something is on its way."""
        self.frontier.settle(
            domain, None, lambda gate: replace(gate, next_at=max(gate.next_at, until))
        )

    def lift(self, domain: str, cause: Cause | None = None) -> None:
        self.frontier.settle(domain, None, lambda gate: pace.lifted(gate, cause))

    def state_crawl_delay(self, domain: str, delay: float, stated_at: float, notes: Notes) -> None:
        """The notes carry the rules, so no worker sees them before the gate obeys them."""
        limits = self.limits(domain)
        self.frontier.settle(
            domain, None, lambda gate: pace.with_crawl_delay(gate, delay, stated_at, limits), notes
        )

    def _return(self, flight: Flight, change: GateChange | None) -> None:
        if flight.holds_permit:
            flight.phase = Phase.SETTLED
            self.hand_back(flight.permit, change)
        elif change:  # The permit went back while a middleware kept the reply from its verdict.
            self.frontier.settle(flight.domain, None, change)

    def _full_delay(self, domain: str) -> GateChange:
        now, limits = self.frontier.now(), self.limits(domain)
        return lambda gate: pace.after_unjudged(gate, now, limits, self._random)


def _report(domain: str, before: Gate, after: Gate, now: float) -> None:
    if after.halted_until > now >= before.halted_until:
        logger.warning("%s is %s", domain, halt_in_words(after.reason))
    elif after.backed_off_at > before.backed_off_at:
        pause = duration(after.paused_until - now)
        logger.warning("%s is paused for %s (%s)", domain, pause, after.reason)
