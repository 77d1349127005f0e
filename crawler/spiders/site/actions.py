"""Tells a link that acts, such as "add to cart" or "log out", from one that leads to a page."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import dropwhile
from urllib.parse import parse_qsl, unquote, urlsplit

from crawler.package_data import read_toml
from crawler.urls import path_of

_NOISE = re.compile(r"\.(?:php|html?|aspx?|jsp|do|action|js|json)$|[-_+ .]")
_LOCALE = re.compile(r"^/[a-z]{2}(?:[-_][a-z]{2})?(?=/)", re.I)
_CURRENCY_OR_ID = re.compile(r"[a-z]{3}|\d{1,3}")


@dataclass(frozen=True, slots=True)
class _Words:
    """The lists of actions.toml."""

    lists: frozenset[str]
    goods: frozenset[str]
    posts: frozenset[str]
    verbs: frozenset[str]
    switches: frozenset[str]
    links: frozenset[str]
    actions: frozenset[str]
    currencies: frozenset[str]
    prefixes: frozenset[str]
    dispatchers: frozenset[str]


def path_acts(url: str) -> bool:
    return _segments_act(_segments(_LOCALE.sub("", path_of(url))), has_query="?" in url)


def query_acts(url: str, page_url: str | None) -> bool:
    """`page_url` is where the link stands, if that is known."""
    words, link, page = _words(), urlsplit(url), urlsplit(page_url or url)
    own = parse_qsl(page.query) if page_url else []
    for written, value in parse_qsl(link.query, keep_blank_values=True):
        name = _plain(written)
        if _is_action(name) or (name in words.dispatchers and _value_acts(value)):
            return True
        # Some shops put the currency in every link. A switch stays on the page, or goes home.
        is_switch = link.path in (page.path, "/") and (written, value) not in own
        if name in words.currencies and is_switch and page_url and _is_alone(link.query, own):
            return True
    return False


def _is_alone(query: str, own: Sequence[tuple[str, str]]) -> bool:
    """Whether the currency is all that it changes: `/?product=5&currency=EUR` is a page."""
    return len(set(parse_qsl(query)).difference(own)) == 1


def _value_acts(value: str) -> bool:
    segments = _segments(value.replace(".", "/"))
    is_verb = len(segments) == 1 and segments[0] in _words().verbs
    return is_verb or _segments_act(segments, has_query=True)


def _segments_act(segments: list[str], *, has_query: bool) -> bool:
    words = _words()
    if any(map(_is_action, segments)):
        return True
    if _nouns().isdisjoint(segments):  # As for nearly every link.
        return False
    deeds = (
        (words.verbs, words.lists | words.goods | words.posts),
        (words.switches, words.currencies),
    )
    if any(verbs.intersection(segments) and to.intersection(segments) for verbs, to in deeds):
        return True
    if len(segments) == 1 and segments[0] in words.goods:
        return True
    thing, *after = [*dropwhile(words.prefixes.__contains__, segments)] or [""]
    if thing in words.currencies:
        return bool(_CURRENCY_OR_ID.fullmatch("/".join(after))) if after else has_query
    is_all = all(each in words.lists or each == "index" or each.isdigit() for each in after)
    return thing in words.lists and is_all


@lru_cache(maxsize=4096)
def _is_action(word: str) -> bool:
    words = _words()
    verbs = (*words.verbs, *words.switches)
    has_verb = word.startswith(verbs) or word.endswith(verbs)  # Far cheaper than the pattern.
    return word in words.actions or (has_verb and bool(_compound().fullmatch(word)))


def _segments(path: str) -> list[str]:
    return [_plain(segment) for segment in unquote(path).split("/") if segment]


def _plain(word: str) -> str:
    return _NOISE.sub("", word.lower())


@cache
def _words() -> _Words:
    data = read_toml(__package__, "actions.toml")
    return _Words(**{name: frozenset(text.split()) for name, text in data.items()})


@cache
def _nouns() -> frozenset[str]:
    words = _words()
    return words.lists | words.goods | words.posts | words.currencies


@cache
def _compound() -> re.Pattern[str]:
    """A verb and a list in one word: `addtocart`, `cartadd`, `setcurrency`."""
    words = _words()
    verb, link, switch, currency, listed, goods = map(
        "|".join,
        (words.verbs, words.links, words.switches, words.currencies, words.lists, words.goods),
    )
    return re.compile(
        f"(?:{verb})(?:{link})?(?:{listed})|(?:{listed}|{goods})(?:{verb})"
        f"|(?:{verb})(?:{link})(?:{goods})"  # A "clear bag" is for sale.
        f"|(?:{switch})(?:{currency})|(?:{currency})(?:{switch})"
    )
