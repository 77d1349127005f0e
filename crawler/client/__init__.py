"""The crawl's manners from plain Python. docs/python.md has examples."""

from crawler.client.errors import FetchError, HaltError, NoProxyAvailableError
from crawler.client.fetcher import Fetcher
from crawler.client.proxy_service import ProxyService
from crawler.client.robots import (
    ProxyConfig,
    RobotsClient,
    load_proxy_config_from_json,
    load_run_config,
    make_robots_client,
)
from crawler.client.scheduler import DomainScheduler

__all__ = [
    "DomainScheduler",
    "FetchError",
    "Fetcher",
    "HaltError",
    "NoProxyAvailableError",
    "ProxyConfig",
    "ProxyService",
    "RobotsClient",
    "load_proxy_config_from_json",
    "load_run_config",
    "make_robots_client",
]
