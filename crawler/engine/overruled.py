"""A project's Scrapy settings and components that have no effect, for start-up and `doctor`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from scrapy.settings import BaseSettings, default_settings

from crawler.config.schema import Config
from crawler.engine.configuration import FALLBACKS, check_numbers, set_by_user
from crawler.engine.http.foreign import foreign_handlers, uses_proxy
from crawler.engine.keys import DISPLACED
from crawler.engine.stock import MIDDLEWARES, Stock, listed, path_of

_QUEUE = "treadlight queues and paces requests"
_PACE = "request_delay, request_jitter and concurrency set each domain's pace"
_ROBOTS = "robots.txt is always obeyed, as the User-Agent that is sent"
_CACHE = "treadlight's cache is used"
_RETRY = "a retry waits for retry_backoff_base, and a page given up is an error"
_LIBCURL = "libcurl makes the connections"
_CONFIG = "treadlight's config has its own value"
_HANDLER = (
    "cannot serve a domain with a proxy pool, and requests that it makes on its own are neither "
    "paced nor checked against robots.txt"
)
ONE_AGENT = "the configured User-Agent is always sent"

_SETTINGS = {
    _QUEUE: "SCHEDULER_*QUEUE SCHEDULER_DEBUG",
    _PACE: "DOWNLOAD_SLOTS DOWNLOAD_DELAY_JITTER RANDOMIZE_DOWNLOAD_DELAY *_REQUESTS_PER_IP",
    _ROBOTS: "ROBOTSTXT_PARSER ROBOTSTXT_USER_AGENT",
    _CACHE: "HTTPCACHE_*",
    _RETRY: "RETRY_PRIORITY_ADJUST RETRY_GIVE_UP_LOG_LEVEL",
    _LIBCURL: "DOWNLOADER_CLIENT* DOWNLOAD_TLS_* DOWNLOAD_WARNSIZE DNSCACHE_* DNS_TIMEOUT "
    "DNS_RESOLVER TWISTED_DNS_RESOLVER HTTP2_* HTTPX_*",
}
_OF_OUR_CACHE = (
    *("HTTPCACHE_ENABLED", "HTTPCACHE_EXPIRATION_SECS", "HTTPCACHE_POLICY"),
    # Scrapy's cache policy reads these.
    *("HTTPCACHE_ALWAYS_STORE", "HTTPCACHE_IGNORE_RESPONSE_CACHE_CONTROLS"),
)
_ROTATOR = re.compile(r"user_?agent|(random|rotat[a-z]*|fake)_?ua", re.IGNORECASE)
_SUBCLASSES = {Stock.CACHE: _CACHE, Stock.THROTTLE: _PACE, Stock.USER_AGENT: ONE_AGENT}
_ALWAYS_ON = {Stock.ROBOTS: _ROBOTS, Stock.USER_AGENT: ONE_AGENT}


def overruled(settings: BaseSettings, config: Config) -> list[tuple[str, str]]:
    """Each name, and why. `config` must not have had Scrapy's settings applied to it."""
    check_numbers(settings)
    unknown = dict.fromkeys(
        (getattr(handler, "__name__", f"the {scheme} handler"), _HANDLER)
        for scheme, handler in foreign_handlers(settings).items()
        if not uses_proxy(handler)
    )
    return [*_settings(settings), *_by_config(settings, config), *_components(settings), *unknown]


def in_lines(found: Iterable[tuple[str, str]]) -> list[str]:
    """One for each reason."""
    names = defaultdict(list)
    for name, why in found:
        names[why].append(name)
    return [
        f"{', '.join(each)} {why}" if why == _HANDLER else f"No effect: {', '.join(each)} ({why})"
        for why, each in names.items()
    ]


def names_user_agent(settings: BaseSettings) -> bool:
    """Whether a component is reported for setting a User-Agent."""
    return any(why == ONE_AGENT for _, why in _components(settings))


def _settings(settings: BaseSettings) -> Iterator[tuple[str, str]]:
    for name in ("SCHEDULER", "DOWNLOADER"):
        given = path_of(settings.getdict(DISPLACED).get(name, settings[name]))
        if given != vars(default_settings)[name] and not given.startswith("crawler.engine."):
            yield name, _QUEUE
    if set_by_user(settings, "ROBOTSTXT_OBEY") and not settings.getbool("ROBOTSTXT_OBEY"):
        yield "ROBOTSTXT_OBEY=False", _ROBOTS
    changed = [name for name in settings if _is_changed(settings, name)]
    for why, patterns in _SETTINGS.items():
        if why == _LIBCURL and foreign_handlers(settings):
            continue
        for name in changed:
            if name not in _OF_OUR_CACHE and any(fnmatchcase(name, p) for p in patterns.split()):
                yield name, why


def _by_config(settings: BaseSettings, config: Config) -> Iterator[tuple[str, str]]:
    sections = (config.fetcher, *config.domains.values())
    for key, (name, read) in FALLBACKS.items():
        is_in_both = set_by_user(settings, name) and key in config.fetcher.model_fields_set
        if is_in_both and getattr(config.fetcher, key) != read(settings, name):
            yield name, _CONFIG
    for name, most in (
        ("CONCURRENT_REQUESTS", config.max_concurrency),
        ("CONCURRENT_REQUESTS_PER_DOMAIN", max(each.concurrency for each in sections)),
    ):
        if set_by_user(settings, name) and settings.getint(name) > most:
            yield name, f"it can only lower the config's concurrency, which is {most}"
    name, least = "DOWNLOAD_DELAY", min(each.request_delay for each in sections)
    if set_by_user(settings, name) and settings.getfloat(name) < least:
        yield name, f"it can only raise the config's request_delay, which is {least:g} s"


def _components(settings: BaseSettings) -> Iterator[tuple[str, str]]:
    for entry in (*listed(settings, MIDDLEWARES), *listed(settings, "EXTENSIONS")):
        name = entry.component.__name__
        if entry.is_switched_off and entry.stock in _ALWAYS_ON:
            yield f"{name}: None", _ALWAYS_ON[entry.stock]
        elif entry.order is None or entry.is_stock:
            continue
        elif entry.stock in _SUBCLASSES:
            yield name, _SUBCLASSES[entry.stock]
        elif hasattr(entry.component, "process_request") and _ROTATOR.search(name):
            yield name, ONE_AGENT


def _is_changed(settings: BaseSettings, name: str) -> bool:
    default = vars(default_settings).get(name)
    value = settings.getdict(name) if isinstance(settings[name], BaseSettings) else settings[name]
    return set_by_user(settings, name) and path_of(value) != path_of(default)
