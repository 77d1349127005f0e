from collections.abc import Awaitable

from scrapy import Request
from scrapy.http import HtmlResponse, Response

from crawler.engine.flight import Flight
from crawler.engine.rendering.failed_visits import FailedVisits
from crawler.engine.rendering.visit import RenderedVisit
from crawler.engine.run import Run
from crawler.politeness.verdict import Verdict
from middlewares.base import RunComponent


class RenderMiddleware(RunComponent):
    """Puts the rendered page in the place of a document that has been judged content."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._failed = FailedVisits(run.gates, run.tallies)

    def process_response(
        self, request: Request, response: Response
    ) -> Response | Awaitable[Response | Request]:
        """Not a coroutine itself, so that a page that is not rendered costs none."""
        flight, run = Flight.of(request), self.run
        if not (flight.may_render and _is_fresh_content(flight, response)):
            return response
        visit = RenderedVisit(
            flight=flight,
            document=response,
            rendering=run.rendering,
            failed=self._failed,
            gates=run.gates,
            tallies=run.tallies,
            challenges=run.challenges,
            fail_crawl=run.fail,
        )
        return visit.result()


def _is_fresh_content(flight: Flight, response: Response) -> bool:
    """A cache hit has no verdict, and is the rendered page already. One recalled needs none."""
    if flight.recalled:
        return False
    verdict = flight.judgement and flight.judgement.verdict
    is_page = isinstance(response, HtmlResponse) and 200 <= response.status < 300
    return is_page and verdict in (Verdict.OK, Verdict.NOT_MODIFIED) and not flight.has_failed
