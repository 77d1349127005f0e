"""When the URL is due, and what stands between it and a visit."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from crawler.config.url_list import read_url_list
from crawler.db.read.url_history import was_added
from crawler.db.sql.columns import utc
from crawler.diagnosis.why.case import Case
from crawler.errors import ServiceUnavailable
from crawler.extraction.links import has_binary_extension
from crawler.frontier.open import stored_note
from crawler.monitoring.states import State
from crawler.monitoring.words import duration
from crawler.politeness.verdict import SUCCESSES
from crawler.robots.known_rules import note_name
from crawler.robots.rules import Availability, Rules
from crawler.spiders.site.scope import matches
from crawler.urls import origin_of, url_key, why_endless


def next_visit(case: Case) -> str:
    if case.page is None:
        return "not scheduled"
    if (due_at := _due_at(case)) is None:
        return "not scheduled: the next crawl that reaches it"
    claimed = "; a worker has queued it" if case.page.is_claimed else ""
    return f"due {case.when(due_at)}, every {duration(case.page.visit_interval)}{claimed}"


def holds(case: Case) -> Iterator[str]:
    yield from _domain(case)
    yield from _robots(case)
    yield from _scope(case)
    if case.attempts and (last := case.attempts[0]).verdict not in SUCCESSES:
        yield f"its last attempt: {last.verdict}, {last.error or last.status}"
    if not case.page and not case.attempts:
        yield "never seen: no request for it is on record"
    due_at = _due_at(case)
    if (
        case.condition.state is State.STOPPED or (due_at and due_at < case.now)
    ) and not case.workers:
        yield "no live worker: run `treadlight crawl site`"


def _due_at(case: Case) -> datetime | None:
    """Not next_visit_at, which a claim moves on."""
    if case.page is None or not case.page.visit_interval:
        return None
    checked_at: datetime = case.page.checked_at
    return checked_at + timedelta(seconds=case.page.visit_interval)


def _domain(case: Case) -> Iterator[str]:
    state, reason, _ = case.condition
    due_at = _due_at(case)
    if state is State.PAUSED:
        yield f"the domain is {reason}: run `treadlight resume {case.domain}`"
    elif state in (State.HALTED, State.FAILING, State.WAITING):
        yield f"the domain is {state}: {reason}"
    elif state is State.CRAWLING and (case.page is None or (due_at and due_at < case.now)):
        yield f"the domain's queue: {reason}"


def _robots(case: Case) -> Iterator[str]:
    command = case.command
    assert command.settings is not None
    name = note_name(origin_of(case.url))
    try:
        note = stored_note(command.config, command.settings, case.domain, name)
    except ServiceUnavailable as error:
        yield str(error)
        return
    rules = Rules.from_note(note) if note else None
    if rules and not rules.allows(case.url, case.options.user_agent):
        is_away = rules.availability is Availability.UNREACHABLE
        what = "could not be fetched" if is_away else "disallows it"
        yield f"robots.txt {what}, as of {case.when(utc(rules.fetched_at))}"


def _scope(case: Case) -> Iterator[str]:
    options, url = case.options, case.url
    if not case.is_configured:
        yield "scope: its domain is not in the config, so `crawl site` leaves it out"
        return
    for pattern in options.deny:
        if matches([pattern], url):
            yield f"deny: it matches {pattern.pattern}"
    if _is_start_url(case):
        return
    if options.follow and not matches(options.follow, url):
        yield "follow: it matches no pattern, and is no start URL"
    elif options.follow == () and options.sitemap == ():
        yield "follow: false, and it is no start URL"
    if options.max_depth is not None and (not case.page or case.page.depth > options.max_depth):
        yield f"max_depth: pages over {options.max_depth} links from a start URL are left out"
    if not case.page:
        if options.max_pages:
            yield f"max_pages: a pass ends after {options.max_pages:,}"
        if reason := why_endless(url) or (has_binary_extension(url) and "it names a binary file"):
            yield f"links to it are skipped: {reason}"


def _is_start_url(case: Case) -> bool:
    options = case.options
    seeds = (*options.first_urls, *(read_url_list(options.urls_file) if options.urls_file else ()))
    entry_url = case.page and case.page.entry_url
    keys = {url_key(url) for url in (case.asked, case.url, entry_url) if url}
    return not keys.isdisjoint(map(url_key, seeds)) or was_added(case.command.database, case.asked)
