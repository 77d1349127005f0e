"""What a rendered page got and missed, and whether its price can be trusted for all that. Pure.

Nothing says which request a price depends on, so `needed_miss` goes by what the page then shows.
docs/architecture.md has the rules as a table.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from decimal import Decimal
from enum import Enum, auto
from urllib.parse import urlsplit

from crawler.browser.interface import Kind, Resource, Subrequest
from crawler.cache.entry import hash_of
from crawler.extraction.products.availability import UNAVAILABLE
from crawler.extraction.products.in_json import holds_price
from crawler.extraction.reading import Reading
from crawler.politeness.verdict import Judgement
from crawler.urls import without_credentials

_WHOLE_HTML = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<!--.{0,500}?-->\s*)?<(?:!doctype html|html)", re.I | re.S
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_OF_PRICES = re.compile(
    "prices?|pricing|preise?|prix|precios?|prezz[oi]|promo(tions?)?|discounts?|offers?|currency"
)
_OF_PRODUCTS = re.compile("p|products?|items?|variants?|skus?|catalog(ue)?|graphql")
_BESIDE_THE_POINT = re.compile(
    "account|ads|analytics|auth|banners?|basket|beacon|(mini)?cart|chat|collect|comments|consent"
    "|events|login|logs?|me|metrics|newsletter|ping|questions|ratings?|recent(ly)?|related"
    "|recommend(ed|ations?)|reviews?|similar|stats|suggest|telemetry|track(er|ing)?|upsell|user"
    "|wishlist"
)
_NAMES = {Kind.SCRIPT: "script", Kind.STYLE: "style sheet", Kind.DATA: "data"}


class MissCause(Enum):
    """Why a page did not get something."""

    ABSENT = auto()
    """The site's answer to any visitor, such as a 404 or a 401."""
    BARRED = auto()
    """By robots.txt or a limit of ours. Another try would end the same."""
    FAILED = auto()
    REFUSED = auto()
    STOPPED = auto()
    """The crawl is ending, or the page's own gate is shut for long."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Miss:
    """Something that a page asked for in vain."""

    cause: MissCause
    problem: str
    kind: Kind = Kind.DATA
    url: str = ""
    """Empty if it is about the page as a whole."""
    is_own: bool = True
    """It is of the page's own domain."""
    refusal: Judgement | None = None

    @property
    def is_passing(self) -> bool:
        """Another try may end better."""
        return self.cause in (MissCause.FAILED, MissCause.REFUSED)

    def __str__(self) -> str:
        if not self.url:
            return self.problem
        return f"it needs the {_NAMES[self.kind]} {self.url[:200]}: {self.problem}"


@dataclass(slots=True)
class PageLoads:
    """What came of one page's requests."""

    data: list[tuple[Subrequest, Resource]] = field(default_factory=list)
    """Its successful requests for data."""
    scripts: list[str] = field(default_factory=list)
    """The URLs of those that it got."""
    misses: list[Miss] = field(default_factory=list)

    def misses_in_words(self) -> list[str]:
        """Whether they were needed or not, and each once."""
        named = (
            (f"the {_NAMES[miss.kind]} {miss.url[:200]}: " if miss.url else "") + miss.problem
            for miss in self.misses
        )
        return list(dict.fromkeys(named))


def is_whole_html(body: bytes) -> bool:
    return _WHOLE_HTML.match(body) is not None


def prices_of(reading: Reading) -> list[Decimal]:
    prices = (Decimal(each["price"]) for each in reading.products if each["price"])
    return [price for price in prices if price]


def price_sources(loads: PageLoads, *, before: Reading, after: Reading) -> tuple[str, ...]:
    """Names the data that holds the page's price or, failing that, all that may have changed it.

    `before` and `after` are read on each side of the scripts.
    """
    prices = prices_of(after)
    urls = _holders(loads, prices)
    if prices and prices != prices_of(before):
        others = [*loads.scripts, *(() if urls else (asked.url for asked, _ in loads.data))]
        urls += [url for url in others if not _is_beside_the_point(_words(url, ""))]
    return tuple(sorted(set(map(_name_of, urls))))


def needed_miss(
    loads: PageLoads,
    *,
    page_url: str,
    before: Reading,
    after: Reading,
    expects_price: bool,
    old_sources: Collection[str] = (),
) -> Miss | None:
    """The miss that fails the visit. `old_sources` are those of a price that it shows no more."""
    prices = prices_of(after)
    is_unmoved, is_backed = prices == prices_of(before), bool(_holders(loads, prices))
    is_sold_out = any(each["availability"] in UNAVAILABLE for each in after.products)

    def is_needed(miss: Miss) -> bool:
        is_script = miss.kind is Kind.SCRIPT
        if not after.notice and _name_of(miss.url) in old_sources and not (is_script and is_backed):
            return bool(prices) or miss.cause is not MissCause.ABSENT or not is_sold_out
        words = _words(miss.url, page_url)
        if _is_beside_the_point(words):
            # A page may draw nothing until it has its token, its cart, or each of its chunks.
            is_stuck = expects_price and not (prices or is_sold_out or after.notice)
            return is_stuck and miss.is_own and (miss.is_passing or is_script)
        if miss.kind is Kind.STYLE:  # It may hide an old price, or strike it out.
            is_seen = any(each["price_source"] == "visible" for each in after.products)
            return miss.is_passing and miss.is_own and is_seen and not is_backed
        if not prices:
            if after.notice:  # "Not found" is the truth after a 404, and a guess after a failure.
                return miss.cause is not MissCause.ABSENT or is_script
            has_run_in_vain = miss.is_own or after.text == before.text
            return expects_price or after.is_empty or (miss.is_passing and has_run_in_vain)
        if miss.cause is MissCause.ABSENT:
            return False
        if any(map(_OF_PRICES.fullmatch, words)):
            return True
        if miss.is_own and not miss.url:  # It was cut short, perhaps with a placeholder showing.
            return not is_backed
        is_lost_data = miss.is_passing and miss.kind is Kind.DATA
        # A hosted shop's API may have a domain of its own.
        is_shops = miss.is_own or (is_lost_data and any(map(_OF_PRODUCTS.fullmatch, words)))
        return is_shops and (is_unmoved or is_lost_data) and not is_backed

    return max(filter(is_needed, loads.misses), key=_weight, default=None)


def _holders(loads: PageLoads, prices: list[Decimal]) -> list[str]:
    return [asked.url for asked, got in loads.data if prices and holds_price(got.body, prices[0])]


def _name_of(url: str) -> str:
    """Without the query, which may hold the time. A hash, since a path may hold a token."""
    return hash_of(without_credentials(url).partition("?")[0].encode(errors="replace"))[:12]


def _is_beside_the_point(words: list[str]) -> bool:
    names_price = any(map(_OF_PRICES.fullmatch, words))
    return not names_price and any(map(_BESIDE_THE_POINT.fullmatch, words))


def _weight(miss: Miss) -> tuple[bool, bool, int]:
    """First what another try may mend, then what is likeliest to be the cause."""
    return miss.is_own, miss.is_passing, miss.cause.value


def _words(url: str, page_url: str) -> list[str]:
    """Those of its path, but for the page's name: a product may be called "Golf Cart"."""
    own = {each.partition(".")[0] for each in urlsplit(page_url).path.split("/")}
    others = (each for each in urlsplit(url).path.split("/") if each.partition(".")[0] not in own)
    return [word.lower() for each in others for word in _WORD.findall(each)]
