"""Fits open requests and idle connections within the process's limit on open files."""

import os
import sys
from contextlib import suppress

from crawler.transport.shortage import RETRY_AFTER

_OPEN_FILES = (65_536, 10_240)
"""The second is the most that macOS grants."""
_RESERVE = 96
"""For the database, the cache, logs, lookups, a browser's pipes and a spider's own files."""
_PER_REQUEST = 2
"""While it connects, it may try IPv6 and IPv4 at once."""
_SHARE_OF_REQUESTS = 0.75
_RECOVERY = 5.0
"""Seconds without a shortage after which a budget that has shrunk doubles."""


def spare_descriptors() -> int:
    """How many there are for connections, once the soft limit is as high as it may be."""
    if sys.platform == "win32":
        return _OPEN_FILES[0]
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for most in _OPEN_FILES:
        wanted = most if hard == resource.RLIM_INFINITY else min(most, hard)
        if 0 <= soft < wanted:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
                soft = wanted
    free = _OPEN_FILES[0] if soft == resource.RLIM_INFINITY else soft
    with suppress(OSError):  # A chroot may have no such folder.
        free -= len(os.listdir("/dev/fd"))  # noqa: PTH208
    return max(free - _RESERVE, free // 4, _PER_REQUEST)


class DescriptorBudget:
    """Shares descriptors out between open requests and idle connections.

    Others in the process may take more than their reserve, so it halves at a shortage, and then
    grows back.
    """

    def __init__(self, spare: int) -> None:
        self.most_idle = self._spare = self._whole = spare
        self._open = 1
        self._changed_at = float("-inf")

    def most_open(self, wanted: int, now: float) -> int:
        """How many of `wanted` requests may be open at once. `most_idle` becomes what is left."""
        if self._spare < self._whole and now - self._changed_at > _RECOVERY:
            self._spare, self._changed_at = min(self._whole, self._spare * 2), now
        self._open = max(1, min(wanted, int(self._spare * _SHARE_OF_REQUESTS / _PER_REQUEST)))
        self.most_idle = self._spare - self._open * _PER_REQUEST
        return self._open

    def shrink(self, now: float) -> None:
        """Requests that fail together are one shortage."""
        if now - self._changed_at >= RETRY_AFTER:
            in_use = min(self._spare, int(self._open * _PER_REQUEST / _SHARE_OF_REQUESTS) * 2)
            self._spare, self._changed_at = max(_PER_REQUEST, in_use // 2), now
            self.most_open(self._open, now)
