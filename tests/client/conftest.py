import asyncio
import inspect
import logging
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from types import SimpleNamespace

import pytest

from crawler.client import Fetcher
from tests.support.project import QUICK


@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call(pyfuncitem):
    """Runs `async def` tests on a loop of their own, away from the reactor's."""
    if inspect.iscoroutinefunction(test := pyfuncitem.obj):

        def in_thread(**fixtures):
            with ThreadPoolExecutor(1) as thread:
                thread.submit(asyncio.run, asyncio.wait_for(test(**fixtures), 60)).result()

        pyfuncitem.obj = in_thread
    return (yield)


@pytest.fixture(autouse=True)
def in_project_folder(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    monkeypatch.delenv("TREADLIGHT_CONFIG", raising=False)


@pytest.fixture
def fetcher_for(close_later, caplog):
    caplog.set_level(logging.INFO, "script")

    def make(site, **config):
        config = QUICK | {"base_url": site.origin, "retry_backoff_base": 0} | config
        return close_later(Fetcher(config, logging.getLogger("script")))

    return make


@pytest.fixture
def sleeps(monkeypatch):
    """What the Fetcher would have slept. Its clock moves on by as much, and by little else."""
    # On a clock that stood still, a time that the cache rounds up would lie in the future.
    slept, ticks = [], count(time.monotonic(), 1e-5)
    clock = SimpleNamespace(monotonic=lambda: next(ticks) + sum(slept))
    monkeypatch.setattr("crawler.fetching.pacing.time", clock)
    monkeypatch.setattr(
        "crawler.client.attempts.time", SimpleNamespace(sleep=lambda s: s and slept.append(s))
    )
    return slept
