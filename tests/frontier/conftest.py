import pytest
from redis import Redis

from crawler.frontier.interface import Membership
from crawler.frontier.local.frontier import LocalFrontier
from crawler.frontier.redis.frontier import RedisFrontier
from crawler.frontier.redis.server import Server
from tests.support.coroutines import pytest_pyfunc_call  # noqa: F401


@pytest.fixture(params=["local", "redis"])
def open_frontier(request, tmp_path):
    url = request.param == "redis" and request.getfixturevalue("redis").url

    async def opened(crawl="crawl", reopen=lambda domain, gate, crashed_at: gate, fresh=False):
        if request.param == "local":
            frontier = LocalFrontier(tmp_path, crawl)
        else:
            server = Server(Redis.from_url(url))
            frontier = RedisFrontier(server, Membership(crawl, "worker", "database"))
        await frontier.open(reopen, fresh=fresh)
        return frontier

    return opened
