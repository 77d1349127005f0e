import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from crawler.client.errors import FetchError, HaltError, PausedError
from crawler.client.sender import Sender
from crawler.fetching import robots_steps
from crawler.fetching.conclude import Conclusion
from crawler.fetching.pacing import now
from crawler.monitoring.request_log import Logger
from crawler.politeness.retry import RETRIES, Fate
from crawler.politeness.ticket import Ticket
from crawler.politeness.verdict import Judgement, Verdict
from crawler.robots.known_rules import KnownRules
from crawler.robots.rules import Availability, Rules
from crawler.urls import origin_of, without_credentials

SERVER_ERRORS_TO_HALT = 3
PROXY_ERRORS_TO_GIVE_UP = 30


class Visits:
    """A Fetcher's retries and robots.txt. It gives up sooner than a crawl: a caller is waiting."""

    def __init__(self, sender: Sender, logger: Logger) -> None:
        self._sender = sender
        self._domains = sender.domains
        self._logger = logger
        self._robots = KnownRules(now())
        self._server_errors = Counter[str]()

    def ask(self, url: str, ticket: Ticket, headers: Mapping[str, str]) -> Conclusion:
        """Raises FetchError at a challenge, or when the retries run out."""
        domain = self._domains.of_url(url)
        to_prove = robots_steps.proxy_to_prove(
            self._known_rules(domain, url), self._sender.pool_of(domain)
        )
        ticket = replace(ticket, keep_proxy=to_prove or ticket.keep_proxy)
        return self._retrying(url, ticket, headers, self._domains.options(domain).max_retries)

    def rules_for(self, url: str) -> Rules:
        domain, origin = self._domains.of_url(url), origin_of(url)
        options = self._domains.options(domain)
        rules = self._known_rules(domain, url)
        if rules is None:
            may_waive = options.robots_unreachable == "allow"
            try:
                rules = self._fetch_rules(domain, origin, 0 if may_waive else options.max_retries)
            except FetchError as error:
                if not may_waive or isinstance(error, PausedError):
                    raise
                self._logger.warning("%s; going on, as robots_unreachable is allow", error)
                self._server_errors.pop(domain, None)
                rules = Rules("", now(), Availability.WAIVED)
            self._robots.write(domain, origin, rules)
        return rules

    def _known_rules(self, domain: str, url: str) -> Rules | None:
        cooldown = self._domains.options(domain).halt_cooldown
        rules = self._robots.current(domain, origin_of(url), now(), cooldown)
        return robots_steps.unless_overturned(rules, self._sender.pool_of(domain))

    def _fetch_rules(self, domain: str, origin: str, retries: int) -> Rules:
        step: robots_steps.RobotsRequest | Rules | None = robots_steps.first_step(origin, domain)
        while isinstance(step, robots_steps.RobotsRequest):
            conclusion = self._retrying(step.url, step.ticket, {}, retries)
            attempt = conclusion.attempt
            asked = replace(step, ticket=conclusion.decision.ticket)
            step = robots_steps.next_step(
                asked, attempt.transfer, conclusion.judgement, attempt.route
            )
        assert step
        return step

    def _retrying(
        self, url: str, ticket: Ticket, headers: Mapping[str, str], retries: int
    ) -> Conclusion:
        domain, shown = self._domains.of_url(url), without_credentials(url)
        agent = self._domains.options(domain).user_agent
        crawl_delay = self._robots.crawl_delay(domain, agent, now())
        while True:
            conclusion = self._sender.send(url, ticket, headers, crawl_delay)
            judgement, decision = conclusion.judgement, conclusion.decision
            if judgement.verdict is Verdict.CHALLENGE:
                raise FetchError(f"{shown} is a challenge ({judgement.reason})", judgement.status)
            self._count_toward_halt(domain, judgement)
            if decision.fate is Fate.DONE:
                return conclusion
            ticket = decision.ticket
            if (
                decision.fate not in RETRIES
                or ticket.server_errors + ticket.refusals > retries
                or ticket.proxy_errors >= PROXY_ERRORS_TO_GIVE_UP
            ):
                reason = decision.reason or judgement.reason
                raise FetchError(f"gave up on {shown}: {reason}", judgement.status)
            time.sleep(decision.wait)

    def _count_toward_halt(self, domain: str, judgement: Judgement) -> None:
        if judgement.verdict is Verdict.PROXY_ERROR or judgement.status is None:
            return
        errors = self._server_errors[domain] + 1 if judgement.status >= 500 else 0
        self._server_errors[domain] = errors
        if errors >= SERVER_ERRORS_TO_HALT:
            raise HaltError(f"{domain} answered {errors} server errors in a row", judgement.status)
