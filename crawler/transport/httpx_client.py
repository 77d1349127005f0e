"""The transport of `RobotsClient`, on an httpx client that has its own proxy and trust."""

import time

import httpx

from crawler.politeness.verdict import FailedAt
from crawler.transport.interface import HttpRequest, Transfer, TransportFailure
from crawler.transport.receiver import Receiver
from crawler.transport.shortage import shortage_behind


async def send_with(client: httpx.AsyncClient, request: HttpRequest) -> Transfer:
    """Raises Shortage if this machine could not open the connection."""
    transfer = Transfer(time.monotonic())
    receiver, failure = Receiver(request, transfer), None
    try:
        async with client.stream(
            request.method,
            request.url,
            headers=request.headers,
            timeout=request.options.timeout,
            follow_redirects=False,
        ) as response:
            await _read(response, receiver)
    except httpx.HTTPError as error:
        if transfer.reply is None and (shortage := shortage_behind(error)):
            raise shortage from None
        failure = TransportFailure(FailedAt.EITHER, type(error).__name__)
    receiver.end(failure)
    transfer.ended_at = time.monotonic()
    return transfer


async def _read(response: httpx.Response, receiver: Receiver) -> None:
    # The caller's own hook or transport has read the body, and so decoded it.
    if response.is_stream_consumed:
        response.headers.pop("content-encoding", None)
    if not receiver.head(response.status_code, response.headers.raw) or response.is_redirect:
        return
    async for data in (
        response.aiter_bytes() if response.is_stream_consumed else response.aiter_raw()
    ):
        if not receiver.body(data):
            return
