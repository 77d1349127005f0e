"""What has happened to the URL, newest first."""

from collections.abc import Iterator

from crawler.cache.entry import cache_key
from crawler.cache.storage import Storage
from crawler.db.read.url_history import latest_changes
from crawler.db.sql.columns import utc
from crawler.diagnosis.why.case import Case

_LONGEST_VALUE = 60


def history(case: Case, cache: Storage) -> dict[str, list[str]]:
    return {
        "Page": [*_page(case)] or ["not stored"],
        "Cache": [_cache(case, cache)],
        "Attempts": [*_attempts(case)] or ["none"],
        "Changes": [*_changes(case)] or ["none"],
    }


def _page(case: Case) -> Iterator[str]:
    if page := case.page:
        yield f"HTTP {page.status}, checked {case.when(page.checked_at)}"
        if page.entry_url:
            yield f"reached by a redirect from {page.entry_url}"
        if page.broken:
            yield f"its extraction is broken: {page.broken}"


def _cache(case: Case, cache: Storage) -> str:
    options = case.options
    try:
        entry = cache.get(cache_key(case.url))
    except OSError as error:
        return f"cannot be read: {error.strerror}"
    if entry is None:
        return "no entry"
    fresh_until = utc(entry.checked_time + options.cache_ttl)
    if options.recrawl or fresh_until <= case.now:
        return f"downloaded {case.when(utc(entry.fetch_time))}; the next visit asks the site"
    return f"answers for the site until {case.when(fresh_until)}, unless -a refresh=1 or watch=1"


def _attempts(case: Case) -> Iterator[str]:
    for attempt in case.attempts:
        result = attempt.error or f"HTTP {attempt.status}"
        route = f"through {attempt.proxy}" if attempt.proxy else "direct"
        yield f"{case.when(attempt.at)}  {attempt.verdict}, {result}, {attempt.ms} ms, {route}"


def _changes(case: Case) -> Iterator[str]:
    for change in latest_changes(case.command.database, case.url):
        old, new = ((value or "nothing")[:_LONGEST_VALUE] for value in (change.old, change.new))
        what = "text changed" if change.field == "text" else f"{change.field}: {old} -> {new}"
        yield f"{case.when(change.at)}  {what}"
