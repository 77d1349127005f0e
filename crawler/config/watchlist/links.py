"""Reads the URL in a cell."""

import re

from w3lib.url import safe_url_string

from crawler.config.url_list import PADDING, SCHEME, as_url, why_bad_url
from crawler.config.watchlist.sheet import LinkedCell
from crawler.urls import masked, url_key, without_credentials

# A mistyped URL is an error, where "n/a" or "not sold here" is only a row with none.
_MEANT_AS_URL = re.compile(r":/|https?[:;/]|www\.|^/\w|\w\.[a-z]{2,}/", re.I)
# Most URLs are, and safe_url_string is slow.
_ALREADY_SAFE = re.compile(
    r"https?://[a-z0-9.-]+(?::[1-9]\d*)?(?:/[\w~-][\w.~-]*)+/?(?:\?[\w=&.-]+)?", re.A
)
_CUT_SHORT = ("...", "…")


class BadUrl(Exception):
    """A cell that is meant as a URL, and cannot be fetched or could be two."""


def url_in(cell: str) -> tuple[str, str] | None:
    """The URL and its key, or None if the cell holds none."""
    shown = as_url(cell)
    if not isinstance(cell, LinkedCell):
        is_meant = _MEANT_AS_URL.search(shown) and not shown.startswith("#")
        return _checked(shown) if is_meant else None
    is_written_out = SCHEME.match(cell.strip(PADDING)) and not shown.endswith(_CUT_SHORT)
    if not cell.target:
        if is_written_out:
            return _checked(shown)
        raise BadUrl("its HYPERLINK formula cannot be worked out; put the URL itself in the cell")
    target, key = _checked(as_url(cell.target).replace(" ", "%20"))
    # A spreadsheet keeps the old link when a cell is typed over or filled down.
    if is_written_out and shown != target and _checked(shown)[1] != key:
        raise BadUrl(
            f"the cell shows {masked(shown)!r} but links to {masked(target)!r}; "
            "remove the link, or correct it"
        )
    return target, key


def _checked(url: str) -> tuple[str, str]:
    reason = why_bad_url(url)
    if not reason and not url.isprintable():
        reason = "it holds a control character"
    if not reason and without_credentials(url) != url:
        reason = "it holds credentials"
    if not reason:
        try:
            page = url.partition("#")[0]
            return url, url_key(page if _ALREADY_SAFE.fullmatch(page) else safe_url_string(page))
        except ValueError:
            reason = "it is malformed"
    raise BadUrl(f"{masked(url)!r} cannot be fetched: {reason}")
