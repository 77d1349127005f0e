"""The worker processes of `crawl --workers N`: their start, signals, output and exit."""

import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from threading import Lock
from typing import BinaryIO, Self
from uuid import uuid4

from crawler.engine.keys import HOST_LINE, TEAM
from crawler.errors import ExitStatus, TreadlightError

_BEST_FIRST = (ExitStatus.DONE, ExitStatus.WORK_LEFT, ExitStatus.BAD_INPUT, ExitStatus.ERROR)
_STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if name in dir(signal)]
_LAST_WORDS = "treadlight: "


def worst(statuses: Iterable[ExitStatus]) -> ExitStatus:
    return max(statuses, key=_BEST_FIRST.index, default=ExitStatus.WORK_LEFT)


class WorkerProcesses:
    """Runs this command again in each worker. As a context, it leaves none of them behind."""

    def __init__(self, command: str, count: int, *, watching: bool) -> None:
        self.count = count
        self.watching = watching
        self.is_stopping = False
        self._command = command
        self._team = uuid4().hex
        self._end_mark = f"{uuid4().hex}\n".encode()
        self._workers: list[subprocess.Popen[bytes]] = []
        self._threads = ThreadPoolExecutor(2 * count)
        self._errors_said: set[str] = set()
        self._saying = Lock()

    def __enter__(self) -> Self:
        for number in _STOPS:
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup, and in a watch
                signal.signal(number, self._pass_on)
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._threads.shutdown()

    def start(self, lines: Sequence[socket.socket] = ()) -> list[Future[int]]:
        """Gives their exit codes to come. Each worker takes one of the `lines` to its host."""
        exits = []
        for number, line in enumerate(lines or [None] * self.count, 1):
            if not self.is_stopping:
                exits.append(self._start_one(number, line))
            if line:
                line.close()
        # Only now, so that the workers start out ignoring it.
        if self.watching and hasattr(signal, "SIGHUP"):
            signal.signal(signal.SIGHUP, self._ask_to_reload)
        return exits

    def stop(self) -> None:
        """Unless they have been told already: a second signal means "stop at once"."""
        if not self.is_stopping:
            self._pass_on(signal.SIGTERM)

    def status_of(self, code: int) -> ExitStatus:
        if code == -signal.SIGTERM and self.is_stopping:
            return ExitStatus.DONE if self.watching else ExitStatus.WORK_LEFT
        return ExitStatus(code) if code in _BEST_FIRST else ExitStatus.ERROR

    def _start_one(self, number: int, line: socket.socket | None) -> Future[int]:
        own = {TEAM: self._team, "PYTHONPATH": os.pathsep.join(sys.path)}
        if line:
            own[HOST_LINE] = str(line.fileno())
        try:
            reading, writing = os.pipe()
            output, log = os.fdopen(reading, "rb"), os.fdopen(writing, "wb")
            worker = subprocess.Popen(
                [sys.executable, "-P", "-u", "-m", "scrapy.cmdline", self._command, *sys.argv[1:]],
                env=os.environ | own,
                stdin=subprocess.PIPE,
                stderr=log,
                pass_fds=[line.fileno()] if line else [],
                # Or Ctrl-C would reach it twice, and Scrapy takes the second as "stop at once".
                start_new_session=True,
            )
        except OSError as error:
            raise TreadlightError(f"cannot start a worker: {error}") from None
        self._workers.append(worker)
        if self.is_stopping:  # The signal came while it was being started.
            worker.terminate()
        self._threads.submit(self._mark_end, worker, log)
        return self._threads.submit(self._relay, number, worker, output)

    def _pass_on(self, _number: int, _frame: object = None) -> None:
        """Stop the workers, always by SIGTERM: it ends one still importing without a traceback."""
        self.is_stopping = True
        for worker in self._workers:
            worker.terminate()

    def _ask_to_reload(self, number: int, _frame: object) -> None:
        for worker in self._workers:
            worker.send_signal(number)

    def _mark_end(self, worker: subprocess.Popen[bytes], log: BinaryIO) -> None:
        """A process that the worker leaves behind may keep its output open for ever."""
        assert worker.stdin
        with log, worker.stdin:
            worker.wait()
            log.write(self._end_mark)

    def _relay(self, number: int, worker: subprocess.Popen[bytes], output: BinaryIO) -> int:
        with output:
            for line in output:
                if said := line.removesuffix(self._end_mark):
                    self._say(number, said.decode(errors="replace").rstrip("\n"))
                if said != line:
                    break
        code = worker.wait()
        if code < 0 and self.status_of(code) is ExitStatus.ERROR:
            self._say(number, f"Ended by signal {-code}")
        return code

    def _say(self, number: int, line: str) -> None:
        """An error that ends every worker, such as a bad argument, is the command's one line."""
        # With nobody reading, the worker's pipe must still be emptied.
        with self._saying, suppress(OSError):
            if not line.startswith(_LAST_WORDS):
                sys.stderr.write(f"[{number}] {line}\n")
            elif line not in self._errors_said:
                self._errors_said.add(line)
                sys.stderr.write(f"{line}\n")
