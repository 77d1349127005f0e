"""The general rule for challenge pages of unknown vendors, by the data in interstitial.toml."""

import re
from typing import Protocol

from crawler.politeness.signatures import SIGNATURES

_RULE = SIGNATURES.interstitial
_TITLE_SEPARATOR = re.compile(r"\s[-|–—·]\s|:\s")
_DEMAND = re.compile("|".join(map(re.escape, _RULE.demands)))
_CUES = {kind: re.compile("|".join(patterns)) for kind, patterns in _RULE.cues.items()}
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
    if len(page.text) <= _RULE.max_text and len(page.hrefs) <= _RULE.max_links:
        announced = status in _RULE.statuses or has_challenge_title(page)
        sign = _by_demand(page, words, announced) or _by_cues(page, words) or _by_script(page)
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


def _by_script(page: ParsedPage) -> str | None:
    if (
        len(page.text) <= _RULE.bare_text
        and page.has(_RULE.scripts_only)
        and re.search(_RULE.sets_cookie, page.html)
        and re.search(_RULE.asks_again, page.html)
    ):
        return "only a script that sets a cookie and reloads"
    return None
