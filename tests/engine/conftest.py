import pytest

from tests.engine.path import RequestPath
from tests.support.coroutines import pytest_pyfunc_call  # noqa: F401


@pytest.fixture
def open_path(tmp_path, close_later):
    """`await open_path(**fetcher_options)`. With `rules=None`, no robots.txt is known yet."""

    async def opened(rules="", top_level=(), switches=(), **options):
        path = close_later(RequestPath(tmp_path, options, dict(top_level), dict(switches)))
        await path.frontier.open(path.gates.reopen)
        if rules is not None:
            path.know_rules(rules)
        return path

    return opened
