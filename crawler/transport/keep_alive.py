"""Which connections are kept for another request. Each holds memory and a file descriptor."""

from collections.abc import Hashable, Mapping

IDLE_LIFETIME = 15
MOST_KEPT = 512


def offers_keep_alive(headers: Mapping[str, str]) -> bool:
    """Many relaying proxies hang up after a reply without saying so, failing the next request."""
    said = (headers.get(name, "").lower() for name in ("Connection", "Proxy-Connection"))
    return "keep-alive" in said


class KeepAliveBudget:
    """Bounds idle connections. Routes with a place keep it while used; the rest close at once."""

    def __init__(self) -> None:
        # By route, least recently used first: when, and the connections that it may hold.
        self._kept: dict[Hashable, tuple[float, int]] = {}
        self._connections = 0

    def allows(self, route: Hashable, connections: int, now: float) -> bool:
        while self._kept and next(iter(self._kept.values()))[0] < now - IDLE_LIFETIME:
            self._drop(next(iter(self._kept)))
        if route in self._kept:
            self._drop(route)
        elif self._kept and self._connections + connections > MOST_KEPT:
            return False
        self._kept[route] = (now, connections)
        self._connections += connections
        return True

    def _drop(self, route: Hashable) -> None:
        self._connections -= self._kept.pop(route)[1]
