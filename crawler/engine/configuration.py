"""A crawler's config: treadlight.yaml, with the Scrapy settings that the user has set."""

import logging
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import urlsplit
from weakref import WeakKeyDictionary

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.http import Headers
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings
from w3lib.url import file_uri_to_path

from crawler.config.config_file import ConfigFile
from crawler.config.domains import Domains
from crawler.config.schema import Config, Fetching
from crawler.engine.keys import SWITCHED_OFF
from crawler.engine.stock import Stock
from crawler.errors import BadInput, ServiceUnavailable

Options = TypeVar("Options", bound=Fetching)
_NUMBERS = {
    **dict.fromkeys(("CONCURRENT_REQUESTS", "CONCURRENT_REQUESTS_PER_DOMAIN"), int),
    **dict.fromkeys(("DOWNLOAD_MAXSIZE", "RETRY_TIMES"), int),
    **dict.fromkeys(("DOWNLOAD_DELAY", "DOWNLOAD_TIMEOUT", "AUTOTHROTTLE_MAX_DELAY"), float),
    **dict.fromkeys(("AUTOTHROTTLE_START_DELAY", "AUTOTHROTTLE_TARGET_CONCURRENCY"), float),
}
NO_SIZE_LIMIT = 2**62
FALLBACKS: dict[str, tuple[str, Callable[[BaseSettings, str], Any]]] = {
    "user_agent": ("USER_AGENT", BaseSettings.get),
    "timeout": ("DOWNLOAD_TIMEOUT", BaseSettings.getfloat),
    "max_body_size": ("DOWNLOAD_MAXSIZE", lambda s, name: s.getint(name) or NO_SIZE_LIMIT),
    "max_retries": ("RETRY_TIMES", BaseSettings.getint),
    "verify_certificates": ("DOWNLOAD_VERIFY_CERTIFICATES", BaseSettings.getbool),
}
"""For a key that the config leaves out: Scrapy's setting, and how to read it."""
_loaded: WeakKeyDictionary[Crawler, tuple[ConfigFile, Domains]] = WeakKeyDictionary()


@dataclass(frozen=True, slots=True)
class Throttle:
    """Scrapy's AUTOTHROTTLE settings, which hold for every domain."""

    is_enabled: bool = True
    target_concurrency: float | None = None
    """None for each domain's own `concurrency`."""
    start_delay: float = 0
    max_delay: float = 60

    @classmethod
    def of(cls, settings: BaseSettings) -> Self:
        target, start = "AUTOTHROTTLE_TARGET_CONCURRENCY", "AUTOTHROTTLE_START_DELAY"
        if settings.getfloat(target) <= 0:
            raise BadInput(f"the setting {target} must be above 0")
        return cls(
            is_enabled=settings.getbool("AUTOTHROTTLE_ENABLED"),
            target_concurrency=settings.getfloat(target) if set_by_user(settings, target) else None,
            start_delay=settings.getfloat(start) if set_by_user(settings, start) else 0,
            max_delay=settings.getfloat("AUTOTHROTTLE_MAX_DELAY"),
        )


def domains_of(crawler: Crawler) -> Domains:
    """The one that its spider and all its components share."""
    return _load(crawler)[1]


def config_file_of(crawler: Crawler) -> ConfigFile:
    return _load(crawler)[0]


def _load(crawler: Crawler) -> tuple[ConfigFile, Domains]:
    if crawler not in _loaded:
        file = ConfigFile(crawler.settings)
        _loaded[crawler] = file, Domains(file.read())
    return _loaded[crawler]


def set_by_user(settings: BaseSettings, name: str) -> bool:
    return (settings.getpriority(name) or 0) > SETTINGS_PRIORITIES["addon"]


def is_enabled(settings: BaseSettings, stock: Stock, switch: str) -> bool:
    """Whether Scrapy alone would run this middleware."""
    return settings.getbool(switch) and stock not in settings.getlist(SWITCHED_OFF)


def logs_at(settings: BaseSettings, level: int) -> bool:
    """Scrapy filters in its handler, after a record has been made; this check comes cheaper."""
    wanted = settings.get("LOG_LEVEL")
    return bool(logging.getLevelNamesMapping().get(wanted, wanted) <= level)


@contextmanager
def using_state_dir(config: Config) -> Iterator[None]:
    """Makes the state folder. Within it, a file that cannot be used is a one-line error."""
    try:
        config.state_dir.mkdir(0o700, parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise ServiceUnavailable(
            f"cannot use {error.filename or config.state_dir}: {error.strerror}"
        ) from None


def feed_files(settings: BaseSettings) -> Iterator[Path]:
    """The feeds that are files on this machine, apart from those whose name is a template."""
    for name in map(str, settings.getdict("FEEDS")):
        if "%(" not in name and urlsplit(name).scheme in ("", "file"):
            yield Path(file_uri_to_path(name) if name.startswith("file:") else name)


def apply_scrapy_settings(
    config: Config, settings: BaseSettings, users_spider: Spider | None = None
) -> None:
    """Scrapy's settings fill in what the file leaves out; its pace settings can only slow."""
    check_numbers(settings)
    fallbacks = _fallbacks(settings, users_spider)
    least_delay = settings.getfloat("DOWNLOAD_DELAY")

    def capped(concurrency: int, name: str) -> int:
        cap = settings.getint(name) if set_by_user(settings, name) else 0
        return min(concurrency, cap or concurrency)

    def adjusted(options: Options) -> Options:
        update: dict[str, Any] = {
            key: value for key, value in fallbacks.items() if key not in options.model_fields_set
        }
        update["request_delay"] = max(options.request_delay, least_delay)
        update["concurrency"] = capped(options.concurrency, "CONCURRENT_REQUESTS_PER_DOMAIN")
        if not settings.getbool("RETRY_ENABLED"):
            update["max_retries"] = 0
        return options.model_copy(update=update)

    config.max_concurrency = capped(config.max_concurrency, "CONCURRENT_REQUESTS")
    config.fetcher = adjusted(config.fetcher)
    config.domains = {name: adjusted(options) for name, options in config.domains.items()}


def _fallbacks(settings: BaseSettings, users_spider: Spider | None) -> dict[str, Any]:
    """A user's spider has Scrapy's limits even if they are not set, and its own attributes."""
    names = {name for name, _ in FALLBACKS.values() if set_by_user(settings, name)}
    given = {name: settings[name] for name in names}
    if users_spider:
        given |= {name: settings[name] for name in ("DOWNLOAD_TIMEOUT", "DOWNLOAD_MAXSIZE")}
        for name in ("USER_AGENT", "DOWNLOAD_TIMEOUT", "DOWNLOAD_MAXSIZE"):
            given[name] = getattr(users_spider, name.lower(), given.get(name))
    if agent := Headers(settings.getdict("DEFAULT_REQUEST_HEADERS")).get("User-Agent"):
        given["USER_AGENT"] = agent.decode()
    return {
        key: read(BaseSettings(given), name)
        for key, (name, read) in FALLBACKS.items()
        if given.get(name) is not None
    }


def check_numbers(settings: BaseSettings) -> None:
    for name, kind in _NUMBERS.items():
        with suppress(ValueError, TypeError):
            if 0 <= kind(settings[name]) < math.inf:
                continue
        raise BadInput(f"the setting {name} should be a number, 0 or more, not {settings[name]!r}")
