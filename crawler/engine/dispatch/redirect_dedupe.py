from crawler.engine.enqueue.fingerprints import fingerprint
from crawler.engine.flight import QueuedFlight
from crawler.engine.keys import STEPS
from crawler.urls import normalised

_REMEMBERED = 100_000


class ReachedPages:
    """The pages this worker has lately reached, so that a redirect does not fetch one twice.

    The frontier cannot drop a redirect as a duplicate: its target may be a step on the way, such as
    a page that sets a cookie, which every chain has to take.
    """

    def __init__(self) -> None:
        self._reached: set[tuple[int, int]] = set()
        self._hops_to_content: set[int] = set()

    def add(self, flight: QueuedFlight, status: int) -> None:
        if max(len(self._reached), len(self._hops_to_content)) >= _REMEMBERED:
            self.clear()
        self._reached.add(_destination(flight))
        if status < 300 and _is_revisit_led_elsewhere(flight):
            self._hops_to_content.add(flight.lease.entry.key)

    def discard(self, flight: QueuedFlight) -> None:
        self._reached.discard(_destination(flight))

    def clear(self) -> None:
        self._reached.clear()
        self._hops_to_content.clear()

    def has(self, flight: QueuedFlight) -> bool:
        """A revisit's hop is followed until it has ended at a page, which has its own schedule."""
        may_drop = not flight.request.dont_filter or flight.lease.entry.key in self._hops_to_content
        return may_drop and not flight.ticket.looks and _destination(flight) in self._reached


def _is_revisit_led_elsewhere(flight: QueuedFlight) -> bool:
    steps = flight.request.meta.get(STEPS)
    if not steps or not flight.is_repeat:
        return False
    return normalised(flight.request.url) not in map(normalised, steps)


def _destination(flight: QueuedFlight) -> tuple[int, int]:
    lease = flight.lease
    return lease.pass_number, fingerprint(flight.request) if flight.ticket.hops else lease.entry.key
