import asyncio
import threading
from collections.abc import Callable
from time import monotonic, process_time
from typing import Generic, TypeVar

Job = TypeVar("Job")

# A batch has a fixed cost, but what waits is repeated after a crash and may hold up the crawl.
_WORTH_GROWING = range(8, 64)
_MOST_LINGERS = 3
_BUSY_SHARE = 0.85
_POLL = 0.01


class BatchThread(Generic[Job]):
    """A thread that does blocking work in batches, so that the event loop never waits for it.

    It hands jobs to `handle` in order, as many at once as have gathered in `linger` seconds, and
    lingers a few times over while the process is short of CPU.

    The first exception from `handle` ends the thread and is kept in `error`, so that no later
    job is done without an earlier one. Callers bound the queue by watching `backlog`.
    """

    def __init__(self, name: str, handle: Callable[[list[Job]], None], linger: float) -> None:
        self.error: Exception | None = None
        self._handle = handle
        self._linger = linger
        self._jobs: list[Job] = []
        self._submitted = self._done = 0
        self._arrived = threading.Condition()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    @property
    def backlog(self) -> int:
        return self._submitted - self._done

    def submit(self, job: Job) -> None:
        with self._arrived:
            self._jobs.append(job)
            self._submitted += 1
            if len(self._jobs) == 1:
                self._arrived.notify()

    async def flush(self, timeout: float) -> None:
        """Wait for the jobs that have been submitted so far, but not for later ones."""
        last, deadline = self._submitted, monotonic() + timeout
        while self._done < last and monotonic() < deadline:
            await asyncio.sleep(_POLL)

    def close(self, timeout: float | None = None) -> None:
        """Block until every submitted job is done, one has failed, or `timeout` has passed."""
        with self._arrived:
            self._closing.set()
            self._arrived.notify()
        self._thread.join(timeout)

    def _run(self) -> None:
        while batch := self._gather():
            try:
                self._handle(batch)
            except Exception as error:
                self.error = error
                return
            self._done += len(batch)

    def _gather(self) -> list[Job]:
        with self._arrived:
            self._arrived.wait_for(lambda: self._jobs or self._closing.is_set())
        for _ in range(_MOST_LINGERS):
            used_before = process_time()
            self._closing.wait(self._linger)
            is_short_of_cpu = process_time() - used_before > self._linger * _BUSY_SHARE
            if not is_short_of_cpu or len(self._jobs) not in _WORTH_GROWING:
                break
        with self._arrived:
            batch, self._jobs = self._jobs, []
        return batch
