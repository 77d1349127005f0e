from collections import defaultdict
from collections.abc import Iterable

from crawler.frontier.formats import pack, unpack
from crawler.frontier.interface import Frontier, QueueEntry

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

    def queue_again(self, domains: Iterable[str]) -> None:
        """Those that are still not wanted come back here."""
        for domain in domains:
            for packed in self._by_domain.pop(domain, ()):
                self._count -= 1
                self._frontier.add(unpack(domain, packed)[1], again=True)
