"""`crawl --workers N`: the same command in several processes, which share one crawl."""

import argparse
import asyncio
import os
import signal
import threading
import time
from pathlib import Path

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from crawler.commands._processes import WorkerProcesses, worst
from crawler.engine.keys import CRAWL_NAME, HOST_LINE, TEAM, WORKERS
from crawler.errors import BadInput, ExitStatus

_MOST = 64
_TIME_TO_START = 3.0
_POLL = 0.02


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
        if line := int(os.environ.pop(HOST_LINE, 0)):
            os.set_inheritable(line, False)
            crawler.settings.set(HOST_LINE, line, "command")
        stop = _CleanStop(crawler)
        parent_pipe = os.dup(0)
        _point_at_devnull(0)  # Or a spider's own subprocess could wait on it.
        threading.Thread(target=_stop_with_parent, args=(parent_pipe, stop), daemon=True).start()


class _CleanStop:
    """Puts off a worker's first stop while its engine is starting or closing.

    At such a time Scrapy would end the process at once, with pipelines and stores left open.
    """

    def __init__(self, crawler: Crawler) -> None:
        self.has_begun = False
        self._crawler = crawler
        self._stop = crawler.stop_async
        crawler.stop_async = self._stop_when_safe  # type: ignore[method-assign]

    async def _stop_when_safe(self) -> None:
        is_first, self.has_begun = not self.has_begun, True
        deadline = time.monotonic() + _TIME_TO_START
        while is_first and self._crawler.crawling and self._is_unsafe(deadline):
            await asyncio.sleep(_POLL)
        await self._stop()

    def _is_unsafe(self, start_by: float) -> bool:
        from crawler.engine.scrapy_private import internals

        engine = self._crawler.engine
        if engine.running:
            return engine.spider is not None and internals.is_closing(engine)
        return time.monotonic() < start_by


def _stop_with_parent(parent_pipe: int, stop: _CleanStop) -> None:
    os.read(parent_pipe, 1)
    _point_at_devnull(2)  # Its reader is gone too, and a failed print would cut the shutdown short.
    if not stop.has_begun:  # A second signal means "stop at once".
        os.kill(os.getpid(), signal.SIGTERM)


def _point_at_devnull(descriptor: int) -> None:
    with Path(os.devnull).open("r+b") as nothing:
        os.dup2(nothing.fileno(), descriptor)


def run_workers(command: str, count: int, settings: BaseSettings, *, watching: bool) -> ExitStatus:
    from crawler.config.load import load_for_scrapy

    config = load_for_scrapy(settings)
    if settings.getdict("FEEDS"):
        raise BadInput("several workers cannot share a feed; use `treadlight export` afterwards")
    if os.name != "posix" and not config.uses_redis:
        raise BadInput("on Windows, --workers needs redis_url in treadlight.yaml")
    with WorkerProcesses(command, count, watching=watching) as processes:
        if config.uses_redis:
            return worst([processes.status_of(each.result()) for each in processes.start()])
        from crawler.commands._hosting import host_crawl

        return host_crawl(processes, config, settings[CRAWL_NAME])
