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
        _start_before_stopping(crawler)
        parent_pipe = os.dup(0)
        _point_at_devnull(0)  # Or a spider's own subprocess could wait on it.
        threading.Thread(target=_stop_with_parent, args=(parent_pipe, crawler), daemon=True).start()


def _start_before_stopping(crawler: Crawler) -> None:
    """Scrapy closes nothing if a signal comes while its engine is starting, so that stop waits."""
    stop = crawler.stop_async

    async def stop_when_started() -> None:
        deadline = time.monotonic() + _TIME_TO_START
        while crawler.crawling and not crawler.engine.running and time.monotonic() < deadline:
            await asyncio.sleep(_POLL)
        await stop()

    crawler.stop_async = stop_when_started  # type: ignore[method-assign]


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
