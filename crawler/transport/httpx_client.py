"""The transport of `RobotsClient`, on an httpx client that has its own proxy and trust."""

import time

import httpx

from crawler.politeness.verdict import FailedAt
from crawler.transport.interface import BodyBuffer, HttpRequest, Reply, Transfer, TransportFailure


async def send_with(client: httpx.AsyncClient, request: HttpRequest) -> Transfer:
    transfer = Transfer(time.monotonic())
    try:
        async with client.stream(
            request.method,
            request.url,
            headers=request.headers,
            timeout=request.options.timeout,
            follow_redirects=False,
        ) as response:
            reply = Reply(response.status_code, response.headers.raw)
            buffer = BodyBuffer(request, reply, None)
            if not response.has_redirect_location:
                async for chunk in response.aiter_bytes():
                    buffer.add(chunk)
                    if not buffer.has_room:
                        break
        reply.body, transfer.skipped, transfer.reply = buffer.body, buffer.skipped, reply
    except httpx.HTTPError as error:
        transfer.failure = TransportFailure(FailedAt.EITHER, type(error).__name__)
    transfer.ended_at = time.monotonic()
    return transfer
