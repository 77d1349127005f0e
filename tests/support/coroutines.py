"""Runs coroutines: whole tests, by a hook for their folder's conftest.py, or one at a time."""

import asyncio
import inspect
from concurrent.futures import ThreadPoolExecutor

import pytest
from scrapy.utils.defer import deferred_f_from_coro_f


@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call(pyfuncitem):
    """Runs `async def` tests on the reactor's asyncio loop."""
    if inspect.iscoroutinefunction(pyfuncitem.obj):
        pyfuncitem.obj = deferred_f_from_coro_f(pyfuncitem.obj)
    return (yield)


def run(coroutine):
    """On a loop of its own, away from the reactor's."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()
