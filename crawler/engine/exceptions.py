"""Why a request was not fetched, or its response not delivered. Errbacks receive these."""

from functools import cache

from scrapy.exceptions import IgnoreRequest


class Disallowed(IgnoreRequest):
    """robots.txt forbids the URL."""


class Skipped(IgnoreRequest):
    """The URL or its body is past a stated limit."""


class GivenUp(IgnoreRequest):
    """The site kept refusing or failing. The next run asks again."""


class DomainUnavailable(IgnoreRequest):
    """A request that bypassed the scheduler met a halt, a wait over `max_wait`, or shutdown."""


class TryAgain(Exception):
    """The request cannot leave under this permit. It never reaches a spider or a hook."""


def also(ours: type[IgnoreRequest], error: Exception) -> Exception:
    """A copy of what Scrapy would raise, under its own name, that is one of ours as well."""
    if isinstance(error, ours):
        return error
    try:
        kind = _joined(type(error), ours)  # type: ignore[arg-type]
        both = kind.__new__(kind, *error.args)
    except TypeError:  # Not every class can be extended.
        return ours(str(error))
    both.args = error.args
    vars(both).update(vars(error))
    return both.with_traceback(error.__traceback__)


def scrapys_class(error: BaseException) -> type[BaseException]:
    """The class that it had before `also`."""
    return getattr(error, "scrapys_class", type(error))


@cache
def _joined(theirs: type[Exception], ours: type[IgnoreRequest]) -> type[Exception]:
    bases = (ours,) if issubclass(ours, theirs) else (theirs, ours)
    return type(theirs.__name__, bases, {"__module__": theirs.__module__, "scrapys_class": theirs})
