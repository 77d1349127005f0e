"""What every transport does, whichever HTTP client is behind it."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest

from crawler.config.schema import DomainOptions
from crawler.transport.aiohttp_client import AiohttpTransport
from crawler.transport.httpx_client import send_with
from crawler.transport.interface import HttpRequest
from crawler.transport.requests_client import RequestsTransport
from tests.support.replies import HANG, HANG_UP, content, gzipped, redirect


async def by_aiohttp(request):
    transport = AiohttpTransport(time.time)
    try:
        return await transport.send(request)
    finally:
        await transport.close()


async def by_requests(request):
    with closing(RequestsTransport(time.time)) as transport:
        return transport.send(request)


async def by_httpx(request):
    async with httpx.AsyncClient(trust_env=False) as client:
        return await send_with(client, request)


@pytest.fixture(params=[by_aiohttp, by_requests, by_httpx])
def send(request, web):
    def sent(reply, timeout=30, **fields):
        site = web.site(fallback=reply)
        options = DomainOptions(timeout=timeout, max_body_size=100)
        asked = HttpRequest(site.url(), [("X-Asked", "1")], None, options, **fields)
        with ThreadPoolExecutor(1) as thread:  # Away from the reactor's loop.
            transfer = thread.submit(asyncio.run, request.param(asked)).result()
        assert [visit.headers["X-Asked"] for visit in site.visits] == ["1"]
        assert transfer.started_at <= transfer.left_at <= transfer.ended_at
        assert (transfer.reply is None) != (transfer.failure is None)
        return transfer

    return sent


def test_a_reply_comes_decompressed(send):
    reply = send(gzipped(content("tea", headers={"ETag": '"1"'}))).reply
    assert (reply.status, reply.headers["etag"], reply.body) == (200, '"1"', b"tea")


def test_a_redirect_is_not_followed(send):
    assert send(redirect("/elsewhere")).reply.headers["location"] == "/elsewhere"


@pytest.mark.parametrize("fault", [HANG_UP, HANG], ids=["hangs up", "hangs"])
def test_a_failure_is_returned_and_the_request_not_repeated(send, fault):
    assert send(fault, timeout=0.5).failure.reason


@pytest.mark.parametrize("packed", [gzipped, lambda reply: reply], ids=["gzip", "plain"])
def test_a_page_over_the_limit_is_skipped_and_not_cut(send, packed):
    transfer = send(packed(content("a" * 101)))
    assert "larger than max_body_size" in transfer.skipped and transfer.reply.body == b""


def test_the_beginning_will_do_for_an_error_page_or_when_asked_for(send):
    large = "a" * 10**6
    for transfer in send(content(large, status=503)), send(content(large), needs_whole_body=False):
        assert transfer.skipped is None and 100 < len(transfer.reply.body) < len(large)


def test_only_text_is_read_when_only_text_is_wanted(send):
    assert send(content("a", "image/png"), text_only=True).skipped == "it is not text (image/png)"
