from crawler.engine.enqueue.duplicates import Duplicates
from crawler.engine.flight import QueuedFlight
from crawler.engine.keys import LISTED, STEPS
from crawler.urls import normalised

_REMEMBERED = 100_000


class ReachedPages:
    """The pages this worker has lately reached, so that a redirect does not fetch one twice.

    The frontier cannot drop a redirect as a duplicate: its target may be a step on the way, such as
    a page that sets a cookie, which every chain has to take.
    """

    def __init__(self, duplicates: Duplicates) -> None:
        self._duplicates = duplicates
        self._reached: set[tuple[int, int]] = set()
        self._hops_to_content: set[int] = set()

    def add(self, flight: QueuedFlight, status: int) -> None:
        if LISTED in flight.request.meta:  # It follows no links, so it stands for no other visit.
            return
        if max(len(self._reached), len(self._hops_to_content)) >= _REMEMBERED:
            self.clear()
        self._reached.add(self._destination(flight))
        if status < 300 and _is_revisit_led_elsewhere(flight):
            self._hops_to_content.add(flight.lease.entry.key)

    def discard(self, flight: QueuedFlight) -> None:
        self._reached.discard(self._destination(flight))

    def clear(self) -> None:
        self._reached.clear()
        self._hops_to_content.clear()

    def has(self, flight: QueuedFlight) -> bool:
        """A revisit's hop is followed until it has ended at a page, which has its own schedule."""
        if self._duplicates.has_own_filter or LISTED in flight.request.meta:
            return False
        may_drop = not flight.request.dont_filter or flight.lease.entry.key in self._hops_to_content
        return may_drop and not flight.ticket.looks and self._destination(flight) in self._reached

    def _destination(self, flight: QueuedFlight) -> tuple[int, int]:
        lease, is_hop = flight.lease, flight.ticket.hops
        return lease.pass_number, self._duplicates.key(
            flight.request
        ) if is_hop else lease.entry.key


def _is_revisit_led_elsewhere(flight: QueuedFlight) -> bool:
    steps = flight.request.meta.get(STEPS)
    if not steps or not flight.is_repeat:
        return False
    return normalised(flight.request.url) not in map(normalised, steps)
