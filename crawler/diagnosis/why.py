"""What `why` says of a URL: its next visit, what holds it up, and its history."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement
from w3lib.url import safe_url_string

from crawler.command_base import BaseCommand
from crawler.config.url_list import read_url_list
from crawler.db import catalogues
from crawler.db.listings.coverage import IS_WATCHED_ROW
from crawler.db.listings.read import Listing, listings
from crawler.db.listings.sync import watchlist_of
from crawler.db.models import ListingRow
from crawler.db.read import pages
from crawler.db.read.rendering import latest_problem
from crawler.db.sql.columns import utc, utc_now
from crawler.db.sql.statements import AnyRow
from crawler.diagnosis.cached_pages import CachedPage
from crawler.diagnosis.why_rendering import problem_lines, why_unrendered
from crawler.errors import BadInput, ServiceUnavailable
from crawler.extraction.links import has_binary_extension
from crawler.frontier.open import stored_note, stored_skew
from crawler.monitoring.catalogues import catalogue_in_words
from crawler.monitoring.overview import NOT_REACHED, State, Survey
from crawler.monitoring.words import duration, from_now, gone_note, one_line, plural, product_label
from crawler.politeness.verdict import GONE_STATUSES, SUCCESSES
from crawler.product import FROM_CATALOGUE
from crawler.robots.rules import Availability, Rules, note_name
from crawler.urls import host_of, matches, origin_of, url_key, why_endless

_LONGEST_VALUE = 60
_MOST_PRODUCTS = 10


class UrlFacts:
    """Everything that is known about one URL. No request is sent for it."""

    def __init__(self, command: BaseCommand, url: str) -> None:
        config, database, domains = command.config, command.database, command.domains
        self.command = command
        self.now = utc_now()
        self.asked = url = safe_url_string(url).partition("#")[0]
        self.listings = [*listings(database, IS_WATCHED_ROW, _is_listing_of(url))]
        self.new_row: int | None = None
        """Its row in the watchlist, if no crawl has taken that up yet."""
        self.watchlist_problem: str | None = None
        if not self.listings:
            self._look_in_watchlist()
        ended_at = next((each.visited_key for each in self.listings if each.visited_key), None)
        self.page = pages.page_at(database, domains.of_url(url), url, ended_at)
        self.url: str = self.page.url if self.page else url
        self.domain = domains.of_url(self.url)
        self.options = domains.options(self.domain)
        self.is_configured = domains.configured_as(host_of(self.url)) is not None
        self.attempts = pages.latest_attempts(database, self.domain, {url, self.url})
        self.products = pages.products_of(database, self.page.url_key) if self.page else []
        self.is_from_catalogue = any(p.price_source == FROM_CATALOGUE for p in self.products)
        self.cached = CachedPage(command.storage_at(self.options.cache_dir), self.url, self.options)
        problem = latest_problem(database, {url, self.url})
        is_past = problem and self.page and problem.at < self.page.checked_at
        self.render_problem = None if is_past else problem
        survey = Survey(database, config, self.now)
        self.condition = survey.conditions.get(self.domain, NOT_REACHED)
        self.awaited_resumes = survey.awaited_resumes(self.domain)
        self.workers = survey.workers
        self.due_at: datetime | None = None
        """Not next_visit_at, which a claim moves on."""
        if self.page and self.page.visit_interval:
            self.due_at = self.page.checked_at + timedelta(seconds=self.page.visit_interval)
        self.interval = self.page.visit_interval if self.page else None
        if self.listings:
            self._take_listings_schedule(self.listings[0])
        self.is_due = self.due_at is not None and self.due_at < self.now

    def _look_in_watchlist(self) -> None:
        key = url_key(self.asked)
        try:
            rows = watchlist_of(self.command.config).rows
        except BadInput as error:
            self.watchlist_problem = str(error)
        else:
            self.new_row = next((row.line for row in rows if row.url_key == key), None)

    def _take_listings_schedule(self, listing: Listing) -> None:
        self.due_at = None
        if listing.visited_at and any(worker.is_watching for worker in self.workers):
            self.interval = self.command.domains.least_interval(listing.domain)
            self.due_at = listing.visited_at + timedelta(seconds=self.interval)

    def when(self, moment: datetime) -> str:
        return f"{moment:%Y-%m-%d %H:%M:%S} UTC ({from_now(moment, self.now)})"


def _is_listing_of(url: str) -> ColumnElement[bool]:
    return (ListingRow.url_key == url_key(url)) | (ListingRow.page_key == url_key(url))


def explain(command: BaseCommand, url: str) -> None:
    facts = UrlFacts(command, url)
    sections = {
        "Domain": [f"{facts.domain}, {facts.condition.state.shown}: {facts.condition.reason}"],
        "Next visit": [_next_visit(facts)],
        "Held by": [*_holds(facts)] or ["nothing"],
        "Page": [*_page(facts)] or ["not stored"],
        "Read": [*_products(facts)],
        "Catalogue": [*_catalogue(facts)],
        "Rendering": [*_rendering(facts)],
        "Listed": [*_listings(facts)],
        "Cache": [_cache(facts)],
        "Attempts": [*_attempts(facts)] or ["none"],
        "Changes": [*_changes(facts)] or ["none"],
    }
    print(one_line(facts.url))
    for heading, lines in sections.items():
        for number, line in enumerate(lines):
            print(f"  {'' if number else heading:<12}{one_line(line)}")


def _next_visit(facts: UrlFacts) -> str:
    if any(listing.claimed_at for listing in facts.listings):
        return "a worker has queued it"
    if facts.new_row or (facts.listings and facts.due_at is None):
        return "the next run of `crawl site`, since it is listed"
    if facts.page is None and not facts.listings:
        return "not scheduled"
    if facts.due_at is None:
        return "not scheduled: the next crawl that reaches it"
    claimed = "; a worker has queued it" if facts.page and facts.page.is_claimed else ""
    return f"due {facts.when(facts.due_at)}, every {duration(facts.interval or 0)}{claimed}"


def _holds(facts: UrlFacts) -> Iterator[str]:
    yield from _domain_holds(facts)
    yield from _robots_holds(facts)
    if facts.watchlist_problem:
        yield f"the watchlist cannot be read: {facts.watchlist_problem}"
    elif not (facts.listings or facts.new_row):
        yield from _scope_holds(facts)
    if facts.attempts and (last := facts.attempts[0]).verdict not in SUCCESSES:
        yield f"its last attempt: {last.verdict}, {last.error or last.status}"
    if (problem := facts.render_problem) and problem.failure:
        yield f"its last rendered visit: {problem.failure}"
    if not facts.page and not facts.attempts:
        yield "never seen: no request for it is on record"
    if (facts.condition.state is State.STOPPED or facts.is_due) and not facts.workers:
        yield "no live worker: run `treadlight crawl site`"


def _domain_holds(facts: UrlFacts) -> Iterator[str]:
    state, reason, _ = facts.condition
    if state is State.PAUSED:
        commands = " and ".join(f"`treadlight resume {name}`" for name in facts.awaited_resumes)
        yield f"the domain is {reason}: run {commands}"
    elif state in (State.HALTED, State.FAILING, State.WAITING):
        yield f"the domain is {state.shown}: {reason}"
    elif state is State.CRAWLING and (facts.page is None or facts.is_due):
        yield f"the domain's queue: {reason}"


def _robots_holds(facts: UrlFacts) -> Iterator[str]:
    command = facts.command
    assert command.settings is not None
    name = note_name(origin_of(facts.url))
    try:
        note = stored_note(command.config, command.settings, facts.domain, name)
        skew = stored_skew(command.config, command.settings)
    except ServiceUnavailable as error:
        yield str(error)
        return
    rules = Rules.from_note(note) if note else None
    if rules and not rules.allows(facts.url, facts.options.user_agent):
        is_away = rules.availability is Availability.UNREACHABLE
        what = "could not be fetched" if is_away else "disallows it"
        fetched_at = rules.fetched_at - skew
        yield f"robots.txt {what}, as of {facts.when(utc(fetched_at))}"


def _scope_holds(facts: UrlFacts) -> Iterator[str]:
    options, url = facts.options, facts.url
    if not facts.is_configured:
        unlisted = "it is not in the watchlist, and " if facts.command.config.watchlist else ""
        yield f"scope: {unlisted}its domain is not in the config, so `crawl site` leaves it out"
        return
    for pattern in options.deny:
        if matches([pattern], url):
            yield f"deny: it matches {pattern.pattern}"
    if _is_start_url(facts):
        return
    if options.follow and not matches(options.follow, url):
        yield "follow: it matches no pattern, and is no start URL"
    elif options.follow == () and options.sitemap == () and not options.catalogue:
        yield "follow: false, and it is no start URL"
    if options.max_depth is not None and (not facts.page or facts.page.depth > options.max_depth):
        yield f"max_depth: pages over {options.max_depth} links from a start URL are left out"
    if not facts.page:
        if options.max_pages:
            yield f"max_pages: a pass ends after {options.max_pages:,}"
        if reason := why_endless(url) or (has_binary_extension(url) and "it names a binary file"):
            yield f"links to it are skipped: {reason}"


def _is_start_url(facts: UrlFacts) -> bool:
    options = facts.options
    seeds = (*options.first_urls, *(read_url_list(options.urls_file) if options.urls_file else ()))
    entry_url = facts.page and facts.page.entry_url
    keys = {url_key(url) for url in (facts.asked, facts.url, entry_url) if url}
    is_listed = not keys.isdisjoint(map(url_key, seeds))
    return is_listed or pages.was_added(facts.command.database, facts.asked)


def _page(facts: UrlFacts) -> Iterator[str]:
    if page := facts.page:
        gone = "gone: " if page.status in GONE_STATUSES else ""
        yield f"{gone}HTTP {page.status}, checked {facts.when(page.checked_at)}"
        if page.entry_url:
            yield f"reached by a redirect from {page.entry_url}"
        if page.broken:
            yield f"its last visit could not be read: {page.broken}"


def _products(facts: UrlFacts) -> Iterator[str]:
    """The last good reading, with its time if the page has been checked since."""
    if not (page := facts.page):
        return
    if not (products := facts.products):
        yield f"no product; `treadlight extract {facts.url}` shows what was tried"
    elif products[0].checked_at != page.checked_at or page.broken:
        yield f"as of {facts.when(products[0].checked_at)}, and not at its last visit:"
    for product in products[:_MOST_PRODUCTS]:
        price = "no price" if product.price is None else _price(product)
        source = f" (from {product.price_source})" if product.price_source else ""
        stock = product.availability or "stock not stated"
        yield f"{product_label(product.name, product.sku) or 'no name'}: {price}{source}, {stock}"
        if product.fields:
            yield "  " + ", ".join(
                f"{k}: {str(v)[:_LONGEST_VALUE]}" for k, v in product.fields.items()
            )
    if len(products) > _MOST_PRODUCTS:
        yield f"and {plural(len(products) - _MOST_PRODUCTS, 'more variant')}"


def _catalogue(facts: UrlFacts) -> Iterator[str]:
    if not facts.options.catalogue:
        return
    known = catalogues.known(facts.command.database, facts.domain)
    if not known.at:
        yield "it has had no round yet"
    elif known.products or known.problem:
        yield f"{facts.when(utc(known.at))}: {catalogue_in_words(known)}"
    else:
        yield "it was not read, since the pages that are wanted cost no more"
    if facts.is_from_catalogue:
        yield "it stands for this page, which is not fetched"
    elif facts.url in known.suspects:
        yield "this page is fetched itself, since it has failed a check"


def _rendering(facts: UrlFacts) -> Iterator[str]:
    page, is_priced = facts.page, any(product.price for product in facts.products)
    if problem := facts.render_problem:
        yield from problem_lines(problem, facts.when(problem.at))
    elif page and page.status not in GONE_STATUSES and (page.broken or not is_priced):
        yield from filter(
            None, [why_unrendered(facts.command.database, facts.domain, facts.cached)]
        )


def _listings(facts: UrlFacts) -> Iterator[str]:
    if facts.new_row:
        yield f"row {facts.new_row} of the watchlist, which no crawl has read since it was added"
    for listing in facts.listings:
        where = f"row {listing.line} of the watchlist" if listing.line else "added by hand"
        if why := listing.no_price(facts.now):
            found = f"no price, as {why.problem}"
        else:
            found = f"{_price(listing)}, that of {product_label(listing.name, listing.sku)}"
        yield f"{listing.product}, {where}: {found}"


def _price(offer: Listing | AnyRow) -> str:
    return f"{offer.price:f} {offer.currency or ''}".rstrip()


def _cache(facts: UrlFacts) -> str:
    options = facts.options
    try:
        entry, document = facts.cached.as_crawled(), facts.cached.document
    except OSError as error:
        return f"cannot be read: {error.strerror}"
    if entry is None:
        return "its HTML only, not rendered" if document else "no entry"
    fresh_until = utc(entry.checked_time + options.cache_ttl)
    is_superseded = document is None or document.checked_time != entry.checked_time
    if options.recrawl or facts.listings or is_superseded or fresh_until <= facts.now:
        how = "rendered" if entry.is_rendered else "downloaded"
        return f"{how} {facts.when(utc(entry.fetch_time))}; the next visit asks the site"
    answers = "the rendered page answers" if entry.is_rendered else "answers for the site"
    return f"{answers} until {facts.when(fresh_until)}, unless -a refresh=1 or watch=1"


def _attempts(facts: UrlFacts) -> Iterator[str]:
    for attempt in facts.attempts:
        result = attempt.error or f"HTTP {attempt.status}"
        route = f"through {attempt.proxy}" if attempt.proxy else "direct"
        yield f"{facts.when(attempt.at)}  {attempt.verdict}, {result}, {attempt.ms} ms, {route}"


def _changes(facts: UrlFacts) -> Iterator[str]:
    for change in pages.latest_changes(facts.command.database, facts.url):
        old, new = ((value or "nothing")[:_LONGEST_VALUE] for value in (change.old, change.new))
        what = "text changed" if change.field == "text" else f"{change.field}: {old} -> {new}"
        what += gone_note(change.field, change.new)
        yield f"{facts.when(change.at)}  {what}  (evidence {change.id})"
