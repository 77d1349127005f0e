"""What `why` says of a page's scripts: what they lacked, or that they were not run."""

from collections.abc import Iterator
from contextlib import suppress

from sqlalchemy import Engine

from crawler.db.read.rendering import payoffs_of
from crawler.db.sql.statements import AnyRow
from crawler.diagnosis.cached_pages import CachedPage
from crawler.extraction.shells import TRY_RENDERING, Appearance
from crawler.monitoring.words import plural
from crawler.politeness.render_policy import pattern_of


def problem_lines(problem: AnyRow, when: str) -> Iterator[str]:
    """`problem` is a row of `render_problems`."""
    outcomes = (problem.failure and "failed", problem.misses and "did not get:")
    yield f"its visit of {when} {', and '.join(filter(None, outcomes))}"
    yield from (f"  {miss}" for miss in problem.misses)
    if problem.failure and problem.misses:
        yield "If the price does not need one of these, list it under `render_deny`."
        if "robots.txt" in problem.failure:
            yield "Only the shop can allow what its robots.txt forbids."


def why_unrendered(database: Engine, domain: str, cached: CachedPage) -> str | None:
    """For a stored page with no price."""
    with suppress(OSError):  # The line about the cache says so.
        if cached.options.render == "never":
            # An empty shell is not cached.
            may_help = cached.document is None or cached.appearance not in (None, Appearance.STATIC)
            return f"off; {TRY_RENDERING}" if may_help else None
        if cached.options.render == "auto" and cached.appearance and not cached.rendered:
            return _why_not_chosen(database, domain, cached.url, cached.appearance)
    return None


def _why_not_chosen(database: Engine, domain: str, url: str, appearance: Appearance) -> str | None:
    pattern = pattern_of(url)
    payoff = payoffs_of(database, domain).get((pattern, appearance))
    if payoff and payoff.in_vain:
        return (
            f"{plural(payoff.in_vain, 'render')} in a row of such pages at {pattern} gave nothing"
        )
    if appearance is Appearance.OTHER:
        return "it looks like no product or empty shell; `render: always` would render it"
    return None
