"""Builds a transfer's reply from what any client receives, and decides whether it is whole."""

import re

from crawler.extraction.decoding import is_text_type, media_type
from crawler.politeness.challenge import announced_by_header
from crawler.transport.decompression import CorruptBody, Decompressor
from crawler.transport.interface import (
    NOBODY,
    FailureKind,
    HttpRequest,
    Listener,
    Reply,
    Transfer,
    TransportFailure,
)

TOO_LARGE = "its body is larger than max_body_size"
_NO_CONTENT = (204, 205)
_PARTIAL_CONTENT = 206
_FROM_THE_START = re.compile(r"bytes 0-(\d{1,20})/(\d{1,20})")


def cut_body(request: HttpRequest) -> TransportFailure:
    reason = "the body was cut short or corrupt"
    return TransportFailure(request.if_unclear, reason, FailureKind.CUT_BODY)


def too_large(request: HttpRequest) -> str:
    return f"{TOO_LARGE} ({request.options.max_body_size} bytes)"


class Receiver:
    """Takes a head, the body's bytes as they were sent, and then the end or a failure.

    `head` and `body` return whether to go on. The size limit counts decompressed bytes.
    """

    def __init__(
        self, request: HttpRequest, transfer: Transfer, listener: Listener = NOBODY
    ) -> None:
        self.has_stopped = False
        self._request = request
        self._transfer = transfer
        self._listener = listener
        self._limit = request.options.max_body_size
        self._chunks: list[bytes] = []
        self._size = 0
        self._is_corrupt = False

    def head(self, status: int, headers: list[tuple[bytes, bytes]]) -> bool:
        request, transfer = self._request, self._transfer
        transfer.bytes += sum(len(name) + len(value) + 4 for name, value in headers)
        codings = [pair for pair in headers if pair[0].lower() == b"content-encoding"]
        reply = transfer.reply = Reply(status, [pair for pair in headers if pair not in codings])
        reply.was_compressed = bool(codings)
        self._decompressor = Decompressor([v.decode("latin-1") for _, v in codings], self._limit)
        stated = reply.headers.get("content-length", "")
        length = int(stated) if stated.isdecimal() and len(stated) < 20 else None
        has_body = request.method != "HEAD" and status not in _NO_CONTENT and status != 304
        self._has_whole_stream = has_body and length != 0 and status != _PARTIAL_CONTENT
        is_success = 200 <= status < 300 and request.method != "HEAD"
        self._must_be_whole = is_success and request.needs_whole_body
        if status == _PARTIAL_CONTENT and _is_unasked_part(request, reply):
            self._is_corrupt = True
            return self._stop()
        if not self._listener.wants_body(reply, length, transfer.latency):
            return self._stop()
        content_type = reply.headers.get("content-type")
        needs_text = self._must_be_whole and request.text_only
        if needs_text and not is_text_type(content_type, request.options.fields):
            return self._stop(f"it is not text ({media_type(content_type)})")
        if self._must_be_whole and (length or 0) > self._limit:
            return self._stop_at_limit()
        return True

    def body(self, data: bytes) -> bool:
        self._transfer.bytes += len(data)
        try:
            chunk = self._decompressor.decode(data)
        except CorruptBody:
            self._is_corrupt = True
            return self._stop()
        self._chunks.append(chunk)
        self._size += len(chunk)
        if self._size > self._limit or self._decompressor.is_past_limit:
            return self._stop_at_limit()
        return not chunk or self._listener.wants_more(chunk) or self._stop()

    def end(self, failure: TransportFailure | None = None) -> None:
        """A refusal, an error or a redirect stands without its body. A page does not."""
        transfer, reply = self._transfer, self._transfer.reply
        if reply and not failure and self._is_broken():
            failure = cut_body(self._request)
        is_taken = self._request.takes_cut_body and failure and failure.kind is FailureKind.CUT_BODY
        if failure and (reply is None or (_is_page(reply) and not is_taken)):
            transfer.reply, transfer.failure = None, failure
        elif reply:
            reply.body = b"" if transfer.skipped else b"".join(self._chunks)
            reply.is_cut = failure is not None

    def _is_broken(self) -> bool:
        if self.has_stopped:
            return self._is_corrupt
        return self._has_whole_stream and not self._decompressor.is_whole

    def _stop_at_limit(self) -> bool:
        return self._stop(too_large(self._request) if self._must_be_whole else None)

    def _stop(self, why_skipped: str | None = None) -> bool:
        self.has_stopped, self._transfer.skipped = True, why_skipped
        return False


def _is_unasked_part(request: HttpRequest, reply: Reply) -> bool:
    whole = _FROM_THE_START.fullmatch(reply.headers.get("content-range", ""))
    is_whole = whole is not None and int(whole[1]) + 1 == int(whole[2])
    return not is_whole and all(name.lower() != "range" for name, _ in request.headers)


def _is_page(reply: Reply) -> bool:
    return reply.status < 300 and not announced_by_header(reply.status, reply.headers)
