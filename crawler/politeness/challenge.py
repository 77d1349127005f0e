"""Tells a captcha or block page from content.

Known vendors go by signatures.toml, and unknown ones by the general rule in interstitial.toml.
"""

import re
from collections.abc import Mapping
from functools import cache
from typing import Protocol
from urllib.parse import urljoin, urlsplit

from crawler.config.markers import Marker
from crawler.config.schema import DomainOptions
from crawler.politeness.signatures import SIGNATURES, PageSignature, worth_trying
from crawler.urls import parse_refresh

_RULE = SIGNATURES.interstitial
_REFUSAL = SIGNATURES.refusal
_NOT_MODIFIED = 304
_NOT_A_PAGE = re.compile(r'\s*(?:\{\s*"|\[\s*[{"]|(?:#[^\n]*\n\s*)*+user-agent\s*:)', re.I)
_TITLE_SEPARATOR = re.compile(r"\s[-|–—·]\s|:\s")
_DEMAND = re.compile("|".join(map(re.escape, _RULE.demands)))
_CUES = {kind: re.compile("|".join(patterns)) for kind, patterns in _RULE.cues.items()}
# In quotation marks a demand is being written about, not made.
_QUOTATION = re.compile(r'"[^"]*"|“[^”]*”|„[^“]*“|«[^»]*»')

_SENTENCE_END = re.compile(r"[.!?](?:\s|$)|[。！？]")
_IP_ADDRESS = re.compile(r"\b\d{1,3}(?:\.\d{1,3}){3}\b")
# Five characters or more, with two digits or more. A date, a version or an address is none.
_REFERENCE_NUMBER = re.compile(
    r"(?<![a-z\d.-])(?=(?:[a-z.-]{0,12}\d){2})"
    r"(?!(?:\d{4}-\d\d-\d\d|(?:\d{1,3}\.){2,3}\d{1,4})\.?(?![a-z\d.-]))[a-z\d.-]{4,}[a-z\d]"
)
_LONG_NUMBER, _DIGITS = 16, 6
_LONGEST_LABEL = 30


class ParsedPage(Protocol):
    """What challenge recognition needs of a parsed response."""

    @property
    def is_html(self) -> bool: ...

    @property
    def html(self) -> str: ...

    @property
    def title(self) -> str | None: ...

    @property
    def text(self) -> str: ...

    @property
    def hrefs(self) -> list[str]: ...

    def has(self, selector: str) -> bool: ...


def plain(text: str) -> str:
    return text.lower().replace("’", "'")


def words_of(page: ParsedPage) -> str:
    """The title and the visible text, spelled as phrases are."""
    return plain(f"{page.title or ''} {page.text}")


def as_interstitial(status: int, page: ParsedPage, words: str) -> str | None:
    if len(page.text) > _RULE.framed_text or page.has(_RULE.own_content):
        return None
    words = _QUOTATION.sub("", words)
    is_short = len(page.text) <= _RULE.max_text and len(page.hrefs) <= _RULE.max_links
    if is_short and not page.has(_RULE.message_box):
        announced = status in _RULE.statuses or has_challenge_title(page)
        sign = (
            _by_demand(page, words, announced)
            or _by_cues(page, words)
            or _by_refusal(status, page, words)
            or _by_markup(page)
        )
    else:
        is_framed = has_challenge_title(page) and page.has(_RULE.widget)
        sign = _demand_in(words) if is_framed else None
    return f"interstitial: {sign}" if sign else None


def has_challenge_title(page: ParsedPage) -> bool:
    parts = _TITLE_SEPARATOR.split(plain(page.title or ""))
    return any(part.strip(" .…!?") in _RULE.titles for part in parts)


def _demand_in(words: str) -> str | None:
    demand = _DEMAND.search(words)
    return f'says "{demand[0]}"' if demand else None


def _by_demand(page: ParsedPage, words: str, announced: bool) -> str | None:
    if demand := _demand_in(words):
        return demand if announced or _only_stands_in_the_way(page) else None
    return "a captcha and little else" if announced and page.has(_RULE.widget) else None


def _only_stands_in_the_way(page: ParsedPage) -> bool:
    return (
        len(page.text) <= _RULE.bare_text
        or page.has(_RULE.widget)
        or any(reload in page.html for reload in _RULE.reloads)
    )


def _by_cues(page: ParsedPage, words: str) -> str | None:
    refuses = _CUES["refusal"].search(words)
    if not (refuses or _CUES["check"].search(words)):
        return None
    found = {kind: match[0] for kind, cue in _CUES.items() if (match := cue.search(words))}
    titled = has_challenge_title(page)
    is_plain_refusal = refuses and len(page.text) <= _RULE.bare_text
    # A login wall invites an appeal too, so that only adds to other evidence.
    has_two = len(found.keys() - {"appeal"}) >= 2
    if (has_two and (titled or is_plain_refusal)) or len(found) >= (3 if refuses else 4):
        return "says " + ", ".join(f'"{phrase.strip()}"' for phrase in found.values())
    return None


def _by_refusal(status: int, page: ParsedPage, words: str) -> str | None:
    """A refusal that names no check: it gives a reference, or blames the visitor's network."""
    if status not in _REFUSAL.statuses or len(page.text) > _REFUSAL.max_text:
        return None
    if not (signs := _filed_refusal(words) or _refusal_of_origin(words)):
        return None
    if _find(_REFUSAL.otherwise, words):
        return None
    return "says " + ", ".join(f'"{sign}"' for sign in signs)


def _filed_refusal(words: str) -> tuple[str, str] | None:
    for number in _REFERENCE_NUMBER.finditer(words):
        before = words[max(0, number.start() - _LONGEST_LABEL) : number.start()]
        label = _find(_REFUSAL.reference, before)
        is_long = len(number[0]) >= _LONG_NUMBER and sum(map(str.isdigit, number[0])) >= _DIGITS
        # A product has a "Ref." too.
        if not is_long and label in (None, "ref"):
            continue
        reason = _find(_REFUSAL.denial, words) or _find(_REFUSAL.traffic, words)
        if reason := reason or (label and _find(_REFUSAL.apology, words)):
            return reason, label or number[0][:_LONGEST_LABEL]
    return None


def _refusal_of_origin(words: str) -> tuple[str, str] | None:
    origin = _find(_REFUSAL.origin, words)
    if origin and _IP_ADDRESS.search(words):
        reason = _find(_REFUSAL.denial, words) or _find(_REFUSAL.apology, words)
        if reason := reason or _find(_REFUSAL.traffic, words):
            return reason, origin
    for sentence in _SENTENCE_END.split(words) if origin else ():
        if not (origin := _find(_REFUSAL.origin, sentence)):
            continue
        if reason := _find(_REFUSAL.denial, sentence) or _find(_REFUSAL.traffic, sentence):
            return reason, origin
    if traffic := _find(_REFUSAL.traffic, words):
        reason = _find(_REFUSAL.denial, words) or _find(_REFUSAL.detected, words)
        return (reason, traffic) if reason else None
    return None


def _find(patterns: tuple[str, ...], words: str) -> str | None:
    match = _any_of(patterns).search(words)
    return match[0] if match else None


@cache
def _any_of(patterns: tuple[str, ...]) -> re.Pattern[str]:
    """Many are stems, so it reads on to the end of a word, in scripts that have spaces."""
    return re.compile(rf"(?:{'|'.join(patterns)})[^\W\d\u0e00-\uffff]*")


def _by_markup(page: ParsedPage) -> str | None:
    if len(page.text) > _RULE.bare_text:
        return None
    html = page.html
    if page.has(_RULE.scripts_only):
        if re.search(_RULE.sets_cookie, html) and re.search(_RULE.asks_again, html):
            return "only a script that sets a cookie and reloads"
        is_small = not page.text and len(html) <= _RULE.longest_script
        if is_small and all(word in html for word in _RULE.unpacks_itself):
            return "only a script that hides what it does"
    if page.text:
        return None
    if page.has(_RULE.captcha_form) and page.has(_RULE.widget):
        return "only a form with a captcha"
    if page.has(_RULE.challenge_root) and re.search(_RULE.asks_again, html):
        return "only a script that draws a challenge and reloads"
    return None


def recognise(
    status: int,
    headers: Mapping[str, str],
    url: str,
    page: ParsedPage,
    options: DomainOptions | None = None,
) -> str | None:
    """Why this response is a challenge, or None. Header names are in lower case."""
    if announced := announced_by_header(status, headers) or _by_redirect(status, headers, url):
        return announced
    if options and is_marked_as_content(page, options):
        return None
    if options and (marker := _first_found(options.blocked_if, page)):
        return f"blocked_if: {marker}"
    return None if status == _NOT_MODIFIED else _by_page(status, page)


def is_marked_as_blocked(page: ParsedPage, options: DomainOptions) -> bool:
    is_marked = _first_found(options.blocked_if, page) is not None
    return is_marked and not is_marked_as_content(page, options)


def is_marked_as_content(page: ParsedPage, options: DomainOptions) -> bool:
    return _first_found(options.not_blocked_if, page) is not None


def _first_found(markers: tuple[Marker, ...], page: ParsedPage) -> Marker | None:
    if not markers or not page.html:
        return None
    words = words_of(page) if any(marker.kind == "text" for marker in markers) else ""
    for marker in markers:
        if page.has(marker.value) if marker.kind == "css" else plain(marker.value) in words:
            return marker
    return None


def announced_by_header(status: int, headers: Mapping[str, str]) -> str | None:
    for signature in SIGNATURES.headers:
        if (
            signature.name in headers
            and (not signature.statuses or status in signature.statuses)
            and (
                not signature.values or headers[signature.name].strip().lower() in signature.values
            )
        ):
            return f"{signature.vendor}: {signature.name} header"
    return None


def _by_redirect(status: int, headers: Mapping[str, str], url: str) -> str | None:
    location = headers.get("location") if 300 <= status < 400 else None
    if not (location := location or parse_refresh(headers.get("refresh", ""))[1]):
        return None
    try:
        source, target = _from_host_on(url), _from_host_on(urljoin(url, location))
    except ValueError:
        return None
    for signature in SIGNATURES.redirects:
        # From /captcha to /captcha/ a site is only tidying the URL that was asked for.
        if signature.pattern.match(target) and not signature.pattern.match(source):
            return f"{signature.vendor}: redirect to {target.partition('?')[0][:100]}"
    return None


def _from_host_on(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.hostname or ''}{parts.path or '/'}{'?' if parts.query else ''}{parts.query}"


def _by_page(status: int, page: ParsedPage) -> str | None:
    if not page.is_html:
        return None
    short = len(page.text) <= _RULE.max_text
    # Some challenges hide pages of filler, but their status or title gives them away.
    if not (short or status in _RULE.statuses or has_challenge_title(page)):
        return None
    if _NOT_A_PAGE.match(page.html):
        return None
    words = words_of(page)
    for signature in worth_trying(page.html):
        if _fits(signature, page, words):
            return f"{signature.vendor}: challenge or block page"
    return as_interstitial(status, page, words)


def _fits(signature: PageSignature, page: ParsedPage, words: str) -> bool:
    return (
        (signature.max_text is None or len(page.text) <= signature.max_text)
        and (not signature.says or any(phrase in words for phrase in signature.says))
        and (not signature.source or any(part in page.html for part in signature.source))
        and (not signature.selector or page.has(signature.selector))
    )
