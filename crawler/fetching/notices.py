"""The verdict on a reply that is a notice in place of the page."""

from crawler.config.domains import registrable_domain
from crawler.extraction.links import redirect_target
from crawler.extraction.notices.recognise import NoticeKind, notice_at
from crawler.extraction.reading import Reading
from crawler.politeness.verdict import NoContent, Verdict
from crawler.transport.interface import Reply
from crawler.urls import host_of, without_credentials

EMPTY = NoContent(Verdict.SERVER_ERROR, "an empty page, where there was content")
_MEANINGS = {
    NoticeKind.NOT_FOUND: NoContent(Verdict.GONE, 'a "not found" page'),
    NoticeKind.MAINTENANCE: NoContent(Verdict.SERVER_ERROR, "a maintenance notice"),
    NoticeKind.WAITING_ROOM: NoContent(Verdict.SERVER_ERROR, "a waiting room"),
    NoticeKind.CONSENT: NoContent(Verdict.WALL, "a consent wall"),
    NoticeKind.AGE: NoContent(Verdict.WALL, "an age wall"),
    NoticeKind.COUNTRY: NoContent(Verdict.WALL, "a country wall"),
}


def of_reading(reading: Reading) -> NoContent | None:
    if reading.notice is None:
        return None
    kind, phrase = reading.notice
    return _because(NoticeKind(kind), "".join(filter(str.isprintable, phrase)))


def of_target(url: str) -> NoContent | None:
    """For a redirect's target that is not fetched, and so is known by its address alone."""
    kind = notice_at(url)
    if kind is None or kind is NoticeKind.NOT_FOUND:
        return None
    return _because(kind, f"a redirect to {without_credentials(url).partition('?')[0][:100]}")


def of_redirect(url: str, reply: Reply) -> NoContent | None:
    """Only one that leaves the site. Within it, the target may set a cookie and lead back."""
    target = redirect_target(url, reply.headers)
    if target and (notice := of_target(target)):
        is_own = registrable_domain(host_of(target)) == registrable_domain(host_of(url))
        return None if is_own else notice
    return None


def _because(kind: NoticeKind, sign: str) -> NoContent:
    verdict, what = _MEANINGS[kind]
    return NoContent(verdict, f"{what} ({sign})")
