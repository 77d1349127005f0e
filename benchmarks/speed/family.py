"""All the processes of one crawler, as Linux's /proc shows them."""

import ctypes
import os
import signal
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36
_PARENT, _TIMES = 1, slice(11, 15)
"""Among the fields of `stat` after the name. The times include those of reaped children."""


class Family:
    """Every process that this one starts from now on, and all that descend from them.

    This process adopts their orphans, so none drops out by outliving its parent or by leaving
    its process group.
    """

    def __init__(self) -> None:
        if ctypes.CDLL(None, use_errno=True).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
            raise OSError(ctypes.get_errno(), "cannot adopt a crawler's orphans")
        self._others = set(_children()[os.getpid()])
        self._reaped_cpu = 0.0

    def cpu_seconds(self) -> float:
        """So far, with that of the processes that have ended."""
        ticks = sum(int(time) for each in self._members() for time in _stat(each)[_TIMES])
        return self._reaped_cpu + ticks / os.sysconf("SC_CLK_TCK")

    def mib(self) -> float:
        return sum(map(proportional_mib, self._members()))

    def reap(self, child: int, flags: int = 0) -> int | None:
        """A child's exit status, if it has ended."""
        ended, status, usage = os.wait4(child, flags)
        if not ended:
            return None
        self._reaped_cpu += usage.ru_utime + usage.ru_stime
        return os.waitstatus_to_exitcode(status)

    def kill(self) -> None:
        """A generation at a time: the id of a child that is not reaped cannot be another's."""
        while children := set(_children()[os.getpid()]) - self._others:
            for child in children:
                os.kill(child, signal.SIGKILL)
            for child in children:
                self.reap(child)

    def _members(self) -> list[int]:
        children = _children()
        found = [child for child in children[os.getpid()] if child not in self._others]
        for each in found:
            found += children[each]
        return found


def proportional_mib(process: int) -> float:
    """Its proportional set size, in which a page that several processes share counts in part."""
    with suppress(OSError, IndexError):
        rollup = Path(f"/proc/{process}/smaps_rollup").read_text()
        return int(rollup.split("Pss:")[1].split()[0]) / 1024
    return 0


def _children() -> defaultdict[int, list[int]]:
    children = defaultdict(list)
    for process in (int(folder.name) for folder in Path("/proc").glob("[0-9]*")):
        if fields := _stat(process):
            children[int(fields[_PARENT])].append(process)
    return children


def _stat(process: int) -> list[bytes]:
    with suppress(OSError):
        return Path(f"/proc/{process}/stat").read_bytes().rpartition(b")")[2].split()
    return []
