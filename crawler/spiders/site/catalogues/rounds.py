"""Starts a domain's round when a request needs one, and keeps its requests waiting meanwhile."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from scrapy import Request
from scrapy.http import Response

from crawler.config.schema import DomainOptions
from crawler.engine.enqueue.fingerprints import key_of
from crawler.engine.enqueue.serialise import dump_request
from crawler.engine.exceptions import DomainUnavailable
from crawler.engine.flight import Flight, QueuedFlight
from crawler.engine.job import Ruling
from crawler.engine.keys import (
    ANY_TYPE,
    CATALOGUE_ROUND,
    CLAIMED_AT,
    FED,
    FRESH_SINCE,
    RULES_ONLY,
)
from crawler.engine.run import Run
from crawler.errors import TreadlightError
from crawler.fetching.content import rules_hash
from crawler.frontier.interface import PREREQUISITE, Notes, QueueEntry
from crawler.politeness.retry import Decision, Fate
from crawler.robots.rules import Availability
from crawler.spiders.site.catalogues.covered import (
    CoveredPages,
    RoundNote,
    note_of,
)
from crawler.spiders.site.catalogues.runner import RoundRunner
from crawler.urls import origin_of, without_credentials

logger = logging.getLogger(__name__)

_SHELF = "catalogue"
_WAIT_AFTER_INTERRUPTION = 1.0


@dataclass(kw_only=True)
class CatalogueRounds:
    """The `site` spider's part for domains with `catalogue`. Every worker runs one.

    A round is one queued request, so it is one worker's, and begins again if that one dies.
    """

    run: Run
    runner: RoundRunner
    callback: Callable[..., Any]
    _latest: dict[str, CoveredPages] = field(default_factory=dict)
    _settings: dict[str, tuple[DomainOptions, int]] = field(default_factory=dict)

    def read_notes(self, domain: str, notes: Notes) -> None:
        if note := notes.get(self._note_name):
            self._latest[domain] = CoveredPages.from_note(note)

    def ruling_on(self, flight: QueuedFlight) -> Ruling:
        """Shelves the request if it has to wait."""
        request, meta = flight.request, flight.request.meta
        if ANY_TYPE in meta or flight.ticket.looks or (FED in meta and request.dont_filter):
            return Ruling.GO
        if flight.rules and flight.rules.availability is Availability.UNREACHABLE:
            # It will fail at robots.txt. The domain's other origins need not wait for this one.
            return Ruling.GO
        latest = self._current(flight)
        is_covered = latest is not None and latest.has(request)
        claimed_at = 0 if flight.ticket.hops else meta.get(CLAIMED_AT, 0)
        if latest is None or self._is_too_old(latest.round, flight, claimed_at, is_covered):
            self.run.frontier.park(flight.lease, _SHELF, self._round_request(flight, claimed_at))
            return Ruling.SHELVED
        if is_covered:
            return Ruling.NEEDLESS
        is_of_this_round = self.run.frontier.now() < latest.round.ended_at + self._interval(flight)
        if is_of_this_round and without_credentials(request.url) in latest.round.fetched:
            meta[FRESH_SINCE] = latest.round.started_at - self.run.frontier.skew()
        return Ruling.GO

    async def run_round(self, response: Response) -> None:
        """The callback of a round's request, which is answered without being sent."""
        flight = Flight.of(response.request) if response.request else None
        assert isinstance(flight, QueuedFlight)
        if self._is_needed(flight):
            started_at, (asked_for, _) = self.run.frontier.now(), response.meta[CATALOGUE_ROUND]
            by_the_wall = started_at - self.run.frontier.skew()
            try:
                done = await self.runner.run_round(response, flight, asked_for, by_the_wall)
            except (DomainUnavailable, TreadlightError) as error:
                logger.info("%s: its catalogue is left for later, as %s", flight.domain, error)
                flight.records.clear()
                wait = _WAIT_AFTER_INTERRUPTION
                flight.decision = Decision(Fate.RETRY_FIRST, flight.ticket, wait=wait)
            else:
                fetched, covered = done.downloads.pages, done.store.covered
                self._publish(flight, started_at=started_at, fetched=fetched, covered=covered)

    def end_round(self, flight: QueuedFlight) -> None:
        """Its request will not be tried again. If that has failed, the pages go as they are."""
        if self._is_needed(flight):
            self._publish(flight, started_at=self.run.frontier.now(), fetched=[], covered=set())
        self.run.frontier.unpark(flight.domain, _SHELF)

    def _is_needed(self, flight: QueuedFlight) -> bool:
        """Another worker may have shelved a request just as the last round ended."""
        latest, (_, claimed_at) = self._current(flight), flight.request.meta[CATALOGUE_ROUND]
        is_served = latest is not None and claimed_at <= latest.round.ended_at
        return bool(flight.options.catalogue) and not is_served

    @property
    def _note_name(self) -> str:
        """Notes are the domain's, but each crawl stores what it alone wants."""
        return f"catalogue {self.run.job.crawl}"

    def _current(self, flight: QueuedFlight) -> CoveredPages | None:
        latest = self._latest.get(flight.domain)
        own = flight.lease.pass_number, self._settings_of(flight)
        is_current = latest and (latest.round.pass_number, latest.round.settings) == own
        return latest if is_current else None

    def _settings_of(self, flight: Flight) -> int:
        """A hash of what decides which entries are stored, and how."""
        known, options = self._settings.get(flight.domain), flight.options
        if known is None or known[0] is not options:
            patterns = ([each.pattern for each in p or ()] for p in (options.follow, options.deny))
            deciding = options.catalogue, options.max_pages, self.runner.is_crawled(flight.domain)
            known = options, key_of(rules_hash(options), *deciding, *patterns)
            self._settings[flight.domain] = known
        return known[1]

    def _interval(self, flight: Flight) -> float:
        return self.run.domains.least_interval(flight.domain)

    def _is_too_old(
        self, latest: RoundNote, flight: Flight, claimed_at: float, is_covered: bool
    ) -> bool:
        """For a visit that has fallen due. The time is its own, so one round always serves it."""
        is_next_due = claimed_at >= latest.started_at + self._interval(flight)
        return claimed_at > latest.ended_at and (is_covered or is_next_due)

    def _round_request(self, asker: Flight, claimed_at: float) -> QueueEntry:
        url = without_credentials(asker.request.url)
        meta = {RULES_ONLY: True, ANY_TYPE: True, CATALOGUE_ROUND: [url, claimed_at]}
        request = Request(
            f"{origin_of(url)}/robots.txt", self.callback, meta=meta, dont_filter=True
        )
        payload = dump_request(request, None, self.run.job.spider)
        return QueueEntry(asker.domain, key_of(_SHELF), payload, PREREQUISITE)

    def _publish(
        self, flight: QueuedFlight, *, started_at: float, fetched: list[str], covered: set[int]
    ) -> None:
        frontier = self.run.frontier
        latest = RoundNote(
            pass_number=flight.lease.pass_number,
            settings=self._settings_of(flight),
            started_at=started_at,
            ended_at=frontier.now(),
            fetched=fetched,
        )
        notes = {self._note_name: note_of(latest, covered)}
        self.read_notes(flight.domain, notes)
        frontier.settle(flight.domain, None, None, notes)
