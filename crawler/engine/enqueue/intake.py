"""Turns requests into frontier entries, each under a key that a redelivery would give it again."""

import logging
from collections import Counter

from scrapy import Request

from crawler.engine.commit import give_up
from crawler.engine.enqueue.fingerprints import fingerprint, key_of
from crawler.engine.enqueue.redis_feed import requests_from
from crawler.engine.enqueue.serialise import Unstorable, dump_request
from crawler.engine.flight import Flight
from crawler.engine.keys import FLIGHT, IS_START, STEPS
from crawler.engine.run import Run
from crawler.errors import TreadlightError
from crawler.frontier.interface import HIGHEST_PRIORITY, Lease, QueueEntry
from crawler.monitoring.tally import Count
from crawler.politeness.ticket import Ticket
from crawler.urls import why_endless, why_unfetchable, without_credentials

logger = logging.getLogger(__name__)

_MAX_HOPS = 30
_TEMPORARY = (302, 303, 307)


class Intake:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._unfiltered_seeds = Counter[int]()

    def accept(self, request: Request) -> bool:
        parent: Flight | None = request.meta.get(FLIGHT)
        if parent and parent.request is request and not parent.delivered:
            return True  # A retry: the flight's decision queues it, when the flight lands.
        if reason := why_unfetchable(request.url):
            return self._skip(request, parent, reason)
        domain = self._run.domains.of_url(request.url)
        if parent and parent.lease and not parent.delivered:
            return self._accept_hop(request, domain, parent)
        is_seed = parent is None and request.meta.get(IS_START, False)
        # A scoped spider's seeds are the config's, which may have been corrected since.
        if is_seed and not self._run.scope and not self._run.frontier.wants_seeds(domain):
            return False
        return self._add(request, domain, self._key(request, parent, is_seed), parent, None)

    def accept_fed(self, message: Lease) -> None:
        for number, request in enumerate(requests_from(message.entry.payload, self._run.spider)):
            key = key_of(message.entry.key, number) if request.dont_filter else fingerprint(request)
            payload = dump_request(request, None, self._run.spider)
            self._run.frontier.add(
                _entry(request, self._run.domains.of_url(request.url), key, payload)
            )

    def start_seeding_again(self) -> None:
        self._unfiltered_seeds.clear()

    def _accept_hop(self, request: Request, domain: str, parent: Flight) -> bool:
        """A redirect, or another downloader middleware's own retry."""
        assert parent.lease
        scope = self._run.scope
        if scope and (at := parent.answered_at):
            request.meta[STEPS] = {**parent.request.meta.get(STEPS, {}), parent.request.url: at}
        parent.ask_again = self._run.watching and _is_start_url_sent_away(request, parent)
        if scope and not scope.accepts(request):
            return self._skip(request, parent, "it is outside the crawl")
        if scope and (reason := why_endless(request.url)):
            return self._skip(request, parent, reason)
        if parent.ticket.hops >= _MAX_HOPS:
            return self._skip(request, parent, f"it is over {_MAX_HOPS} redirects away")
        key = key_of(parent.lease.entry.key, fingerprint(request))  # See Destinations.
        if parent.ask_again:
            # A fresh token in each round's target must not add a page to the schedule.
            key = key_of(parent.lease.entry.key, request.url.partition("?")[0])
        if parent.request.method != "GET":
            request.dont_filter = True  # The answer to a form is no duplicate of the same page.
        if not request.meta.get("dont_merge_cookies"):
            request.headers.pop("Cookie", None)  # The jar's: it must not follow to another proxy.
        return self._add(request, domain, key, parent, parent.next_hop())

    def _key(self, request: Request, parent: Flight | None, is_seed: bool) -> int:
        """An unfiltered request is known by where it came from, so only a replay repeats it."""
        key = fingerprint(request)
        if not request.dont_filter:
            return key
        source: object
        if parent and parent.lease:
            siblings = parent.unfiltered_children = parent.unfiltered_children or Counter()
            source = parent.lease.entry.key
        elif is_seed:
            siblings, source = self._unfiltered_seeds, "start"
        else:
            return key_of(self._run.worker, self._run.frontier.now(), id(request))
        siblings[key] += 1
        return key_of(source, key, siblings[key])

    def _add(
        self, request: Request, domain: str, key: int, parent: Flight | None, ticket: Ticket | None
    ) -> bool:
        try:
            payload = dump_request(request, ticket, self._run.spider)
        except (Unstorable, RecursionError, ValueError) as error:
            problem = f"cannot queue {without_credentials(request.url)}: {error}"
            if parent and parent.lease:
                give_up(parent, problem)
            else:
                self._run.fail(TreadlightError(problem))
            return False
        # A revisit's redirects have the keys that they had last time.
        again = bool(ticket and parent and parent.is_repeat)
        self._run.frontier.add(_entry(request, domain, key, payload), again=again)
        return True

    def _skip(self, request: Request, parent: Flight | None, reason: str) -> bool:
        url = without_credentials(request.url)[:200]
        if parent:
            if not parent.delivered:
                parent.records += self._run.redirects_ending_at(request)
            self._run.tallies.count(parent.domain, Count.SKIPPED)
            source = without_credentials(parent.request.url)
            self._run.repeats.warn(logger, "Not following %s to %s: %s", source, url, reason)
        else:
            logger.warning("Skipped %s: %s", url, reason)
        return False


def _is_start_url_sent_away(hop: Request, parent: Flight) -> bool:
    """Only for now, as when a sold-out product leads to its category."""
    reasons = hop.meta.get("redirect_reasons") or [None]
    is_start_url = IS_START in parent.request.meta and not parent.ticket.hops
    return is_start_url and reasons[-1] in _TEMPORARY


def _entry(request: Request, domain: str, key: int, payload: bytes) -> QueueEntry:
    priority = max(-HIGHEST_PRIORITY, min(request.priority, HIGHEST_PRIORITY))
    return QueueEntry(domain, key, payload, priority)
