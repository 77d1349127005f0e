import asyncio
import logging
from collections import deque
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import partial

from scrapy import Request
from scrapy.http import Response
from twisted.python.failure import Failure

from crawler.db.write.records import ItemsRecord, PageRecord, Record, RejectRecord
from crawler.db.write.writer import Writer
from crawler.engine.dispatch.redirect_dedupe import ReachedPages
from crawler.engine.enqueue.queueing import Queueing
from crawler.engine.enqueue.serialise import with_ticket
from crawler.engine.exceptions import Disallowed, Skipped
from crawler.engine.flight import Phase, QueuedFlight
from crawler.engine.job import Job
from crawler.engine.keys import FLIGHT, LISTED, REVISIT, STEPS
from crawler.engine.rendering.problems import problems_of
from crawler.engine.rewinding import rewind, was_led_to_outage
from crawler.frontier.interface import FEED, FIRST, LAST, Frontier, Lease, QueueEntry
from crawler.monitoring.tally import Count, Tallies
from crawler.politeness.retry import RETRIES, Decision, Fate
from crawler.politeness.verdict import Verdict
from crawler.urls import without_credentials

logger = logging.getLogger(__name__)

# Scrapy's tasks for a response's callback and pipelines inherit it.
_in_callback: ContextVar[Request] = ContextVar("in_callback")


def flight_of(response: Response | Failure) -> QueuedFlight | None:
    """The one that commits what its callback yields. A middleware may have fetched another."""
    for request in (response.request, _in_callback.get(None)):  # type: ignore[union-attr]
        flight = request.meta.get(FLIGHT) if request else None
        if isinstance(flight, QueuedFlight) and flight.is_open:
            return flight
    return None


@dataclass(slots=True)
class _Ack:
    """How a lease ends, once its records are committed."""

    lease: Lease
    decision: Decision | None
    visited: bool
    confirming: QueuedFlight | None
    is_held: bool = False
    """The writer has held its page's new price back."""


@dataclass
class Committer:
    """Ends each queued request: commits what it yielded, and only then acknowledges its lease."""

    job: Job
    frontier: Frontier
    writer: Writer
    reached: ReachedPages
    tallies: Tallies
    queueing: Queueing
    flights: dict[Request, QueuedFlight] = field(default_factory=dict)
    """Those that Scrapy's engine is working on."""
    _uncommitted: int = 0
    _interrupted: set[QueuedFlight] = field(default_factory=set)
    _committed: deque[_Ack] = field(default_factory=deque)
    _loop: asyncio.AbstractEventLoop = field(default_factory=asyncio.get_running_loop)

    @property
    def backlog(self) -> int:
        """About how many pages wait for the database."""
        return max(self.writer.backlog // 2, self._uncommitted)

    def downloaded(self, flight: QueuedFlight, result: Response | Request | Exception) -> None:
        if isinstance(result, Request):
            # This URL led to another request, so it is no page that has been reached.
            self.reached.discard(flight)
            return
        if isinstance(result, Disallowed | Skipped):
            flight.why_unread, flight.is_disallowed = str(result), isinstance(result, Disallowed)
        judgement = flight.judgement
        redirect = judgement.status if judgement and judgement.verdict is Verdict.REDIRECT else None
        if isinstance(result, Response) and not (flight.is_outdated or self._is_shut_door(flight)):
            # Two redirects to one page may be out at once.
            flight.is_duplicate = self.job.is_users_spider and self.reached.has(flight)
            self.reached.add(flight, result.status)
        if judgement and judgement.verdict is Verdict.WALL:
            self.job.hooks.met_wall(flight, judgement.reason or "")
        elif isinstance(result, Disallowed | Skipped) or (
            redirect and isinstance(result, Response)
        ):
            flight.records += self.job.hooks.redirects_ending_at(flight.request, redirect)

    def wants_callback(self, request: Request) -> bool:
        """Asked just before the response would go to the spider."""
        if (flight := self.flights.get(request)) and flight.is_duplicate:
            self.queueing.duplicates.report(request)
            return False
        _in_callback.set(request)
        return True

    def finished(self, request: Request) -> None:
        """Called when the request's callback and pipelines have all ended."""
        if (flight := self.flights.pop(request, None)) is None:
            return
        flight.is_open = False
        self.queueing.release(flight)
        if flight.lease.deaths:
            # It killed no worker this time. A death while it awaits its commit must not count.
            self.frontier.acquit(flight.lease)
        if flight in self._interrupted:
            flight.decision, flight.items = Decision(Fate.RETRY_FIRST, flight.ticket), []
        if flight.rendering:
            flight.records += problems_of(flight, flight.rendering, self.frontier.wall())
        if flight.decision:
            self._rewind(flight, flight.decision)
        if flight.items:
            flight.records.append(items := self._items_of(flight))
            if flight.typed:
                flight.records += flight.typed.records(items, is_whole=not flight.has_failed)
        if not (flight.was_redirected or flight.will_be_retried):
            self.job.hooks.ended(flight)
        confirming = flight if flight.confirmation and not flight.has_failed else None
        ack = _Ack(flight.lease, self._last_word(flight), flight.visited, confirming)
        self._commit(flight.records, ack)
        # Request and flight refer to each other, and would wait for the cycle collector.
        request.meta.pop(FLIGHT, None)

    def give_up_asker(self, reason: str) -> None:
        """A download was refused. The page whose callback or pipeline wanted it is unfinished."""
        request = _in_callback.get(None)
        if request and (flight := self.flights.get(request)):
            flight.give_up(reason)

    def repeat_interrupted(self) -> None:
        """Shutdown has refused a download that one of the pages now in a callback asked for."""
        for flight in self.flights.values():
            if flight.phase is Phase.DELIVERED and flight.may_repeat:
                self._interrupted.add(flight)

    def set_aside(self, lease: Lease, url: str | None, reason: str) -> None:
        """Moves a request that can never be sent from the queue to `rejects`."""
        domain = "the feed" if lease.entry.domain == FEED else lease.entry.domain
        what = url or f"a request of {domain}"
        logger.error("Set aside %s: %s. See `treadlight export rejects`", what, reason)
        self.tallies.count(domain, Count.FAILED)
        content = lease.entry.payload.decode(errors="replace")
        self.commit(lease, [RejectRecord("request", url, reason, content, self.frontier.wall())])

    def commit(self, lease: Lease, records: list[Record]) -> None:
        """Finishes a request that is not sent."""
        self._commit(records, _Ack(lease, decision=None, visited=False, confirming=None))

    def _commit(self, records: list[Record], ack: _Ack) -> None:
        if records:
            self._uncommitted += 1
            self.writer.submit(records, partial(self._on_commit, records, ack))
        else:
            self._acknowledge(ack)

    def acknowledge_committed(self) -> None:
        while self._committed:
            self._uncommitted -= 1
            self._acknowledge(self._committed.popleft())

    def _is_shut_door(self, flight: QueuedFlight) -> bool:
        """Later hops to it are sent too: it may be a ban, and a dropped hop counts as a move."""
        is_forbidden = flight.judgement and flight.judgement.verdict is Verdict.FORBIDDEN
        may_be_ban = flight.decision and flight.decision.spare
        return bool(may_be_ban or (is_forbidden and self.job.hooks.is_page(flight.request)))

    def _rewind(self, flight: QueuedFlight, decision: Decision) -> None:
        """A ban or an outage may be a redirect. What is asked again is then the chain's start."""
        if spare := decision.spare:
            if first := rewind(flight, self.job):
                spare.hops, spare.cookies = 0, []
                steps = flight.request.meta.get(STEPS, {})
                spare.forbidden_at = steps.get(first, spare.forbidden_at)
        elif was_led_to_outage(flight, self.job) and rewind(flight, self.job):
            flight.decision = replace(decision, ticket=decision.ticket.rewound())

    def _further_look(self, ack: _Ack) -> Decision | None:
        flight = ack.confirming
        if flight is None or flight.confirmation is None:
            return None
        if ticket := flight.confirmation.next_ticket(is_held=ack.is_held):
            rewind(flight, self.job)
            return Decision(Fate.RETRY_FIRST, ticket)
        return None

    def _items_of(self, flight: QueuedFlight) -> ItemsRecord:
        return ItemsRecord(
            crawl=self.job.crawl,
            domain=flight.domain,
            pass_number=flight.lease.pass_number,
            request_key=flight.request_key,
            url=without_credentials(flight.request.url),
            at=flight.cache_checked_at or self.frontier.wall(),
            items=flight.items,
        )

    def _last_word(self, flight: QueuedFlight) -> Decision | None:
        decision = flight.decision
        if decision and flight.has_failed:
            self.reached.discard(flight)
            url = without_credentials(flight.request.url)
            self.tallies.warn(
                logger, "Gave up on %s: %s", url, decision.reason, level=logging.ERROR
            )
            self.tallies.count(flight.domain, Count.FAILED)
            meta = flight.request.meta
            if LISTED in meta or (self.job.watching and REVISIT in meta):
                return replace(decision, fate=Fate.ABANDON)  # Its schedule brings it back.
        elif flight.will_be_retried:
            if flight.phase is Phase.DELIVERED:  # Or its next try would pass for a duplicate.
                self.reached.discard(flight)
        elif flight.ask_again:
            self.reached.discard(flight)
            return Decision(Fate.GIVE_UP, flight.ticket)
        return decision

    def _on_commit(self, records: list[Record], ack: _Ack) -> None:
        """In the writer's thread. One wake-up serves a whole batch."""
        if ack.confirming:
            urls = (each.url for each in records if isinstance(each, PageRecord))
            ack.is_held = not self.writer.held.isdisjoint(urls)
        self._committed.append(ack)
        if len(self._committed) == 1:
            self._loop.call_soon_threadsafe(self.acknowledge_committed)

    def _acknowledge(self, ack: _Ack) -> None:
        lease, decision, visited = ack.lease, self._further_look(ack) or ack.decision, ack.visited
        frontier, entry = self.frontier, lease.entry
        if decision and decision.spare and not visited:
            payload = with_ticket(entry.payload, decision.spare)
            frontier.requeue(lease, QueueEntry(entry.domain, entry.key, payload, LAST))
        elif decision is None or decision.fate in (Fate.DONE, Fate.ABANDON):
            frontier.finish(lease, visited=visited)
            self.queueing.held.forget(entry.payload)
        elif decision.fate in RETRIES:
            priority = FIRST if decision.fate is Fate.RETRY_FIRST else LAST
            payload = with_ticket(entry.payload, decision.ticket)
            frontier.requeue(
                lease, QueueEntry(entry.domain, entry.key, payload, priority, decision.wait)
            )
        else:
            frontier.give_up(lease, with_ticket(entry.payload, decision.ticket.for_next_run()))
