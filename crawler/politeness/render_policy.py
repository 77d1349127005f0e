"""Whether `render: auto` should spend a render on a page, going by others like it. Pure."""

import re
import zlib
from dataclasses import dataclass, replace
from typing import Self
from urllib.parse import urlsplit

TRIES = 3
"""Renders in vain, in a row, after which a kind of page is left unrendered."""
TRIES_OF_PRODUCTS = 5
TRIES_ONCE_PAID = 25
CHECK_AGAIN_AFTER = 6 * 3600
_FIRST_SAMPLE = 50
_SAMPLES_THIN_BY = 4
_MOST_THINNINGS = 3

_FOLDER = re.compile(r"[a-z]{1,14}|[a-z]{2}[-_][a-z]{2}|products?[-_][a-z]+")
_PROGRAM = re.compile(r"(?:[\w-]{1,30}\.(?:php|aspx?|jsp|cfm|cgi|do))?")
_EXTENSION = re.compile(r"\.[a-z]{2,5}$")
_NAMED_FOLDERS = 2
_DEEPEST = 6


@dataclass(frozen=True, slots=True)
class Payoff:
    """What rendering has given for one kind of page."""

    has_paid: bool = False
    in_vain: int = 0
    """Renders since the last that paid off."""
    tried_at: float = 0
    rules_hash: str = ""
    """Of the last render. Other `fields` may find what these did not."""

    def under(self, rules_hash: str) -> Self:
        if rules_hash == self.rules_hash:
            return self
        return replace(self, in_vain=0, rules_hash=rules_hash)

    def after(self, *, paid_off: bool, at: float) -> Self:
        in_vain = 0 if paid_off else self.in_vain + 1
        return replace(self, has_paid=self.has_paid or paid_off, in_vain=in_vain, tried_at=at)


def is_worth_rendering(url: str, payoff: Payoff, *, tries: int, now: float) -> bool:
    """After `tries` in vain: one page every few hours, and an ever thinner sample of the rest.

    The sample finds the products in a pattern whose first pages were all "About us".
    """
    if payoff.in_vain < tries or now - payoff.tried_at >= CHECK_AGAIN_AFTER:
        return True
    one_in: int = _FIRST_SAMPLE * _SAMPLES_THIN_BY ** min(payoff.in_vain - tries, _MOST_THINNINGS)
    # A hash, so that a visit gets one answer however often it asks.
    return zlib.crc32(f"{payoff.in_vain} {url}".encode(errors="replace")) % one_in == 0


def pattern_of(url: str) -> str:
    """What pages of one template share, such as `/shop/*/*.html` or `/view.php?item_id`."""
    parts = urlsplit(url.lower())
    *folders, last = parts.path.strip("/").split("/")
    names = [
        folder if depth < _NAMED_FOLDERS and _FOLDER.fullmatch(folder) else "*"
        for depth, folder in enumerate(folders[:_DEEPEST])
    ]
    if _PROGRAM.fullmatch(last) and (parts.query or not last):
        last += _selecting_parameter(parts.query)
    elif not folders and last.isalpha():  # Seldom a product, unlike `/copper-kettle`.
        last = "{word}"
    else:
        last = "*" + "".join(_EXTENSION.findall(last))
    return "/" + "/".join([*names, last])


def _selecting_parameter(query: str) -> str:
    names = re.findall(r"(?:^|&)([a-z_]{1,30})=", query)
    ids = [name for name in names if name.endswith("id")]
    return "".join(f"?{name}" for name in (ids or names)[:1])
