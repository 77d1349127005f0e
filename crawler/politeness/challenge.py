"""Tells a captcha or block page from content, by the signatures in signatures.toml."""

import re
from collections.abc import Mapping
from urllib.parse import urljoin, urlsplit

from crawler.config.markers import Marker
from crawler.config.schema import DomainOptions
from crawler.politeness.interstitial import (
    ParsedPage,
    as_interstitial,
    has_challenge_title,
    plain,
    words_of,
)
from crawler.politeness.signatures import SIGNATURES, PageSignature, worth_trying

_RULE = SIGNATURES.interstitial
_NOT_MODIFIED = 304
_NOT_A_PAGE = re.compile(r'\s*(?:\{\s*"|\[\s*[{"]|(?:#[^\n]*\n\s*)*+user-agent\s*:)', re.I)


def recognise(
    status: int,
    headers: Mapping[str, str],
    url: str,
    page: ParsedPage,
    options: DomainOptions | None = None,
) -> str | None:
    """Why this response is a challenge, or None. Header names are in lower case."""
    if announced := _by_header(status, headers) or _by_redirect(status, headers, url):
        return announced
    if options and _first_found(options.not_blocked_if, page):
        return None
    if options and (marker := _first_found(options.blocked_if, page)):
        return f"blocked_if: {marker}"
    return None if status == _NOT_MODIFIED else _by_page(status, page)


def is_marked_as_blocked(page: ParsedPage, options: DomainOptions) -> bool:
    is_marked = _first_found(options.blocked_if, page) is not None
    return is_marked and not _first_found(options.not_blocked_if, page)


def _first_found(markers: tuple[Marker, ...], page: ParsedPage) -> Marker | None:
    if not markers or not page.html:
        return None
    words = words_of(page) if any(marker.kind == "text" for marker in markers) else ""
    for marker in markers:
        if page.has(marker.value) if marker.kind == "css" else plain(marker.value) in words:
            return marker
    return None


def _by_header(status: int, headers: Mapping[str, str]) -> str | None:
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
    if not 300 <= status < 400 or "location" not in headers:
        return None
    try:
        source, target = _from_host_on(url), _from_host_on(urljoin(url, headers["location"]))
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
