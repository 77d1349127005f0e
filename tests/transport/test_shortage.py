"""A lack of descriptors is told from a failure of the site or the proxy."""

import errno
import os
import resource
import time
from contextlib import ExitStack, closing, contextmanager, suppress

import pytest

from crawler import outages
from crawler.client import robots as robots_client
from crawler.client.errors import FetchError
from crawler.config.schema import Config, DomainOptions
from crawler.transport import trust
from crawler.transport.curl_client import CurlTransport
from crawler.transport.descriptors import DescriptorBudget
from crawler.transport.interface import HttpRequest
from crawler.transport.requests_client import RequestsTransport
from crawler.transport.shortage import Shortage, shortage_behind, shortage_by_errno
from proxies.formats import parse_url
from tests.support.coroutines import run
from tests.support.loopback import free_port
from tests.support.replies import robots


@contextmanager
def no_descriptors():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    with ExitStack() as held:
        held.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, limits[1]))
        with suppress(OSError):
            while True:
                held.callback(os.close, os.open(os.devnull, os.O_RDONLY))
        yield


def request(proxy):
    address = f"127.0.0.1:{free_port()}"
    route = proxy and parse_url(f"{proxy}://{address}")
    return HttpRequest(f"http://{address}/", (), route, DomainOptions())


@pytest.mark.parametrize("proxy", [None, "http", "socks5"])
def test_libcurl_raises_a_shortage_and_then_reports_the_real_failure(proxy):
    async def twice(asked):
        transport = CurlTransport(time.time)
        with no_descriptors(), pytest.raises(Shortage, match="ulimit"):
            await transport.send(asked)
        transfer = await transport.send(asked)
        await transport.close()
        return transfer

    assert "refused" in run(twice(request(proxy))).failure.reason


@pytest.mark.parametrize("proxy", [None, "http"])
def test_requests_raises_a_shortage(proxy):
    asked = request(proxy)
    trust.tls_context(True, None)
    with closing(RequestsTransport(time.time)) as transport:
        assert transport.send(asked).failure
        with no_descriptors(), pytest.raises(Shortage):
            transport.send(asked)


def test_the_robots_client_waits_for_a_descriptor_and_never_allows_for_want_of_one(
    web, monkeypatch
):
    site = web.site({"/robots.txt": robots("Disallow: /")})
    monkeypatch.setattr(outages, "_RETRY_EVERY", 0.01)
    monkeypatch.setattr(robots_client, "SHORTAGE_PATIENCE", 0.05)

    async def twice():
        async with await robots_client.make_robots_client(Config()) as client:
            with no_descriptors(), pytest.raises(FetchError, match="ulimit"):
                await client.can_fetch(site.url())
            return await client.can_fetch(site.url())

    assert run(twice()) is False


def test_a_shortage_is_found_among_the_failures_of_several_addresses():
    error = OSError("All connection attempts failed")
    error.__cause__ = ExceptionGroup("", [ConnectionRefusedError(), OSError(errno.EMFILE, "")])
    assert shortage_behind(error)


def test_an_unavailable_address_is_no_shortage_while_ports_are_free():
    assert shortage_by_errno(errno.EADDRNOTAVAIL) is None
    assert shortage_by_errno(errno.ENFILE)


@pytest.mark.parametrize("wanted", [1, 64, 10_000])
def test_the_budget_fits_shrinks_at_a_shortage_and_grows_back(wanted):
    budget = DescriptorBudget(900)
    most, idle = budget.most_open(wanted, 0), budget.most_idle
    assert 1 <= most <= wanted and 2 * most + idle <= 900
    for second in range(12):
        budget.shrink(second)
    assert (budget.most_open(wanted, 12), budget.most_idle) == (1, 0)
    later = [budget.most_open(wanted, second) for second in range(13, 100)]
    assert (later[-1], budget.most_idle) == (most, idle)
