"""Shares the readers out, so that no domain's pages keep another's waiting."""

import asyncio
import logging
import math
import os
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic, thread_time
from typing import TypeVar

from crawler.fetching.readers.messages import Answer, framed
from crawler.fetching.readers.processes import CannotStart, ForkServer, Reader, ReaderLost

logger = logging.getLogger(__name__)
T = TypeVar("T")

SMALL = 64 * 2**10
"""Bytes. A body up to this size is quick enough to read in the event loop."""
WORTH_STARTING = 0.5
"""Seconds of reading in the event loop after which readers are started, which costs about that."""
TIME_LIMIT, TIME_PER_MIB = 15.0, 3.0
STOP_LIMIT = 3.0
"""Seconds that a reading may still take once the crawl is stopping."""
SLOW = 0.15
"""Seconds after which a reader no longer counts as one that will soon be free."""
SPARES = 4
IDLE_LIMIT = 60.0
_TRY_AGAIN_AFTER = 300.0
_MOST_READERS = 8
"""One event loop cannot keep more busy."""


def readers_for(workers: int) -> int:
    """A reader for each core that falls to one of this machine's workers."""
    has_affinity = hasattr(os, "sched_getaffinity")
    cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    return max(1, min(cores // workers, _MOST_READERS))


@dataclass(slots=True, eq=False)
class _Job:
    message: bytes
    domain: str
    limit: float
    answer: asyncio.Future[Answer | None]
    """None if no reader could be started."""
    sent_at: float = math.inf

    def end(self, answer: Answer | None) -> None:
        if not self.answer.done():
            self.answer.set_result(answer)


class Readers:
    """Makes calls in up to `size` processes, and in a few more while some are slow.

    None is started for a little work, and each ends when it has been idle for a while.
    """

    def __init__(self, size: int) -> None:
        self._size = size if hasattr(os, "fork") else 0
        self._server = ForkServer()
        self._tasks: set[asyncio.Task[None]] = set()
        """One for each reader."""
        self._ready = 0
        self._idle: list[asyncio.Future[_Job | None]] = []
        self._waiting: deque[_Job] = deque()
        self._running: set[_Job] = set()
        self._next_look: asyncio.TimerHandle | None = None
        self._spent_here = 0.0
        self._failed_at = -math.inf
        self._is_stopping = False

    async def run(self, call: Callable[[], T], domain: str, size: int) -> T:
        """`call` is pure and can be pickled, and has `size` bytes to read. Raises ReaderLost."""
        if not size:
            return call()
        if size <= SMALL and not self._ready:
            return self._run_here(call)
        answer = await self._submit(call, domain, size) if self._may_start else None
        if answer is None:
            return call() if size <= SMALL else await asyncio.to_thread(call)
        for record in answer.log:
            logging.getLogger(record.name).handle(record)
        if answer.error:
            raise answer.error
        value: T = answer.value
        return value

    async def run_or_repeat(self, call: Callable[[], T], domain: str, size: int) -> T:
        """For a body that is not to be fetched again: a lost reader's call goes to another."""
        try:
            return await self.run(call, domain, size)
        except ReaderLost:
            if self._is_stopping:
                raise
            return await self.run(call, domain, size)

    def hurry(self) -> None:
        """The crawl is stopping: from now on a call that takes long counts as lost."""
        if not self._is_stopping:
            self._is_stopping = True
            for job in (*self._running, *self._waiting):
                _cut_short(job)

    async def close(self) -> None:
        self._size = 0
        self._dismiss_waiting()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._server.stop()

    @property
    def _may_start(self) -> bool:
        return self._size > 0 and monotonic() > self._failed_at + _TRY_AGAIN_AFTER

    def _run_here(self, call: Callable[[], T]) -> T:
        began = thread_time()
        value = call()
        self._spent_here += thread_time() - began
        if self._spent_here > WORTH_STARTING and not self._tasks and self._may_start:
            self._start_reader(None)
        return value

    def _submit(
        self, call: Callable[[], object], domain: str, size: int
    ) -> asyncio.Future[Answer | None]:
        limit = TIME_LIMIT + TIME_PER_MIB * size / 2**20
        job = _Job(framed(call), domain, limit, asyncio.get_running_loop().create_future())
        if self._is_stopping:
            _cut_short(job)
        self._waiting.append(job)
        self._assign()
        return job.answer

    def _assign(self) -> None:
        while job := self._next_job():
            self._waiting.remove(job)
            if job.answer.done():
                continue
            self._running.add(job)
            if self._idle:
                self._idle.pop().set_result(job)  # The latest, so that the others can end.
            else:
                self._start_reader(job)
        if self._waiting and not self._next_look:
            self._next_look = asyncio.get_running_loop().call_later(SLOW / 3, self._look_again)

    def _next_job(self) -> _Job | None:
        """A spare reader stands in for a slow one, but not for more pages of the same domain."""
        if not self._waiting or len(self._running) >= self._size + SPARES:
            return None
        if len(self._running) < self._size:
            return self._waiting[0]
        long_ago = monotonic() - SLOW
        slow = [job.domain for job in self._running if job.sent_at < long_ago]
        if len(self._running) - len(slow) >= self._size:
            return None
        return next((job for job in self._waiting if job.domain not in slow), None)

    def _look_again(self) -> None:
        self._next_look = None
        self._assign()

    def _start_reader(self, job: _Job | None) -> None:
        self._tasks.add(task := asyncio.create_task(self._keep_reader(job)))
        task.add_done_callback(self._reader_ended)

    async def _keep_reader(self, job: _Job | None) -> None:
        try:
            reader = await self._server.new_reader()
        except CannotStart as cause:
            self._do_without(cause, job)
            return
        self._ready += 1
        try:
            while reader.is_alive and (job := job or await self._await_job()):
                if not reader.is_alive:  # It was killed while idle.
                    break
                await self._carry_out(job, reader)
                job = None
        finally:
            self._ready -= 1
            reader.close()
            if job:
                self._running.discard(job)
                self._waiting.appendleft(job)

    async def _carry_out(self, job: _Job, reader: Reader) -> None:
        job.sent_at = monotonic()
        try:
            job.end(await reader.call(job.message, job.limit))
        except Exception as error:  # Also an answer that cannot be unpickled.
            job.end(Answer(error=error))
            for offer in [*self._idle]:  # They may hang too, and each would cost a page a try.
                self._retire(offer)
        self._running.discard(job)

    async def _await_job(self) -> _Job | None:
        loop = asyncio.get_running_loop()
        offer: asyncio.Future[_Job | None] = loop.create_future()
        self._idle.append(offer)
        self._assign()
        if offer.done():
            return offer.result()
        timer = loop.call_later(IDLE_LIMIT, self._retire, offer)
        try:
            return await offer
        finally:
            timer.cancel()

    def _retire(self, offer: asyncio.Future[_Job | None]) -> None:
        if not offer.done():
            self._idle.remove(offer)
            offer.set_result(None)

    def _reader_ended(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if self._may_start:
            self._assign()
        else:
            self._dismiss_waiting()
        if not self._tasks:
            self._server.stop()
            self._spent_here = 0

    def _do_without(self, cause: CannotStart, job: _Job | None) -> None:
        if self._may_start:
            logger.warning("Reading pages in this process for now: %s", cause)
        self._failed_at = monotonic()
        if job:
            self._running.discard(job)
            job.end(None)

    def _dismiss_waiting(self) -> None:
        while self._waiting:
            self._waiting.popleft().end(None)


def _cut_short(job: _Job) -> None:
    stopped = Answer(error=ReaderLost("the crawl was stopped while it was being read"))
    asyncio.get_running_loop().call_later(STOP_LIMIT, job.end, stopped)
