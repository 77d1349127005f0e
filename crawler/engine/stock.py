"""Scrapy's components whose work treadlight does, and what a project's settings say of them."""

from collections.abc import Iterator
from enum import StrEnum
from typing import Any, NamedTuple

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings
from scrapy.utils.misc import load_object

MIDDLEWARES = "DOWNLOADER_MIDDLEWARES"
_PACKAGE = "scrapy.downloadermiddlewares"


class Stock(StrEnum):
    """One of those components, by its path."""

    CACHE = f"{_PACKAGE}.httpcache.HttpCacheMiddleware"
    COMPRESSION = f"{_PACKAGE}.httpcompression.HttpCompressionMiddleware"
    COOKIES = f"{_PACKAGE}.cookies.CookiesMiddleware"
    META_REFRESH = f"{_PACKAGE}.redirect.MetaRefreshMiddleware"
    PROXY = f"{_PACKAGE}.httpproxy.HttpProxyMiddleware"
    REDIRECT = f"{_PACKAGE}.redirect.RedirectMiddleware"
    RETRY = f"{_PACKAGE}.retry.RetryMiddleware"
    ROBOTS = f"{_PACKAGE}.robotstxt.RobotsTxtMiddleware"
    STATS = f"{_PACKAGE}.stats.DownloaderStats"
    THROTTLE = "scrapy.extensions.throttle.AutoThrottle"
    TIMEOUT = f"{_PACKAGE}.downloadtimeout.DownloadTimeoutMiddleware"
    USER_AGENT = f"{_PACKAGE}.useragent.UserAgentMiddleware"


class Listed(NamedTuple):
    """An entry of a setting such as DOWNLOADER_MIDDLEWARES."""

    key: Any
    component: type
    order: float | None
    is_projects: bool
    """No add-on has put it there."""
    stock: Stock | None
    """The one that it is, or is a subclass of."""

    @property
    def is_stock(self) -> bool:
        return path_of(self.component) == self.stock

    @property
    def is_switched_off(self) -> bool:
        return self.is_stock and self.is_projects and self.order is None


def path_of(component: Any) -> str:
    """Of a class, or of the path that stands for one. Nothing is imported."""
    is_class = isinstance(component, type)
    return f"{component.__module__}.{component.__qualname__}" if is_class else str(component)


def listed(settings: BaseSettings, name: str) -> Iterator[Listed]:
    """Imports them, so the reactor must be installed. Scrapy reports one that does not load."""
    entries = BaseSettings(settings[name])
    for key, order in entries.items():
        try:
            component = load_object(key)
        except (ImportError, NameError, TypeError, ValueError):
            continue
        if isinstance(component, type):
            ancestors = set(map(path_of, component.__mro__))
            stock = next((each for each in Stock if each in ancestors), None)
            is_projects = entries.getpriority(key) != SETTINGS_PRIORITIES["addon"]
            yield Listed(key, component, order, is_projects, stock)
