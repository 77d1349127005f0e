"""The end of a flight: commit what it yielded, and only then acknowledge its lease."""

import asyncio
import logging
from collections import deque
from contextvars import ContextVar
from dataclasses import replace
from functools import partial

from scrapy import Request

from crawler.db.write.records import ItemsRecord, Record
from crawler.engine.enqueue.serialise import with_ticket
from crawler.engine.flight import Flight
from crawler.engine.keys import FLIGHT, REVISIT
from crawler.engine.run import Run
from crawler.frontier.interface import FIRST, LAST, Lease, QueueEntry
from crawler.monitoring.tally import Count
from crawler.politeness.retry import RETRIES, Decision, Fate
from crawler.urls import without_credentials

logger = logging.getLogger(__name__)

_Ack = tuple[Lease, Decision | None, bool]
# Scrapy's tasks for a response's callback and pipelines inherit it.
_in_callback: ContextVar[Request] = ContextVar("in_callback")


def give_up(flight: Flight, reason: str) -> None:
    """Keep the request for the next run, whatever its verdict was."""
    sent_once_only = flight.transfer and flight.request.meta.get("dont_retry")
    fate = Fate.ABANDON if sent_once_only else Fate.GIVE_UP
    flight.decision = Decision(fate, flight.ticket, reason=reason)


class Committer:
    def __init__(self, run: Run) -> None:
        self.flights: dict[Request, Flight] = {}
        """Leased requests that the engine is working on."""
        self.uncommitted = 0
        self._run = run
        self._interrupted: set[Flight] = set()
        self._loop = asyncio.get_running_loop()
        self._committed: deque[_Ack] = deque()

    def finished(self, request: Request) -> None:
        if (flight := self.flights.pop(request, None)) is None:
            return
        if flight in self._interrupted:
            flight.decision, flight.items = Decision(Fate.RETRY_FIRST, flight.ticket), []
        lease, decision = flight.lease, flight.decision
        assert lease
        url = without_credentials(request.url)
        if flight.items:
            key, now = f"{lease.entry.key % 2**64:016x}", self._run.frontier.now()
            where = (self._run.crawl, flight.domain, lease.pass_number, key)
            flight.records.append(ItemsRecord(*where, url, now, flight.items))
        if decision and decision.fate in (Fate.GIVE_UP, Fate.ABANDON):
            self._run.destinations.discard(flight)
            if self._run.watching and REVISIT in request.meta:
                decision = replace(decision, fate=Fate.ABANDON)  # Its schedule brings it back.
            self._run.repeats.warn(logger, "Gave up on %s: %s", url, decision.reason)
            self._run.tallies.count(flight.domain, Count.FAILED)
        elif flight.ask_again and not (decision and decision.fate in RETRIES):
            self._run.destinations.discard(flight)
            decision = Decision(Fate.GIVE_UP, flight.ticket)
        self.finish_after(lease, flight.records, decision, visited=flight.visited)
        # A request and its flight are a cycle, and a connection keeps the flight that opened it.
        request.meta.pop(FLIGHT, None)
        flight.content = flight.cached = None
        flight.records, flight.items = [], []

    def starts_callback(self, request: Request) -> None:
        _in_callback.set(request)

    def give_up_asker(self, reason: str) -> None:
        """A download was refused. The page whose callback or pipeline wanted it is unfinished."""
        request = _in_callback.get(None)
        if request and (flight := self.flights.get(request)):
            give_up(flight, reason)

    def repeat_interrupted(self) -> None:
        """Shutdown has refused a download that one of the pages now in a callback asked for."""
        for flight in self.flights.values():
            if flight.delivered and not flight.request.meta.get("dont_retry"):
                self._interrupted.add(flight)

    def finish_after(
        self,
        lease: Lease,
        records: list[Record],
        decision: Decision | None = None,
        *,
        visited: bool = False,
    ) -> None:
        if records:
            self.uncommitted += 1
            self._run.writer.submit(records, partial(self._on_commit, (lease, decision, visited)))
        else:
            self._acknowledge(lease, decision, visited)

    def acknowledge_committed(self) -> None:
        while self._committed:
            self.uncommitted -= 1
            self._acknowledge(*self._committed.popleft())

    def _on_commit(self, ack: _Ack) -> None:
        """In the writer's thread. One wake-up serves a whole batch."""
        self._committed.append(ack)
        if len(self._committed) == 1:
            self._loop.call_soon_threadsafe(self.acknowledge_committed)

    def _acknowledge(self, lease: Lease, decision: Decision | None, visited: bool) -> None:
        frontier, entry = self._run.frontier, lease.entry
        if decision is None or decision.fate in (Fate.DONE, Fate.ABANDON):
            frontier.finish(lease, visited=visited)
        elif decision.fate in RETRIES:
            priority = FIRST if decision.fate is Fate.RETRY_FIRST else LAST
            payload = with_ticket(entry.payload, decision.ticket)
            frontier.requeue(
                lease, QueueEntry(entry.domain, entry.key, payload, priority, decision.wait)
            )
        else:
            frontier.give_up(lease, with_ticket(entry.payload, decision.ticket.for_next_run()))
