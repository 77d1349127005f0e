"""What this process was asked to crawl, and what its spider tells the engine."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import count
from pathlib import Path
from typing import Any, ClassVar, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler

from crawler.config.domains import Domains
from crawler.config.watchlist import WatchlistRow
from crawler.db.control.workers import worker_name
from crawler.db.write.records import Record
from crawler.engine.crawl_name import crawl_name, is_yes
from crawler.engine.flight import Flight, QueuedFlight
from crawler.engine.keys import ANY_TYPE, CRAWL_NAME, FOR_CATALOGUE, ONE_OFF
from crawler.engine.scrapy_private.internals import spider_arguments
from crawler.frontier.interface import Notes
from crawler.monitoring.outcome import Outcome

InBackground = Callable[[Coroutine[Any, Any, None]], asyncio.Task[None]]
"""Runs a task until it ends or the crawl does. If it fails, so does the crawl."""
_JOBS_OF_THIS_PROCESS = count(1)


class Ruling(Enum):
    """What a domain's catalogue makes of a queued request."""

    GO = auto()
    SHELVED = auto()
    """Its lease has been parked, until a round has ended."""
    NEEDLESS = auto()


class SpiderHooks:
    """What the engine asks of a spider beyond Scrapy's contract.

    These are the answers for an ordinary spider. The `site` spider overrides them.
    """

    crawls_config: ClassVar[bool] = False
    """Its seeds come from the config, which may be corrected between the runs of one pass."""

    def is_one_url(self) -> bool:
        return False

    def urls_file(self) -> Path | None:
        """The list that an argument names, which no feed may overwrite."""
        return None

    def yields_only_items(self) -> bool:
        """Whether `parse` is a plain generator that queues its links by itself."""
        return False

    def needs_only_reading(self) -> bool:
        """Whether `parse` can do with a page's reading, and no body."""
        return False

    def accepts(self, request: Request) -> bool:
        """Asked of each queued request when its turn comes: the config may have changed."""
        return True

    def read_notes(self, domain: str, notes: Notes) -> None:
        """A permit has brought them."""

    def catalogue_ruling(self, flight: QueuedFlight) -> Ruling:
        """Asked of each wanted request of a domain with `catalogue`, once robots.txt is known."""
        return Ruling.GO

    def is_page(self, request: Request) -> bool:
        """Whether to read its reply as a page, so that the cache keeps the reading."""
        return False

    def redirected(self, parent: QueuedFlight, hop: Request) -> str | None:
        """Hears of a redirect before it is queued. Returns why not to follow it, if so."""
        return None

    def redirects_ending_at(self, request: Request, unfollowed: int | None = None) -> list[Record]:
        """What to store of the pages that led to this request, even if it is not fetched.

        `unfollowed` is the status of its own redirect, if that loops or leads nowhere.
        """
        return []

    def met_wall(self, flight: QueuedFlight, reason: str) -> None:
        """A request for which `is_page` holds has ended at a consent, age or country wall."""

    def ended(self, flight: QueuedFlight) -> None:
        """A request will not be tried again or redirected. Its records are yet to be committed."""

    async def closing(self, outcome: Outcome) -> list[str]:
        """All is committed, and alerts are yet to be checked. Returns lines for the summary."""
        return []

    def how_to_spend_less(self, domain: str) -> str:
        """Advice for a domain that `max_pages` has cut short."""
        return "Raise max_pages to get the rest"

    def forget(self) -> None:
        """Links that it has yielded may not have reached the frontier."""

    def dropped(self, flight: QueuedFlight) -> None:
        """A request has left the queue unsent, for a reason that an edit may take away."""

    def has_listings(self) -> bool:
        """Whether it visits the watchlist's URLs."""
        return False

    def listed_rows(self) -> Sequence[WatchlistRow] | None:
        """The watchlist as it was read at the start, if it has listings. Asked before it opens."""
        return None

    def has_left(self, domain: str) -> bool:
        """Whether the config, its lists and the added URLs all leave the domain out."""
        return False

    def is_fed(self, domain: str) -> bool:
        """Whether Redis's feed has given this worker a URL there."""
        return False

    def prepare_edit(self, edited: Domains) -> Callable[[], None]:
        """Blocks, and raises BadInput. What it returns is called once the edit is in force."""
        return lambda: None


@dataclass(frozen=True, slots=True)
class Job:
    """One process's part in a crawl: its spider, and the switches that it was started with."""

    spider: Spider
    crawl: str
    worker: str
    hooks: SpiderHooks = field(default_factory=SpiderHooks)
    watching: bool = False
    refreshing: bool = False
    is_fresh: bool = False
    """It drops an unfinished pass, which would otherwise be resumed."""
    anonymous: bool = False
    """The spider never logs in, so the cookies that sites hand out are no credentials."""
    reads_feed: bool = True
    reports_health: bool = True
    """One URL asked for by hand says nothing of how its domain's crawl is going."""
    identity: str | None = None
    """The same for two runs of one crawl, whatever it is named. A one-off command has none."""
    is_main: bool = False
    """It has no argument that narrows it, so it speaks for the whole config."""

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        spider = crawler.spider
        assert spider is not None
        hooks = spider if isinstance(spider, SpiderHooks) else SpiderHooks()
        given_name = crawler.settings.get(CRAWL_NAME)
        crawl = given_name or spider.name
        by_arguments = crawl_name(spider.name, spider_arguments(crawler))
        identity = given_name or by_arguments
        is_one_off = crawler.settings.getbool(ONE_OFF)
        return cls(
            spider=spider,
            crawl=crawl,
            worker=_worker_for(spider),
            identity=None if is_one_off else identity,
            is_main=by_arguments == spider.name and not is_one_off,
            hooks=hooks,
            watching=is_on(spider, "watch"),
            refreshing=is_on(spider, "refresh"),
            is_fresh=is_on(spider, "fresh"),
            anonymous=getattr(spider, "anonymous", False),
            # `crawl site -a url=` is a side job: the feed belongs to the main crawl.
            reads_feed=not (is_one_off or (hooks.crawls_config and crawl != spider.name)),
            reports_health=not (is_one_off or hooks.is_one_url()),
        )

    @property
    def is_users_spider(self) -> bool:
        """It is owed what Scrapy alone would give it, unlike the `site` spider."""
        return not self.hooks.crawls_config

    @property
    def notes_removals(self) -> bool:
        """What a side job leaves out today it may be given tomorrow. A watch has only its list."""
        return self.is_main or self.watching

    @property
    def watches_by_passes(self) -> bool:
        """A user's spider is run again as a whole. The `site` spider revisits page by page."""
        return self.watching and self.is_users_spider

    def is_new_visitor(self, flight: Flight) -> bool:
        """Whether the request goes without the cookies that earlier pages have set."""
        carries_them = flight.options.carries_cookies or "cookiejar" in flight.request.meta
        is_visit = isinstance(flight, QueuedFlight) or FOR_CATALOGUE in flight.request.meta
        return is_visit and self.hooks.crawls_config and self.anonymous and not carries_them

    def wants_text_only(self, request: Request) -> bool:
        return getattr(self.spider, "text_only", False) and not request.meta.get(ANY_TYPE)


def _worker_for(spider: Spider) -> str:
    """scrapyd names its jobs, and crawlers that share a process are numbered."""
    name, number = worker_name(getattr(spider, "_job", None)), next(_JOBS_OF_THIS_PROCESS)
    return name if number == 1 else f"{name}:{number}"


def is_on(spider: Spider, argument: str) -> bool:
    """Whether `-a argument=1` was given."""
    return is_yes(getattr(spider, argument, ""))
