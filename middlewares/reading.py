import logging
from dataclasses import replace
from functools import partial

from scrapy import Request
from scrapy.http import Response

from crawler.engine.flight import Flight, OwnFlight, SubrequestFlight
from crawler.engine.http.headers import raw_lines
from crawler.engine.run import Run
from crawler.extraction.decoding import is_text_type
from crawler.fetching.content import Content, read_reply
from crawler.fetching.page_loads import is_whole_html
from crawler.fetching.readers.processes import ReaderLost
from crawler.politeness.challenge import recognise_by_head
from crawler.politeness.verdict import REFUSALS, judge_response
from crawler.transport.interface import Reply
from middlewares.base import RunComponent

logger = logging.getLogger(__name__)

_READ_OF_A_REFUSAL = 256 * 2**10
"""Bytes. They can only tell what kind of refusal it is."""


class ReadingMiddleware(RunComponent):
    """Has a reader read each reply for the verdict. The permit is kept meanwhile."""

    async def process_response(self, request: Request, response: Response) -> Response:
        flight, run = Flight.of(request), self.run
        if (transfer := flight.transfer) is None or flight.judgement:
            return response
        reply, transfer.skew = reply_of(response), run.frontier.skew()
        challenge = recognise_by_head(reply.status, reply.headers, response.url)
        by_head = judge_response(
            reply.status, reply.headers, challenge, proxied=False, now=transfer.seen_at
        )
        if by_head.verdict in REFUSALS:  # The gate must close at once.
            beginning = replace(reply, body=reply.body[:_READ_OF_A_REFUSAL])
            flight.read = response, reply, reading_of(run, flight, beginning)()
            return response
        if by_head.retry_after and reply.status < 400:
            run.gates.hold(flight.domain, transfer.ended_at + by_head.retry_after)
        is_text = is_text_type(reply.headers.get("content-type"), flight.options.fields)
        size = len(reply.body) if is_text else 0
        read = run.readers.run if flight.may_repeat else run.readers.run_or_repeat
        try:
            content = await read(reading_of(run, flight, reply), flight.domain, size)
        except ReaderLost as lost:
            content = Content(unread=str(lost))
        except Exception:  # The attempt must still be judged, so the verdict reads it itself.
            logger.debug("A reading failed", exc_info=True)
            return response
        flight.read = response, reply, content
        return response


def reading_of(run: Run, flight: Flight, reply: Reply) -> partial[Content]:
    """The call that reads a flight's reply."""
    assert flight.transfer
    is_page = run.job.hooks.is_page(flight.request) and not isinstance(flight, OwnFlight)
    if isinstance(flight, SubrequestFlight):
        is_page = is_whole_html(reply.body)  # A notice may stand in for a script or data.
    if (cached := flight.cached) and flight.earlier_page:
        cached = replace(cached, reading=flight.earlier_page.packed)
    return partial(
        read_reply,
        reply.url or flight.request.url,
        reply,
        flight.options,
        cached if 200 <= reply.status < 300 else None,
        as_page=is_page and not flight.transfer.skipped,
        may_render=flight.may_render,
    )


def reply_of(response: Response) -> Reply:
    """Not the transport's own: the handler may be a third party's, or a middleware came between."""
    return Reply(response.status, raw_lines(response), response.body, url=response.url)
