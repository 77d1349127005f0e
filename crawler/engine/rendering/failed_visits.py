from collections import Counter
from dataclasses import dataclass, field, replace
from typing import NoReturn

from crawler.engine.dispatch.gates import Gates
from crawler.engine.exceptions import GivenUp, TryAgain
from crawler.engine.flight import Flight
from crawler.fetching.page_loads import Miss, MissCause
from crawler.monitoring.tally import Count, Tallies
from crawler.politeness.pace import FAILED_URLS_TO_HALT, REFUSALS_TO_HALT
from crawler.politeness.reasons import Cause, Reason
from crawler.politeness.retry import RETRIES, Decision, Fate, RetryRules, decide
from crawler.politeness.verdict import REFUSALS, Judgement, Verdict


@dataclass
class FailedVisits:
    """Retries or gives up a visit whose document came, but whose rendering cannot be used.

    Each document is a success to the gate, so it is here that such failures add up to a halt.
    """

    gates: Gates
    tallies: Tallies
    _refused_in_a_row: Counter[str] = field(default_factory=Counter)
    _given_up_in_a_row: Counter[str] = field(default_factory=Counter)

    def note_success(self, domain: str) -> None:
        self._refused_in_a_row.pop(domain, None)
        self._given_up_in_a_row.pop(domain, None)

    def after_miss(self, flight: Flight, miss: Miss) -> NoReturn:
        # A script that has gone may be one that the document, asked for whole, no longer names.
        is_old_shell = miss.cause is MissCause.ABSENT and flight.validators
        if miss.cause in (MissCause.BARRED, MissCause.ABSENT) and not is_old_shell:
            self._end(flight, Decision(Fate.GIVE_UP, flight.ticket, reason=str(miss)))
        verdict = miss.refusal.verdict if miss.refusal else Verdict.SERVER_ERROR
        self.retry(flight, Judgement(verdict, str(miss)), is_sites_doing=miss.is_own)

    def put_back(self, flight: Flight) -> NoReturn:
        self._end(flight, Decision(Fate.RETRY_FIRST, flight.ticket))

    def retry(
        self, flight: Flight, judgement: Judgement, *, is_sites_doing: bool, least_retries: int = 0
    ) -> NoReturn:
        """By the rules for a document that got this verdict."""
        assert flight.decision
        options = flight.options  # Not its own: the document's verdict has taken its tries off.
        retries = flight.request.meta.get("max_retry_times", options.max_retries)
        decision = decide(
            judgement,
            flight.decision.ticket,
            RetryRules(max(retries, least_retries), options.retry_backoff_base, flight.may_repeat),
            domain_successes=flight.permit.gate.successes,
        )
        if is_sites_doing:
            self._count(flight.domain, judgement, decision)
        # A retry too has its reason, for `why`: a pause or a halt may put it off for long.
        self._end(flight, replace(decision, reason=decision.reason or judgement.reason))

    def _count(self, domain: str, judgement: Judgement, decision: Decision) -> None:
        if judgement.verdict in REFUSALS:
            counts, most, cause = self._refused_in_a_row, REFUSALS_TO_HALT, Cause.REFUSALS
        elif decision.fate not in RETRIES:
            counts, most, cause = self._given_up_in_a_row, FAILED_URLS_TO_HALT, Cause.FAILURES
        else:
            return
        counts[domain] += 1
        if counts[domain] >= most:
            self.gates.halt(domain, Reason(cause, (counts.pop(domain), judgement.reason)))

    def _end(self, flight: Flight, decision: Decision) -> NoReturn:
        self.tallies.count(flight.domain, Count.FETCHED, -1)
        if not flight.may_repeat:
            decision = Decision(Fate.ABANDON, decision.ticket, reason=decision.reason)
        flight.decision = decision
        if decision.fate in RETRIES:
            raise TryAgain
        raise GivenUp(decision.reason)
