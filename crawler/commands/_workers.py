"""`crawl --workers N`: the same command in several processes, which share the crawl in Redis."""

import argparse
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from crawler.engine.keys import TEAM, WORKERS
from crawler.errors import BadInput, ExitStatus

_MOST = 64
_BEST_FIRST = (ExitStatus.DONE, ExitStatus.WORK_LEFT, ExitStatus.BAD_INPUT, ExitStatus.ERROR)
_STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if name in dir(signal)]


def workers_wanted(opts: argparse.Namespace) -> int:
    written = opts.workers
    if written is None or TEAM in os.environ:
        return 1
    if not (written.isdecimal() and len(written) < 9 and 1 <= int(written) <= _MOST):
        raise BadInput(f"--workers {written}: write a number from 1 to {_MOST}")
    return int(written)


def join_any_team(crawler: Crawler, opts: argparse.Namespace) -> None:
    """In a worker, note its team, and arrange to stop when the first process ends.

    A worker's input is a pipe from that process, which closes however it dies.
    """
    if team := os.environ.pop(TEAM, None):
        crawler.settings.set(TEAM, team, "command")
        crawler.settings.set(WORKERS, int(opts.workers), "command")
        parent_pipe = os.dup(0)
        _point_at_devnull(0)  # Or a spider's own subprocess could wait on it.
        threading.Thread(target=_stop_with_parent, args=(parent_pipe, crawler), daemon=True).start()


def _stop_with_parent(parent_pipe: int, crawler: Crawler) -> None:
    os.read(parent_pipe, 1)
    _point_at_devnull(2)  # Its reader is gone too, and a failed print would cut the shutdown short.
    is_stopping = crawler.spider is not None and not crawler.crawling
    if not is_stopping:  # A second signal means "stop at once".
        os.kill(os.getpid(), signal.SIGTERM)


def _point_at_devnull(descriptor: int) -> None:
    with Path(os.devnull).open("r+b") as nothing:
        os.dup2(nothing.fileno(), descriptor)


def run_workers(command: str, count: int, settings: BaseSettings, *, watching: bool) -> ExitStatus:
    _check(settings)
    team = _Team(command)
    for number in _STOPS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup, and in a watch
            signal.signal(number, team.pass_on)
    with ThreadPoolExecutor(count) as relays:
        try:
            for number in range(1, count + 1):
                if not team.is_stopping:
                    relays.submit(_relay, number, team.start_one())
        except OSError as error:
            team.pass_on(signal.SIGTERM)
            print(f"treadlight: cannot start a worker: {error}", file=sys.stderr)
            return ExitStatus.ERROR
        # Only now, so that the workers start out ignoring it.
        if watching and hasattr(signal, "SIGHUP"):
            signal.signal(signal.SIGHUP, team.ask_to_reload)
        return max(team.wait(), key=_BEST_FIRST.index, default=ExitStatus.WORK_LEFT)


def _check(settings: BaseSettings) -> None:
    from crawler.config.load import load_for_scrapy

    if not load_for_scrapy(settings).uses_redis:
        raise BadInput(
            "several workers share their crawl through Redis: "
            "set redis_url in treadlight.yaml, or leave out --workers"
        )
    if settings.getdict("FEEDS"):
        raise BadInput("several workers cannot share a feed; use `treadlight export` afterwards")


class _Team:
    def __init__(self, command: str) -> None:
        self._command = command
        self._name = uuid4().hex
        self.is_stopping = False
        self._workers: list[subprocess.Popen[bytes]] = []

    def start_one(self) -> subprocess.Popen[bytes]:
        worker = subprocess.Popen(
            [sys.executable, "-P", "-u", "-m", "scrapy.cmdline", self._command, *sys.argv[1:]],
            env=os.environ | {TEAM: self._name, "PYTHONPATH": os.pathsep.join(sys.path)},
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
            # Or Ctrl-C would reach it twice, and Scrapy takes the second as "stop at once".
            start_new_session=True,
        )
        self._workers.append(worker)
        if self.is_stopping:  # The signal came while it was being started.
            worker.terminate()
        return worker

    def pass_on(self, _number: int, _frame: object = None) -> None:
        """Stop the workers, always by SIGTERM: it ends one still importing without a traceback."""
        self.is_stopping = True
        for worker in self._workers:
            worker.terminate()

    def ask_to_reload(self, number: int, _frame: object) -> None:
        for worker in self._workers:
            worker.send_signal(number)

    def wait(self) -> list[ExitStatus]:
        return [self._status(worker.wait()) for worker in self._workers]

    def _status(self, code: int) -> ExitStatus:
        if code == -signal.SIGTERM and self.is_stopping:
            return ExitStatus.WORK_LEFT
        return ExitStatus(code) if code in _BEST_FIRST else ExitStatus.ERROR


def _relay(number: int, worker: subprocess.Popen[bytes]) -> None:
    assert worker.stderr and worker.stdin
    with worker.stderr as lines, worker.stdin:
        for line in lines:
            _say(number, line.decode(errors="replace").rstrip("\n"))
        code = worker.wait()
    if code < 0:
        _say(number, f"Ended by signal {-code}")


def _say(number: int, line: str) -> None:
    with suppress(OSError):  # With nobody reading, the worker's pipe must still be emptied.
        sys.stderr.write(f"[{number}] {line}\n")
