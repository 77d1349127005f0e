import json
import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from scrapy import Request, Spider

from crawler.config.domains import Domains
from crawler.engine.enqueue.duplicates import Duplicates
from crawler.engine.enqueue.fingerprints import key_of
from crawler.engine.enqueue.queueing import Queueing
from crawler.engine.flight import Flight, Phase, QueuedFlight
from crawler.engine.job import Job
from crawler.engine.keys import FED, FLIGHT, IS_START
from crawler.frontier.interface import Frontier, Lease
from crawler.monitoring.tally import Count, Tallies
from crawler.urls import is_web, why_unfetchable, without_credentials

logger = logging.getLogger(__name__)
_MAX_HOPS = 30
_FORM = {"Content-Type": "application/x-www-form-urlencoded"}


@dataclass
class Intake:
    """Accepts requests for the queue, each under a key that a redelivery would repeat."""

    job: Job
    frontier: Frontier
    domains: Domains
    tallies: Tallies
    duplicates: Duplicates
    queueing: Queueing
    is_closed: bool = False
    """The spider has ended its pass, and what its last callbacks yield is not wanted."""
    on_resume: Callable[[str], None] | None = None
    """Called for the first domain whose start requests were sent by an earlier run."""
    _unfiltered_seeds: Counter[int] = field(default_factory=Counter)

    def accept(self, request: Request) -> bool:
        parent: Flight | None = request.meta.get(FLIGHT)
        is_hop = parent is not None and parent.phase is not Phase.DELIVERED
        if parent and is_hop and parent.request is request:
            self.queueing.stats.inc_value("scheduler/enqueued")
            return True  # A retry: the committer queues it, as the flight's decision says.
        if self.is_closed or (isinstance(parent, QueuedFlight) and parent.is_outdated):
            return False
        if reason := self._why_unfetchable(request.url, is_hop):
            return self._skip(request, parent, reason)
        if (
            parent
            and self.job.is_users_spider
            and parent.domain != self.domains.of_url(request.url)
        ):
            self.frontier.tie_passes()
        if is_hop and isinstance(parent, QueuedFlight):
            return self._accept_hop(request, parent)
        is_seed = parent is None and request.meta.get(IS_START, False)
        if is_seed and self.job.is_users_spider and not self._wants_seed(request):
            return False
        if self.duplicates.filters(request):
            return False
        page = parent if isinstance(parent, QueuedFlight) and parent.is_open else None
        self.queueing.add(request, self._key(request, parent, is_seed), page)
        return True

    def accept_fed(self, message: Lease) -> None:
        for number, request in enumerate(requests_from(message.entry.payload, self.job.spider)):
            if not self.duplicates.filters(request):
                is_unfiltered = request.dont_filter or self.duplicates.has_own_filter
                key = key_of(message.entry.key, number) if is_unfiltered else None
                self.queueing.add_now(request, key or self.duplicates.key(request))

    def start_seeding_again(self) -> None:
        self._unfiltered_seeds.clear()
        self.on_resume = None

    def _wants_seed(self, request: Request) -> bool:
        """A pass takes its start requests once."""
        domain = self.domains.of_url(request.url)
        self.frontier.note_seed(domain)
        if not (is_wanted := self.frontier.wants_seeds(domain)) and self.on_resume:
            self.on_resume(domain)
            self.on_resume = None
        return is_wanted

    def _why_unfetchable(self, url: str, is_hop: bool) -> str | None:
        """A user's spider has Scrapy's own limit on length, and its errback hears of a scheme."""
        if not self.job.is_users_spider:
            return why_unfetchable(url)
        return why_unfetchable(url, any_length=True) if is_hop or is_web(url) else None

    def _accept_hop(self, request: Request, parent: QueuedFlight) -> bool:
        """A redirect, or another downloader middleware's own retry."""
        if reason := self.job.hooks.redirected(parent, request):
            return self._skip(request, parent, reason)
        if parent.ticket.hops >= _MAX_HOPS:
            if self.job.is_users_spider:
                parent.give_up(f"it has had {_MAX_HOPS} redirects and retries by middlewares")
            return self._skip(request, parent, f"it is over {_MAX_HOPS} redirects away")
        # A fresh token in each round's target must not add a page to the schedule.
        target = request.url.partition("?")[0] if parent.ask_again else self.duplicates.key(request)
        key = key_of(parent.lease.entry.key, target)  # See ReachedPages.
        if parent.request.method != "GET":
            request.dont_filter = True  # The answer to a form is no duplicate of the same page.
        if self.duplicates.filters(request):
            return False
        # A revisit's redirects have the keys that they had last time.
        self.queueing.add_now(request, key, parent.next_hop(), again=parent.is_repeat)
        parent.was_redirected = True
        return True

    def _key(self, request: Request, parent: Flight | None, is_seed: bool) -> int:
        """An unfiltered request is known by where it came from, so only a replay repeats it."""
        key = self.duplicates.key(request)
        if not (request.dont_filter or self.duplicates.has_own_filter):
            return key
        source: object
        if isinstance(parent, QueuedFlight):
            siblings = parent.unfiltered_children = parent.unfiltered_children or Counter()
            source = parent.lease.entry.key
        elif is_seed:
            siblings, source = self._unfiltered_seeds, "start"
        else:
            return key_of(self.job.worker, self.frontier.now(), id(request))
        siblings[key] += 1
        return key_of(source, key, siblings[key])

    def _skip(self, request: Request, parent: Flight | None, reason: str) -> bool:
        url = without_credentials(request.url)[:200]
        if parent:
            if parent.phase is not Phase.DELIVERED:
                parent.records += self.job.hooks.redirects_ending_at(request)
                if isinstance(parent, QueuedFlight):
                    parent.why_unread = f"its redirect to {url} is not followed: {reason}"
            self.tallies.count(parent.domain, Count.SKIPPED)
            source = without_credentials(parent.request.url)
            self.tallies.warn(logger, "Not following %s to %s: %s", source, url, reason)
        else:
            logger.warning("Skipped %s: %s", url, reason)
        return False


def requests_from(message: bytes, spider: Spider) -> list[Request]:
    """Reads scrapy-redis's feed: a URL, or JSON of `url`, `method`, `meta` and form data."""
    if own_reader := getattr(spider, "make_request_from_data", None):
        made = own_reader(message)
        return [made] if isinstance(made, Request) else list(made or ())
    text = message.decode().strip()
    fields: dict[str, Any] = json.loads(text) if text.startswith("{") else {"url": text}
    url, method = str(fields.pop("url", "")), str(fields.pop("method", "GET")).upper()
    if reason := why_unfetchable(url):
        raise ValueError(f"its URL cannot be fetched: {reason}")
    meta, form = {**fields.pop("meta", {}), FED: url}, urlencode(fields, doseq=True)
    if method != "GET":
        return [Request(url, None, method, _FORM, form, meta=meta, dont_filter=True)]
    return [
        Request(f"{url.partition('?')[0]}?{form}" if form else url, meta=meta, dont_filter=True)
    ]
