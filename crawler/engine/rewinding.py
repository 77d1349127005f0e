"""Has a redirect's hop asked for again from the URL that its chain began with."""

from crawler.engine.enqueue.memory import is_placeholder
from crawler.engine.enqueue.serialise import dump_request
from crawler.engine.flight import QueuedFlight
from crawler.engine.job import Job
from crawler.engine.keys import RETRY_TIMES, STEPS
from crawler.politeness.verdict import Verdict
from crawler.urls import host_and_parents, host_of

_PERMANENT = (301, 308)


def rewind(flight: QueuedFlight, job: Job) -> str | None:
    """Puts the first request in the lease's entry, and returns its URL; or None if it cannot."""
    meta = flight.request.meta
    # Another spider's chain may have begun as a POST.
    urls: list[str] | None = meta.get("redirect_urls") if job.anonymous else None
    if not urls or is_placeholder(flight.lease.entry.payload):
        return None
    if flight.domain not in host_and_parents(host_of(urls[0])):
        return None
    own = {k: v for k, v in meta.items() if not k.startswith(("redirect_", STEPS, RETRY_TIMES))}
    first = flight.request.replace(url=urls[0], meta=own, headers={})
    flight.lease.entry.payload = dump_request(first, None, job.spider)
    return urls[0]


def was_led_to_outage(flight: QueuedFlight, job: Job) -> bool:
    """Once that is over, its page tells nothing of the one that was asked for."""
    judgement, reasons = flight.judgement, flight.request.meta.get("redirect_reasons", ())
    if not judgement or judgement.verdict is not Verdict.SERVER_ERROR or judgement.gateway:
        return False
    is_announced = judgement.status is not None and (
        judgement.status < 400 or judgement.status == 503
    )
    is_temporary = any(reason not in _PERMANENT for reason in reasons)
    return is_announced and is_temporary and job.hooks.is_page(flight.request)
