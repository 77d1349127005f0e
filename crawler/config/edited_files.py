"""Notices that files have been edited, and that their writer has finished."""

import hashlib
import stat
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

QUIET_FOR = 1.0
"""Seconds without a write, after which a file counts as saved."""
_COARSEST_CLOCK = 2.5
"""Some file systems stamp times to the nearest two seconds."""


class _Sighting(NamedTuple):
    identity: tuple[int, ...] | None
    digest: bytes | None
    """None if it cannot be read."""
    since: float
    """When it was first seen with this identity."""
    hashed_at: float


class EditedFiles:
    """The files that something was read from, compared by content with what they held then.

    They are looked up by name each time, so a rename or a new symlink is an edit like any other.
    Every method blocks.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._seen: dict[Path, _Sighting] = {}
        self._as_read: dict[Path, bytes | None] = {}
        self._written_at = float("-inf")

    def note(self, path: Path) -> bytes | None:
        """Call just before reading it. Returns a digest of its content."""
        digest = self._as_read[path] = self._look_at(path)
        return digest

    def forget(self) -> None:
        """Before all is read again, which may then need other files."""
        self._seen = {path: self._seen[path] for path in self._as_read}
        self._as_read = {}

    def have_changed(self) -> bool:
        now = {path: self._look_at(path) for path in self._as_read}
        return now != self._as_read

    @property
    def are_quiet(self) -> bool:
        """As of the last look."""
        return self._clock() - self._written_at >= QUIET_FOR

    def _look_at(self, path: Path) -> bytes | None:
        now, identity, last = self._clock(), _identity(path), self._seen.get(path)
        since = last.since if last and last.identity == identity else now
        # Until its time stamp has had to move on, an edit of the same size may not show in it.
        if last and last.hashed_at - since > _COARSEST_CLOCK:
            return last.digest
        seen = self._seen[path] = _Sighting(
            identity, _digest(path) if identity else None, since, now
        )
        if last and (last.identity, last.digest) != (identity, seen.digest):
            self._written_at = now
        return seen.digest


def _identity(path: Path) -> tuple[int, ...] | None:
    """None for a pipe too, which a look would empty."""
    try:
        found = path.stat()
    except (OSError, ValueError):
        return None
    if not stat.S_ISREG(found.st_mode):
        return None
    return found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def _digest(path: Path) -> bytes | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError:
        return None
