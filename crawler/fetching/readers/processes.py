"""Starts readers, and talks to one.

Not `multiprocessing`: it runs a user's main script again in each child, and its pools break as a
whole when one child dies.
"""

import asyncio
import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from typing import Any, Self

from crawler.extraction.reading import hash_of_reader
from crawler.fetching.readers.messages import Answer, Hello
from crawler.pickles import receive

START_LIMIT = 20.0
"""Seconds."""
# The path may hold a scrapyd egg.
_SERVE = (
    "import sys; sys.path[:] = sys.argv[1:]; "
    "from crawler.fetching.readers.child import serve; serve()"
)
_BUFFER = 2**20


class CannotStart(Exception):
    """Says why there is no reader."""


class ReaderLost(Exception):
    """Says what became of the reader that had a page."""


class Reader:
    """One process, which makes one call at a time."""

    def __init__(self, incoming: asyncio.StreamReader, outgoing: asyncio.StreamWriter) -> None:
        self._incoming = incoming
        self._outgoing = outgoing
        self._pid: int | None = None

    @classmethod
    async def at(cls, link: socket.socket) -> Self:
        """Waits until it is ready. Raises CannotStart."""
        reader = cls(*await asyncio.open_unix_connection(sock=link, limit=_BUFFER))
        try:
            hello: Hello = await reader._receive(START_LIMIT)
            if hello.code_hash != hash_of_reader():
                raise CannotStart("treadlight or a library has changed on disk")
            reader._pid = hello.pid
        except ReaderLost as lost:
            raise CannotStart(str(lost)) from None
        finally:
            if reader._pid is None:
                reader.close()
        return reader

    @property
    def is_alive(self) -> bool:
        return not (self._incoming.at_eof() or self._outgoing.is_closing())

    async def call(self, message: bytes, limit: float) -> Answer:
        """Raises ReaderLost."""
        self._outgoing.write(message)
        answer: Answer = await self._receive(limit)
        return answer

    def close(self) -> None:
        if self._pid and self.is_alive:
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)
        self._outgoing.transport.abort()

    async def _receive(self, limit: float) -> Any:
        try:
            async with asyncio.timeout(limit):
                return await receive(self._incoming)
        except TimeoutError:
            self.close()
            raise ReaderLost(f"its reader gave no answer in {limit:.0f} s") from None
        except (asyncio.IncompleteReadError, OSError):
            raise ReaderLost("its reader died") from None


class ForkServer:
    """The process that readers are forked from, so that a further one is ready at once.

    The crawl itself has threads, locks and connections, which a fork must not inherit.
    """

    def __init__(self) -> None:
        self._running: tuple[subprocess.Popen[bytes], socket.socket] | None = None

    async def new_reader(self) -> Reader:
        """Starts the server if need be, and replaces one that fails. Raises CannotStart."""
        if self._running:
            process, _ = self._running
            with suppress(CannotStart):
                return await self._ask()
            process.kill()  # Not its readers, which may be at work.
            process.wait()
        return await self._ask()

    def stop(self) -> None:
        """With its readers."""
        if self._running:
            (process, control), self._running = self._running, None
            with suppress(ProcessLookupError, PermissionError):  # macOS refuses a dead group.
                os.killpg(process.pid, signal.SIGKILL)
            control.close()
            process.wait()

    async def _ask(self) -> Reader:
        try:
            return await Reader.at(self._fork())
        except OSError as error:
            raise CannotStart(error.strerror or str(error)) from None

    def _fork(self) -> socket.socket:
        ours, theirs = socket.socketpair()
        with theirs:
            try:
                socket.send_fds(self._control(), [b"."], [theirs.fileno()])
            except OSError:
                ours.close()
                raise
        return ours

    def _control(self) -> socket.socket:
        if self._running and self._running[0].poll() is not None:
            self._running[1].close()
            self._running = None
        if self._running is None:
            ours, theirs = socket.socketpair()
            with theirs:
                # In a group of its own, which Ctrl-C does not reach.
                command = [sys.executable, "-c", _SERVE, *map(str, sys.path)]
                process = subprocess.Popen(command, stdin=theirs.fileno(), process_group=0)
            self._running = process, ours
            ours.setblocking(False)
        return self._running[1]
