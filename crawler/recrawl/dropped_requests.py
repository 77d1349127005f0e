from collections import defaultdict
from collections.abc import Iterable
from uuid import uuid4

from crawler.engine.enqueue.fingerprints import key_of
from crawler.frontier.formats import pack, unpack
from crawler.frontier.interface import Frontier, QueueEntry
from crawler.recrawl.late_seeds import Seed

_MOST_KEPT = 200_000


class DroppedRequests:
    """What this worker of a watch took off the queue because its config did not want it.

    A watch's pass never ends, so the frontier would take them for duplicates for good. Yet a shop
    may be put back, and another worker may have taken up a new one a moment sooner.
    """

    def __init__(self, frontier: Frontier) -> None:
        self._frontier = frontier
        self._by_domain: defaultdict[str, list[bytes]] = defaultdict(list)
        self._count = 0

    def keep(self, entry: QueueEntry) -> None:
        if self._count < _MOST_KEPT:
            self._count += 1
            self._by_domain[entry.domain].append(pack(0, entry.key, entry.priority, entry.payload))

    def as_seed(self, domains: Iterable[str]) -> Seed:
        """Hands theirs over, to be queued again. Those that are still not wanted come back here.

        They get new keys, so that the seed can run twice and queue each only once.
        """
        taken = {each: self._by_domain.pop(each) for each in domains if each in self._by_domain}
        self._count -= sum(map(len, taken.values()))
        salt = uuid4()

        async def seed() -> None:
            for domain, requests in taken.items():
                for packed in requests:
                    entry = unpack(domain, packed)[1]
                    entry.key = key_of(entry.key, salt)
                    self._frontier.add(entry)

        return seed
