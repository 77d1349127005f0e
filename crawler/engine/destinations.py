"""The pages this worker has lately reached, so that a redirect does not fetch one twice.

The frontier cannot drop a redirect as a duplicate: its target may be a step on the way, such as a
page that sets a cookie, which every chain has to take.
"""

from crawler.engine.fingerprints import fingerprint
from crawler.engine.flight import Flight
from crawler.engine.keys import STEPS
from crawler.urls import normalised

_REMEMBERED = 100_000


class Destinations:
    def __init__(self) -> None:
        self._reached: dict[tuple[int, int], bool] = {}
        """Whether each had content."""

    def add(self, flight: Flight, status: int) -> None:
        if len(self._reached) >= _REMEMBERED:
            self._reached.clear()
        self._reached[_destination(flight)] = status < 300

    def discard(self, flight: Flight) -> None:
        self._reached.pop(_destination(flight), None)

    def clear(self) -> None:
        self._reached.clear()

    def has(self, flight: Flight) -> bool:
        if not flight.request.dont_filter:
            return _destination(flight) in self._reached
        # A page with content has a schedule of its own.
        return _is_revisit_led_elsewhere(flight) and self._reached.get(_destination(flight), False)


def _is_revisit_led_elsewhere(flight: Flight) -> bool:
    steps = flight.request.meta.get(STEPS)
    if not steps or not flight.is_repeat:
        return False
    return normalised(flight.request.url) not in map(normalised, steps)


def _destination(flight: Flight) -> tuple[int, int]:
    lease = flight.lease
    assert lease
    return lease.pass_number, fingerprint(flight.request) if flight.ticket.hops else lease.entry.key
