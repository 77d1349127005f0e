"""Opens the frontier that the config asks for."""

from __future__ import annotations

import logging
from contextlib import closing
from typing import TYPE_CHECKING

from scrapy import Spider
from scrapy.settings import BaseSettings

from crawler.config.schema import Config
from crawler.errors import BadInput
from crawler.frontier.interface import Frontier, Membership
from crawler.frontier.local.journal import FILE_NAME, read_note

if TYPE_CHECKING:  # redis is slow to import.
    from crawler.frontier.redis.server import Server

logger = logging.getLogger(__name__)

_SOCKET_TIMEOUT = 10


def redis_server(config: Config, settings: BaseSettings) -> Server:
    """`redis_url` wins over scrapy-redis's settings, which supply everything else."""
    from scrapy_redis.connection import get_redis_from_settings

    from crawler.frontier.redis.server import Server

    own = BaseSettings({name: settings[name] for name in settings if name.startswith("REDIS_")})
    timeouts = dict.fromkeys(("socket_timeout", "socket_connect_timeout"), _SOCKET_TIMEOUT)
    own["REDIS_PARAMS"] = timeouts | {"retry_on_timeout": False} | settings.getdict("REDIS_PARAMS")
    if config.redis_url:
        own["REDIS_URL"] = config.redis_url
    try:
        return Server(get_redis_from_settings(own))
    except (ValueError, TypeError):  # Their text may quote the password.
        raise BadInput(
            "redis_url is not valid; write it like redis://:password@host:6379/0"
        ) from None


def shared_frontier(server: Server, member: Membership) -> Frontier:
    from crawler.frontier.redis.frontier import RedisFrontier

    risks = server.inspect()
    frontier = RedisFrontier(server, member)
    for risk in risks:
        logger.warning("%s", risk)
    return frontier


def stored_note(config: Config, settings: BaseSettings, domain: str, name: str) -> bytes | None:
    """Reads the frontier without opening it, so it works beside a crawl."""
    if not config.uses_redis:
        return read_note(config.state_dir / FILE_NAME, domain, name)
    with closing(redis_server(config, settings)) as server:
        return server.peek(f"domain:{domain}:notes", name)


def feed_key(spider: Spider, settings: BaseSettings) -> str:
    """Named as scrapy-redis names it."""
    key = getattr(spider, "redis_key", None) or settings.get("REDIS_START_URLS_KEY")
    return str(key or "%(name)s:start_urls") % {"name": spider.name}
