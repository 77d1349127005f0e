"""Puts accepted requests in the frontier: as data if that is faithful, and else as placeholders."""

import logging
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

from scrapy import Request
from scrapy.statscollectors import StatsCollector

from crawler.config.domains import Domains
from crawler.engine.enqueue.duplicates import Duplicates
from crawler.engine.enqueue.memory import HeldRequests, Objects, objects_in, refers_twice
from crawler.engine.enqueue.serialise import Unstorable, dump_request
from crawler.engine.flight import QueuedFlight
from crawler.engine.job import Job
from crawler.engine.keys import IS_START
from crawler.frontier.interface import HIGHEST_PRIORITY, Frontier, QueueEntry
from crawler.politeness.ticket import Ticket

logger = logging.getLogger(__name__)

_LONGEST_WAIT = 1.0
"""Seconds. start() may never end, and a callback may be waiting for the reply."""


@dataclass(slots=True)
class _Waiting:
    request: Request
    key: int
    until: float


@dataclass
class Queueing:
    """Queues requests. One that carries an item waits for its siblings, which may share it."""

    job: Job
    frontier: Frontier
    domains: Domains
    duplicates: Duplicates
    held: HeldRequests
    stats: StatsCollector
    _waiting: dict[QueuedFlight | None, list[_Waiting]] = field(default_factory=dict)
    """By the page whose callback has yielded them."""
    _has_told: bool = False

    @property
    def is_empty(self) -> bool:
        return not self._waiting

    def add(self, request: Request, key: int, parent: QueuedFlight | None) -> None:
        is_plain = parent not in self._waiting and not objects_in(request)
        if is_plain and (data := self._as_data(request, None)):
            self._add(request, key, data)
            return
        has_siblings = parent or request.meta.get(IS_START)
        until = self.frontier.now() + (_LONGEST_WAIT if has_siblings else 0)
        self._waiting.setdefault(parent, []).append(_Waiting(request, key, until))

    def add_now(
        self, request: Request, key: int, ticket: Ticket | None = None, *, again: bool = False
    ) -> None:
        """For a request that has no siblings, such as a redirect's hop."""
        is_shared = self.held.has_any_of(objects_in(request))
        data = None if is_shared else self._as_data(request, ticket)
        self._add(request, key, data or self.held.hold(request, ticket), again=again)

    def release(self, parent: QueuedFlight | None) -> None:
        """Its callback has yielded all that it will. None stands for start()."""
        if waiting := self._waiting.pop(parent, None):
            self._add_siblings(waiting, len(waiting))

    def release_due(self) -> None:
        """Those whose siblings are long in coming, and those that have none."""
        now = self.frontier.now()
        for parent, waiting in list(self._waiting.items()):
            if waiting[-1].until > now and waiting[0].until + _LONGEST_WAIT / 2 > now:
                continue  # In batches, since each release looks at all that wait.
            due = next((n for n, each in enumerate(waiting) if each.until > now), len(waiting))
            if due == len(waiting):
                del self._waiting[parent]
            if due:
                self._add_siblings(
                    waiting, due, may_share=bool(parent and not parent.has_yielded_all)
                )
                del waiting[:due]

    def clear(self) -> None:
        self._waiting.clear()
        self.held.clear()

    def _add_siblings(
        self, siblings: list[_Waiting], how_many: int, *, may_share: bool = False
    ) -> None:
        carried = [objects_in(each.request) for each in siblings]
        holders = Counter(chain(*carried, map(id, vars(self.job.spider).values())))
        payloads = [self._as_data(each.request, None) for each in siblings[:how_many]]
        # What a lambda or a loader refers to cannot be seen, so it may be any of their objects.
        may_share = may_share or None in payloads
        for each, objects, data in zip(siblings, carried, payloads, strict=False):
            if objects and data and (may_share or self._are_shared(objects, holders)):
                self._tell("it shares an item or a list with another request, or with the spider")
                data = None
            self._add(each.request, each.key, data or self.held.hold(each.request, None))

    def _are_shared(self, objects: Objects, holders: Counter[int]) -> bool:
        return any(holders[each] > 1 for each in objects) or self.held.has_any_of(objects)

    def _as_data(self, request: Request, ticket: Ticket | None) -> bytes | None:
        if refers_twice(request):
            self._tell("it refers twice to one item or list")
            return None
        try:
            return dump_request(request, ticket, self.job.spider)
        except (Unstorable, RecursionError, ValueError) as error:
            self._tell(str(error) if isinstance(error, Unstorable) else "it holds odd values")
            return None

    def _add(self, request: Request, key: int, payload: bytes, *, again: bool = False) -> None:
        priority = max(-HIGHEST_PRIORITY, min(request.priority, HIGHEST_PRIORITY))
        entry = QueueEntry(self.domains.of_url(request.url), key, payload, priority)
        self.stats.inc_value("scheduler/enqueued")
        self.frontier.add(entry, again=again, if_duplicate=partial(self._drop, request, payload))

    def _drop(self, request: Request, payload: bytes) -> None:
        self.stats.inc_value("scheduler/enqueued", -1)
        self.held.forget(payload)
        self.duplicates.report(request)

    def _tell(self, why: str) -> None:
        if not self._has_told:
            self._has_told = True
            logger.info(
                "A request stays in memory: %s. If the crawl stops while any does, its pass "
                "starts again",
                why,
            )
