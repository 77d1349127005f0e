from scrapy import Request
from scrapy.http import Response

from crawler.engine.exceptions import Disallowed, GivenUp
from crawler.engine.flight import Flight, SubrequestFlight
from crawler.engine.keys import RULES_ONLY
from crawler.monitoring.request_log import LogLine
from crawler.monitoring.tally import Count
from crawler.robots.rules import Availability
from middlewares.base import RunComponent


class RobotsMiddleware(RunComponent):
    """Applies robots.txt. The rules are known by now: no page gets a permit before they are."""

    def process_request(self, request: Request) -> Response | None:
        flight = Flight.of(request)
        rules = flight.rules
        if rules is None:
            return None
        if rules.allows(request.url, flight.options.user_agent):
            is_answered = request.meta.get(RULES_ONLY) or _is_second_fetch(request)
            return Response(request.url, body=rules.text.encode()) if is_answered else None
        if rules.availability is Availability.UNREACHABLE:
            flight.give_up("its robots.txt is unreachable")
            raise GivenUp("robots.txt is unreachable")
        if not isinstance(flight, SubrequestFlight):
            self.run.tallies.count(flight.domain, Count.DISALLOWED)
        self.run.crawler.stats.inc_value("robotstxt/forbidden")
        self.run.log.write(
            LogLine(self.run.frontier.wall(), request.url, flight.domain, "disallowed")
        )
        raise Disallowed("Forbidden by robots.txt")


def _is_second_fetch(request: Request) -> bool:
    """As by a project's copy of Scrapy's robots middleware."""
    return "dont_obey_robotstxt" in request.meta and request.url.endswith("/robots.txt")
