"""Tells a captcha or block page from content.

Known vendors go by signatures.toml, and unknown ones by the general rule in interstitial.toml.
"""

import re
from collections.abc import Mapping
from typing import Protocol
from urllib.parse import urljoin, urlsplit

from crawler.config.markers import Marker
from crawler.config.schema import DomainOptions
from crawler.politeness.patterns import find
from crawler.politeness.refusals import as_refusal
from crawler.politeness.signatures import SIGNATURES, PageSignature, worth_trying
from crawler.urls import parse_refresh

_RULE = SIGNATURES.interstitial
_NOT_MODIFIED = 304
_NOT_A_PAGE = re.compile(r'\s*(?:\{\s*"|\[\s*[{"]|(?>(?:#[^\n]*\n\s*)*)user-agent\s*:)', re.I)
_TITLE_SEPARATOR = re.compile(r"\s[-|–—·]\s|:\s")
_TITLES = frozenset(_RULE.titles + _RULE.sure_titles)
_CUES = {kind: tuple(patterns) for kind, patterns in _RULE.cues.items()}
# In quotation marks a demand is being written about, not made.
_QUOTATION = re.compile(r'"[^"]*"|“[^”]*”|„[^“]*“|«[^»]*»')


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
            or as_refusal(status, len(page.text), words)
            or _by_bare_words(page, words)
            or _by_markup(page)
        )
    else:
        is_framed = has_challenge_title(page) and page.has(_RULE.widget)
        sign = _demand_in(words) if is_framed else None
    if not sign or (find(_RULE.walls, words) and not page.has(_RULE.widget)):
        return None
    return f"interstitial: {sign}"


def has_challenge_title(page: ParsedPage) -> bool:
    return not _TITLES.isdisjoint(_title_parts(page))


def _title_parts(page: ParsedPage) -> list[str]:
    return [part.strip(" .…!?") for part in _TITLE_SEPARATOR.split(plain(page.title or ""))]


def _by_bare_words(page: ParsedPage, words: str) -> str | None:
    if len(page.text) > _RULE.bare_text:
        return None
    if accusation := find(_RULE.accusations, words):
        return f'says "{accusation}"'
    sure = (part for part in _title_parts(page) if part in _RULE.sure_titles)
    return next((f'titled "{part}"' for part in sure), None)


def _demand_in(words: str) -> str | None:
    demand = next(filter(words.__contains__, _RULE.demands), None)
    return f'says "{demand}"' if demand else None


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
    refuses = find(_CUES["refusal"], words)
    if not (refuses or find(_CUES["check"], words)):
        return None
    found = {kind: phrase for kind, cues in _CUES.items() if (phrase := find(cues, words))}
    titled = has_challenge_title(page)
    is_plain_refusal = refuses and len(page.text) <= _RULE.bare_text
    # A login wall invites an appeal too, so that only adds to other evidence.
    has_two = len(found.keys() - {"appeal"}) >= 2
    if (has_two and (titled or is_plain_refusal)) or len(found) >= (3 if refuses else 4):
        return "says " + ", ".join(f'"{phrase.strip()}"' for phrase in found.values())
    return None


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
    if page.has(_RULE.widget) and (page.has(_RULE.captcha_form) or not page.has(_RULE.app_shell)):
        return "only a captcha"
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
    if announced := recognise_by_head(status, headers, url):
        return announced
    if options and is_marked_as_content(page, options):
        return None
    if options and (marker := _first_found(options.blocked_if, page)):
        return f"blocked_if: {marker}"
    return None if status == _NOT_MODIFIED else _by_page(status, page)


def recognise_by_head(status: int, headers: Mapping[str, str], url: str) -> str | None:
    return announced_by_header(status, headers) or _by_redirect(status, headers, url)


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
