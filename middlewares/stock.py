"""Fits the stock middlewares that a project lists, switches off or subclasses around our own."""

import logging
from functools import lru_cache
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.robotstxt import RobotParser
from scrapy.settings import BaseSettings
from scrapy.utils.misc import build_from_crawler, load_object

from crawler.engine.configuration import domains_of
from crawler.engine.flight import Flight
from crawler.engine.keys import SWITCHED_OFF
from crawler.engine.overruled import in_lines, overruled
from crawler.engine.stock import MIDDLEWARES, Listed, Stock, listed, path_of
from middlewares.cookies import PerProxyCookiesMiddleware
from middlewares.redirects import MetaRefreshMiddleware, RedirectMiddleware

logger = logging.getLogger(__name__)

_OUR_SUBCLASSES: dict[Stock, type] = {
    Stock.COOKIES: PerProxyCookiesMiddleware,
    Stock.META_REFRESH: MetaRefreshMiddleware,
    Stock.REDIRECT: RedirectMiddleware,
}
# A reply is decoded and counted before its verdict. The others act on it only afterwards.
_BEFORE_VERDICT = {Stock.COMPRESSION: 960, Stock.STATS: 955}
_LAST_AFTER_VERDICT = 949
_FIRST_WITH_PROXY = 651


class StockMiddlewares:
    """An extension that rewrites DOWNLOADER_MIDDLEWARES, and names what has no effect.

    The add-on itself runs too early to import a project's classes: a reactor may be missing.
    """

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        settings = crawler.settings
        for line in in_lines(overruled(settings, domains_of(crawler).config)):
            logger.warning("%s", line)
        fit(settings)
        return cls()


def fit(settings: BaseSettings) -> None:
    ours = _OUR_SUBCLASSES.values()
    entries = [e for e in listed(settings, MIDDLEWARES) if e.stock and e.component not in ours]
    subclasses = [each for each in entries if each.order is not None and not each.is_stock]
    off = _switched_off(settings, entries)
    middlewares = settings[MIDDLEWARES]
    for entry in entries:
        del middlewares[entry.key]
    for stock in set(Stock) - {Stock.THROTTLE}:
        middlewares.set(stock.value, None if stock in off else _BEFORE_VERDICT.get(stock), "addon")
    for subclass in subclasses:
        if subclass.stock is not Stock.CACHE:
            middlewares.set(_joined_to_ours(subclass), _place(subclass))
    for stock in off & _OUR_SUBCLASSES.keys():
        middlewares.set(path_of(_OUR_SUBCLASSES[stock]), None, "addon")
    settings.set(SWITCHED_OFF, sorted(map(str, off)), "cmdline")
    # Their subclasses cannot do the work, so ours goes on with it.
    for stock, switch, among in (
        (Stock.CACHE, "HTTPCACHE_ENABLED", entries),
        (Stock.THROTTLE, "AUTOTHROTTLE_ENABLED", listed(settings, "EXTENSIONS")),
    ):
        kin = [each for each in among if each.stock is stock and each.is_projects]
        if any(each.is_switched_off for each in kin) and all(each.order is None for each in kin):
            settings.set(switch, False, "cmdline")


def _switched_off(settings: BaseSettings, entries: list[Listed]) -> set[Stock]:
    orders = settings.getdict(f"{MIDDLEWARES}_BASE")
    orders |= {each.stock: each.order for each in entries if each.is_stock and each.is_projects}
    return {stock for stock in set(Stock) - {Stock.THROTTLE} if orders.get(stock) is None}


def _place(subclass: Listed) -> float:
    assert subclass.stock and subclass.order is not None
    first = _FIRST_WITH_PROXY if subclass.stock is Stock.COOKIES else subclass.order
    after_verdict = min(max(subclass.order, first), _LAST_AFTER_VERDICT)
    return _BEFORE_VERDICT.get(subclass.stock, after_verdict)


def _joined_to_ours(subclass: Listed) -> Any:
    """Its `super()` then leads to our version of the stock middleware."""
    theirs = subclass.component
    own = _OUR_SUBCLASSES.get(subclass.stock) if subclass.stock else None
    if subclass.stock is Stock.ROBOTS:
        bases: tuple[type, ...] = (_FromKnownRules, theirs)
    elif own and not issubclass(theirs, own):
        bases = (theirs, own)
    else:
        return subclass.key
    return type(theirs.__name__, bases, {"__module__": theirs.__module__})


class _FromKnownRules:
    """Gives a subclass of Scrapy's robots middleware the robots.txt that the crawl has fetched."""

    crawler: Crawler

    async def robot_parser(self, request: Request, spider: object = None) -> RobotParser | None:
        rules = Flight.of(request).rules
        return _parser(self.crawler, rules.text) if rules else None


@lru_cache(maxsize=256)
def _parser(crawler: Crawler, text: str) -> RobotParser:
    kind: type[RobotParser] = load_object(crawler.settings["ROBOTSTXT_PARSER"])
    return build_from_crawler(kind, crawler, text.encode())
