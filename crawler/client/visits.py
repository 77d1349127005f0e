"""Asks until a site answers, and keeps to its robots.txt."""

import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from crawler.client.attempts import Attempt, Attempts
from crawler.client.errors import FetchError, HaltError, PausedError
from crawler.client.pacing import now
from crawler.extraction.links import redirect_target
from crawler.fetching.robots_steps import is_overturned, proxy_to_prove, unproven_proxy
from crawler.monitoring.request_log import Logger
from crawler.politeness.retry import RETRIES, Fate, RetryRules, decide
from crawler.politeness.ticket import Ticket
from crawler.politeness.verdict import Judgement, Verdict
from crawler.robots.known_rules import KnownRules
from crawler.robots.rules import MAX_ROBOTS_REDIRECTS, Availability, Rules
from crawler.urls import origin_of, without_credentials

SERVER_ERRORS_TO_HALT = 3
PROXY_ERRORS_TO_GIVE_UP = 30


class Visits:
    def __init__(self, attempts: Attempts, logger: Logger) -> None:
        self._attempts = attempts
        self._domains = attempts.domains
        self._logger = logger
        self._robots = KnownRules(now())
        self._server_errors = Counter[str]()

    def ask(self, url: str, ticket: Ticket, headers: Mapping[str, str]) -> Attempt:
        """Raises FetchError at a challenge, or when the retries run out."""
        domain, shown = self._domains.of_url(url), without_credentials(url)
        options = self._domains.options(domain)
        rules = RetryRules(options.max_retries, options.retry_backoff_base)
        crawl_delay = self._robots.crawl_delay(domain, options.user_agent, now())
        if not ticket.robots_of and (known := self._known_rules(domain, url)):
            to_prove = proxy_to_prove(known.unproven, self._attempts.pool_of(domain))
            ticket = replace(ticket, keep_proxy=to_prove or ticket.keep_proxy)
        while True:
            attempt = self._attempts.make(url, ticket, headers, crawl_delay)
            blame, judgement = attempt.blame, attempt.blame.judgement
            if judgement.verdict is Verdict.CHALLENGE:
                raise FetchError(f"{shown} is a challenge ({judgement.reason})", judgement.status)
            self._count_toward_halt(domain, judgement)
            decision = decide(
                judgement,
                blame.ticket,
                rules,
                domain_successes=0,
                wants_witness=blame.wants_witness,
            )
            if decision.fate is Fate.DONE:
                return attempt
            is_waived = decision.ticket.robots_failures and options.robots_unreachable == "allow"
            if decision.fate not in RETRIES or is_waived or _is_spent(decision.ticket, rules):
                reason = decision.reason or judgement.reason
                raise FetchError(f"gave up on {shown}: {reason}", judgement.status)
            time.sleep(decision.wait)
            ticket = decision.ticket

    def rules_for(self, url: str) -> Rules:
        domain, origin = self._domains.of_url(url), origin_of(url)
        options = self._domains.options(domain)
        rules = self._known_rules(domain, url)
        if rules is None:
            try:
                rules = self._fetch_rules(domain, origin)
            except FetchError as error:
                if options.robots_unreachable != "allow" or isinstance(error, PausedError):
                    raise
                self._logger.warning("%s; going on, as robots_unreachable is allow", error)
                self._server_errors.pop(domain, None)
                rules = Rules("", now(), Availability.WAIVED)
            self._robots.write(domain, origin, rules)
        return rules

    def _known_rules(self, domain: str, url: str) -> Rules | None:
        cooldown = self._domains.options(domain).halt_cooldown
        rules = self._robots.current(domain, origin_of(url), now(), cooldown)
        if rules and is_overturned(rules.unproven, self._attempts.pool_of(domain)):
            return None
        return rules

    def _fetch_rules(self, domain: str, origin: str) -> Rules:
        url, ticket = f"{origin}/robots.txt", Ticket(robots_of=origin, robots_domain=domain)
        for _ in range(1 + MAX_ROBOTS_REDIRECTS):
            attempt = self.ask(url, ticket, {})
            verdict = attempt.blame.judgement.verdict
            if verdict is Verdict.OK:
                return Rules.from_body(attempt.reply.body, attempt.ended_at)
            target = verdict is Verdict.REDIRECT and redirect_target(url, attempt.reply.headers)
            if not target:
                break
            url, ticket = target, replace(ticket, keep_proxy=attempt.proxy_id)
        blame, pool = attempt.blame, self._attempts.pool_of(domain)
        return Rules("", now(), unproven=unproven_proxy(blame.judgement, blame.ticket, pool))

    def _count_toward_halt(self, domain: str, judgement: Judgement) -> None:
        if judgement.verdict is Verdict.PROXY_ERROR or judgement.status is None:
            return
        errors = self._server_errors[domain] + 1 if judgement.status >= 500 else 0
        self._server_errors[domain] = errors
        if errors >= SERVER_ERRORS_TO_HALT:
            raise HaltError(f"{domain} answered {errors} server errors in a row", judgement.status)


def _is_spent(ticket: Ticket, rules: RetryRules) -> bool:
    """The crawl has other pages to fetch between tries; here a caller is waiting."""
    failures = ticket.server_errors + ticket.refusals + ticket.robots_failures
    return failures > rules.max_retries or ticket.proxy_errors >= PROXY_ERRORS_TO_GIVE_UP
