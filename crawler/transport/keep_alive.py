"""Which connections are kept for another request. Each holds memory and a file descriptor."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from crawler.transport.interface import HttpRequest, Transfer

IDLE_LIFETIME = 15
SESSION_LIFETIME = 3600
"""For an idle connection through a rotating gateway under `sticky`: it holds the exit."""
MOST_KEPT = 512

Connections = TypeVar("Connections")


def offers_keep_alive(headers: Mapping[str, str]) -> bool:
    """Many relaying proxies hang up after a reply without saying so, failing the next request."""
    said = (headers.get(name, "").lower() for name in ("connection", "proxy-connection"))
    return "keep-alive" in said


def needs_offer(request: HttpRequest) -> bool:
    """Whether its connection is kept only if the reply offers keep-alive.

    One that holds a session's exit is worth the risk of a hang-up.
    """
    return request.is_relayed and not holds_exit(request)


def wants_new_exit(request: HttpRequest) -> bool:
    """Whether it needs its own connection, for which a rotating gateway picks a new exit."""
    return bool(request.proxy and request.proxy.is_rotating and not request.options.sticky)


def holds_exit(request: HttpRequest) -> bool:
    """Whether it must stay on one connection, and so one exit, of a rotating gateway."""
    return bool(request.proxy and request.proxy.is_rotating and request.options.sticky)


class ProvenExits:
    """An exit is kept through a refusal or an error only once a page has come through it."""

    def __init__(self) -> None:
        self._ports: dict[Hashable, int | None] = {}

    def keeps(self, route: Hashable, request: HttpRequest, transfer: Transfer) -> bool:
        reply, port = transfer.reply, transfer.local_port
        is_answered = reply is not None and (reply.status < 400 or reply.status in (404, 410))
        if is_answered and request.needs_whole_body:
            self._ports[route] = port
        is_proven = reply is not None and port is not None and self._ports.get(route) == port
        transfer.has_left_exit = not (is_answered or is_proven)
        return not transfer.has_left_exit


@dataclass(slots=True)
class _Place(Generic[Connections]):
    connections: Connections
    size: int
    used_at: float = 0


class KeptConnections(Generic[Connections]):
    """The connections of each route. A route with a place keeps it while it is used."""

    def __init__(self, new: Callable[[], Connections], lifetime: float) -> None:
        self._new = new
        self._lifetime = lifetime
        self._places: dict[Hashable, _Place[Connections]] = {}  # Least recently used first.
        self._size = 0

    @property
    def size(self) -> int:
        """The most connections that its places hold."""
        return self._size

    def of(
        self, route: Hashable, size: int, now: float, room: int = MOST_KEPT
    ) -> Connections | None:
        """None when `size` more do not fit in `room`."""
        while self._places:
            oldest, its_place = next(iter(self._places.items()))
            if its_place.used_at >= now - self._lifetime:
                break
            self.drop(oldest)
        place = self._places.get(route)
        if place is None and self._places and self._size + size > min(room, MOST_KEPT):
            return None
        self.drop(route)
        place = self._places[route] = place or _Place(self._new(), size)
        place.used_at = now
        self._size += place.size
        return place.connections

    def trim(self, room: int) -> None:
        """Drops the least recently used places until the rest fit."""
        while self._places and self._size > room:
            self.drop(next(iter(self._places)))

    def drop(self, route: Hashable) -> None:
        if place := self._places.pop(route, None):
            self._size -= place.size

    def clear(self) -> None:
        self._places.clear()
        self._size = 0
