"""What an errback gets for a request that was given up: Scrapy's failure, which is ours too."""

from inspect import getmro

from scrapy import Request
from scrapy.spidermiddlewares.httperror import HttpError
from twisted.python.failure import Failure
from twisted.python.reflect import qual

from crawler.engine.exceptions import GivenUp, Skipped, also, scrapys_class
from crawler.engine.keys import FLIGHT


def as_from_scrapy(failure: Failure, request: Request) -> None:
    """`failure.type` is then Scrapy's very class, and `failure.check` matches it and ours."""
    error, flight = failure.value, request.meta.get(FLIGHT)
    if isinstance(error, HttpError) and flight and flight.has_failed:
        error = failure.value = also(GivenUp, error)
    if error and (theirs := scrapys_class(error)) is not type(error):
        ours = [kind for kind in (GivenUp, Skipped) if isinstance(error, kind)]
        failure.type, failure.parents = theirs, list(map(qual, (*getmro(theirs), *ours)))
