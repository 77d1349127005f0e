"""One run of a crawler, and what all its processes cost."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.speed.family import Family
from benchmarks.speed.web import ROOT, Unmeasurable, Web

_PATIENCE = 300
_SAMPLE_EVERY = 0.5


def environment() -> dict[str, str]:
    """Without the user's proxies and settings, which could lead a crawler off this machine."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.upper().endswith("_PROXY")
        and not name.startswith(("SCRAPY_", "TREADLIGHT_", "CRAWLEE_", "SPIDER_"))
    } | {"PYTHONPATH": str(ROOT)}


class Process:
    """A crawler. Its memory is sampled while it is waited for."""

    def __init__(self, command: list[str], folder: Path) -> None:
        self._log = folder / "output.log"
        self._family = Family()
        with self._log.open("w") as log:
            self._child = subprocess.Popen(
                command,
                cwd=folder,
                env=environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.ended_at = self.peak_mib = self._sample_at = 0.0

    def cpu_so_far(self) -> float:
        return self._family.cpu_seconds()

    def exits_within(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not self._has_exited() and time.monotonic() < deadline:
            if time.monotonic() >= self._sample_at:
                self.peak_mib = max(self.peak_mib, self._family.mib())
                self._sample_at = time.monotonic() + _SAMPLE_EVERY
            time.sleep(0.01)
        return self._has_exited()

    def wait_for(self, condition: Callable[[], object], what: str, every: float = 0.02) -> None:
        deadline = time.monotonic() + _PATIENCE
        while not condition():
            if (self.exits_within(every) and not condition()) or time.monotonic() > deadline:
                raise self.failure(f"never got to {what}")

    def terminate(self) -> None:
        if not self._has_exited():
            os.kill(self._child.pid, signal.SIGTERM)  # Popen's would reap it, and lose its usage.
            self.exits_within(_PATIENCE)

    def kill(self) -> None:
        """Ends whatever is left of it."""
        if not self._has_exited():
            self._child.returncode, self.ended_at = -signal.SIGKILL, time.time()
        self._family.kill()

    def check(self) -> None:
        if self._child.returncode:
            raise self.failure(f"exited {self._child.returncode}")

    def failure(self, what: str) -> Unmeasurable:
        return Unmeasurable(f"the crawler {what}:\n{self._log.read_text()[-1500:]}")

    def _has_exited(self) -> bool:
        if not self.ended_at:
            self._child.returncode = self._family.reap(self._child.pid, os.WNOHANG)
            if self._child.returncode is not None:
                self.ended_at = time.time()
        return bool(self.ended_at)


@contextmanager
def crawling(command: list[str], folder: Path, web: Web) -> Iterator[Process]:
    """Enters at the first request that the server sees."""
    web.take_times()
    process = Process(command, folder)
    try:
        process.wait_for(web.shops_asked, "its first request")
        yield process
    finally:
        process.kill()


@dataclass(frozen=True)
class Run:
    pages: int
    requests: int
    seconds: float
    cpu_seconds: float
    peak_mib: float
    was_cut_off: bool

    @property
    def rate(self) -> float:
        return self.pages / self.seconds

    @property
    def cpu_rate(self) -> float:
        return self.pages / self.cpu_seconds


def timed(
    command: list[str], folder: Path, web: Web, limit: float, stored: Callable[[], int]
) -> Run:
    """Start-up is left out of both clocks. A run that is cut off is rated on what it committed."""
    with crawling(command, folder, web) as process:
        start_up = process.cpu_so_far()
        if finished := process.exits_within(limit):
            process.check()
    times = web.take_times().values()
    if not (pages := stored()):
        raise process.failure("stored nothing; a longer --seconds may help")
    return Run(
        pages=pages,
        requests=sum(map(len, times)),
        seconds=process.ended_at - min(each[0] for each in times),
        cpu_seconds=process.cpu_so_far() - start_up,
        peak_mib=process.peak_mib,
        was_cut_off=not finished,
    )
