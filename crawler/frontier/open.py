"""Opens the frontier that the config asks for."""

from __future__ import annotations

import logging
from contextlib import closing
from typing import TYPE_CHECKING

from scrapy import Spider
from scrapy.settings import BaseSettings

from crawler.config.schema import Config
from crawler.frontier.interface import Frontier, Membership
from crawler.frontier.local.journal import FILE_NAME, SKEW_NOTE, read_note

if TYPE_CHECKING:  # redis is slow to import.
    from crawler.frontier.redis.server import Server

logger = logging.getLogger(__name__)


def redis_server(config: Config, settings: BaseSettings) -> Server:
    from crawler.frontier.redis.client import open_client
    from crawler.frontier.redis.server import Server

    return Server(open_client(config.redis_url, settings))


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


def stored_skew(config: Config, settings: BaseSettings) -> float:
    """How far the times in notes are ahead of the wall clock."""
    if not config.uses_redis:
        return float(read_note(config.state_dir / FILE_NAME, *SKEW_NOTE) or 0)
    with closing(redis_server(config, settings)) as server:
        return float(server.peek("meta", "skew") or 0)


def feed_key(spider: Spider | type[Spider], settings: BaseSettings) -> str:
    """Named as scrapy-redis names it."""
    key = getattr(spider, "redis_key", None) or settings.get("REDIS_START_URLS_KEY")
    return str(key or "%(name)s:start_urls") % {"name": spider.name}
