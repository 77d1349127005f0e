"""A hook for the conftest.py of folders whose tests are coroutines."""

import inspect

import pytest
from scrapy.utils.defer import deferred_f_from_coro_f


@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call(pyfuncitem):
    """Runs `async def` tests on the reactor's asyncio loop."""
    if inspect.iscoroutinefunction(pyfuncitem.obj):
        pyfuncitem.obj = deferred_f_from_coro_f(pyfuncitem.obj)
    return (yield)
