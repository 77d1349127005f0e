"""Whose turn is next among the local frontier's domains, found without a scan."""

import math
from heapq import heappop, heappush
from itertools import count

from crawler.frontier.queue import DomainQueue


class Turns:
    """Domains that are ready go in the order they became so."""

    def __init__(self) -> None:
        # An outdated entry stays until it comes to the top.
        self._heap: list[tuple[float, int, DomainQueue]] = []
        self._arrivals = count()

    def update(self, queue: DomainQueue, now: float) -> None:
        at = queue.request_at
        if at != queue.turn_at and max(at, queue.turn_at) > now:
            queue.turn_at = max(at, now)
            if at < math.inf:
                heappush(self._heap, (queue.turn_at, next(self._arrivals), queue))

    def send_back(self, queue: DomainQueue, now: float) -> None:
        """It has had its turn."""
        queue.turn_at = math.inf
        self.update(queue, now)

    def first(self) -> DomainQueue | None:
        while self._heap:
            at, _, queue = self._heap[0]
            if at == queue.turn_at:
                return queue
            heappop(self._heap)
        return None
