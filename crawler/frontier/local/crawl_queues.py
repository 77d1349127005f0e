"""One crawl's queues in memory, and the journal's steps that record each change to them."""

from collections.abc import Callable, Iterator
from itertools import count

from crawler.frontier.interface import QueueEntry
from crawler.frontier.local import steps as sql
from crawler.frontier.local.board import SLOTS, Board
from crawler.frontier.local.gates import FolderGates
from crawler.frontier.local.journal import Journal
from crawler.frontier.local.queue import DomainQueue, head_size
from crawler.frontier.local.steps import Step


class CrawlQueues:
    """A queue for each domain. A change is made in memory at once; the caller writes its steps."""

    def __init__(
        self,
        board: Board,
        journal: Journal,
        gates: FolderGates,
        on_push: Callable[[DomainQueue], None],
    ) -> None:
        self.by_domain: dict[str, DomainQueue] = {}
        self.crawl = board.me.crawl
        self.first_pass = 1
        self.round_at = board.now()
        self.is_seeded = False
        self._now = board.now
        self._journal = journal
        self._gates = gates
        self._on_push = on_push
        # No two runs have one slot, so none takes another's ids.
        self._ids = count((journal.last_id() // SLOTS + 1) * SLOTS + board.me.slot, SLOTS)

    def __iter__(self) -> Iterator[DomainQueue]:
        return iter(self.by_domain.values())

    @property
    def head_size(self) -> int:
        return head_size(len(self.by_domain))

    def load(self) -> None:
        """Blocks."""
        stored = self._journal.queues(self.crawl, self._gates.of)
        self.by_domain = {queue.domain: queue for queue in stored}

    def of(self, domain: str) -> DomainQueue:
        """A domain that the crawl has never had gets its first pass."""
        if (queue := self.by_domain.get(domain)) is None:
            queue = DomainQueue(next(self._ids), domain, self._gates.use(domain), self.first_pass)
            queue.seeded, queue.seeded_at = self.is_seeded, self.round_at
            self.by_domain[domain] = queue
            self._journal.write(self.saved(queue))
        return queue

    def saved(self, queue: DomainQueue) -> Step:
        pass_state = (queue.pass_number, queue.seeded, queue.visited, queue.has_session)
        return sql.SAVE_QUEUE, (queue.id, self.crawl, queue.domain, *pass_state)

    def seen(self, queue: DomainQueue, key: int) -> Step:
        queue.seen.add(key)
        return sql.MARK_SEEN, (queue.id, key)

    def pushed(self, entry: QueueEntry, shelf: str | None = None) -> Step:
        queue, entry_id = self.of(entry.domain), next(self._ids)
        not_before = self._now() + entry.wait if entry.wait else 0
        request = (entry_id, entry.key, entry.priority, entry.payload)
        queue.place(request, not_before, shelf, self.head_size)
        if not shelf:
            self._on_push(queue)
        row = (entry_id, queue.id, entry.key, entry.priority, not_before, entry.payload, shelf)
        return sql.ADD_ENTRY, row

    def given_up(self, entry: QueueEntry) -> Step:
        queue = self.by_domain[entry.domain]
        queue.given_up[entry.key] = entry.payload
        return sql.GIVE_UP, (queue.id, entry.key, entry.payload)

    def emptied(self, queue: DomainQueue) -> list[Step]:
        drops = [sql.DROP_ENTRIES] * bool(queue.queued) + [sql.DROP_GIVEN_UP, sql.DROP_SHELVES]
        queue.clear()
        return [(drop, (queue.id,)) for drop in drops]
