"""What becomes of each domain's pass when a run or a round begins. passes.lua has these rules."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from crawler.frontier.formats import unpack
from crawler.frontier.interface import AFTER_SEEDS, FEED, LAST, QueueEntry
from crawler.frontier.local import steps as sql
from crawler.frontier.local.crawl_queues import CrawlQueues
from crawler.frontier.local.journal import Journal
from crawler.frontier.local.queue import DomainQueue
from crawler.frontier.local.steps import Step
from crawler.key_set import KeySet


class Opening(Enum):
    """How a domain's pass opens."""

    RESUME = auto()
    NEXT = auto()
    """A new pass, which takes over the requests that have failed."""
    RESTART = auto()
    """From the top under the same number, so that its items replace those of the first try."""
    AFRESH = auto()
    """A new pass that takes over nothing."""


@dataclass
class Passes:
    """Opens, ties and drops the passes of one crawl."""

    queues: CrawlQueues
    journal: Journal

    @property
    def are_tied(self) -> bool:
        return FEED in self.queues.by_domain and bool(self._whole_crawl.visited)

    def open(self, now: float, *, crashed: bool, fresh: bool) -> list[Step]:
        """Blocks."""
        queues, whole = list(self.queues), self.queues.by_domain.get(FEED)
        lost_memory = bool(whole and whole.has_session)
        ways = _openings(
            queues, now, crashed=crashed, is_tied=self.are_tied, lost_memory=lost_memory
        )
        steps: list[Step] = []
        for queue, way in zip(queues, ways, strict=True):
            queue.seeded_at = self.queues.round_at
            steps += self._open_one(queue, Opening.AFRESH if fresh else way)
        return steps

    def begin_round(self, due: set[str], now: float) -> None:
        self.queues.round_at, self.queues.is_seeded, are_tied = now, False, self.are_tied
        for queue in self.queues:
            if are_tied or not queue.queued:
                self._begin_next(queue, is_due=queue.domain in due)

    def tie(self) -> None:
        if not (whole := self._whole_crawl).visited:
            whole.visited = 1
            self.journal.write(self.queues.saved(whole))

    def drop(self) -> None:
        for queue in self.queues:
            self.journal.write(*self.queues.emptied(queue))

    def rely_on_session(self, domain: str) -> None:
        if not (queue := self.queues.of(domain)).has_session:
            queue.has_session = True
            self.journal.write(self.queues.saved(queue))

    def rely_on_memory(self, *, relies: bool) -> None:
        self._whole_crawl.has_session = relies
        self.journal.write(self.queues.saved(self._whole_crawl))

    @property
    def _whole_crawl(self) -> DomainQueue:
        """No feed is read here, so its row holds what is true of all the crawl's passes.

        `has_session` says that they rely on memory, and `visited` that they are tied.
        """
        return self.queues.of(FEED)

    def _open_one(self, queue: DomainQueue, way: Opening) -> Iterator[Step]:
        carried = self.journal.given_up(queue)
        if way is Opening.RESUME:
            queue.seen = self.journal.seen(queue)
            yield sql.DROP_GIVEN_UP, (queue.id,)
        else:
            for packed in queue.take_all(self.journal.read) if way is Opening.NEXT else ():
                entry_id, entry = unpack(queue.domain, packed)
                carried.append(replace(entry, priority=LAST))
                yield sql.DROP_ENTRY, (entry_id,)
            carried = queue.for_next_pass(carried) if way is Opening.NEXT else []
            queue.pass_number += way is not Opening.RESTART
            queue.seeded, queue.has_session = False, False
            yield from self._cleared(queue)
        yield from self._carry(queue, carried)

    def _begin_next(self, queue: DomainQueue, *, is_due: bool) -> None:
        if is_due:
            queue.seeded, queue.seeded_at = False, self.queues.round_at
        queue.pass_number += 1
        failures = queue.for_next_pass(queue.take_given_up())
        steps = self._cleared(queue)
        if queue.seeded and queue.has_seeds:  # They wait until their domain is due.
            steps += map(self.queues.given_up, failures)
        else:
            steps += self._carry(queue, failures)
        self.journal.write(*steps)

    def _cleared(self, queue: DomainQueue) -> list[Step]:
        emptied = self.queues.emptied(queue)
        queue.seen, queue.visited = KeySet(), 0
        return [*emptied, (sql.FORGET_SEEN, (queue.id,)), self.queues.saved(queue)]

    def _carry(self, queue: DomainQueue, failures: list[QueueEntry]) -> Iterator[Step]:
        for entry in failures:
            queue.parked.setdefault(AFTER_SEEDS, [])
            yield self.queues.seen(queue, entry.key)
            yield sql.ADD_SHELF, (queue.id, AFTER_SEEDS)
            yield self.queues.pushed(entry, AFTER_SEEDS)


def _openings(
    queues: Sequence[DomainQueue], now: float, *, crashed: bool, is_tied: bool, lost_memory: bool
) -> list[Opening]:
    unfinished = [queue for queue in queues if queue.queued or (crashed and not queue.seeded)]
    if lost_memory or (is_tied and any(queue.has_session for queue in unfinished)):
        return [Opening.RESTART if unfinished else Opening.AFRESH] * len(queues)
    if is_tied and any(not queue.shared.gate.is_shut(now) for queue in unfinished):
        return [Opening.RESUME] * len(queues)
    resumable = set() if is_tied else set(unfinished)
    return [_alone(queue, now, is_unfinished=queue in resumable) for queue in queues]


def _alone(queue: DomainQueue, now: float, *, is_unfinished: bool) -> Opening:
    if queue.has_session:  # Without their login its requests would fetch the wrong pages.
        return Opening.RESTART if is_unfinished else Opening.AFRESH
    is_stuck = queue.shared.gate.halted_until > now and queue.has_only_retries
    return Opening.RESUME if is_unfinished and not is_stuck else Opening.NEXT
