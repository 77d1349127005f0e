"""The client that `redis_url` and scrapy-redis's settings describe."""

import os
from urllib.parse import urlsplit

import redis
from scrapy.settings import BaseSettings
from scrapy_redis.connection import get_redis_from_settings

from crawler.errors import BadInput
from crawler.frontier.redis import sentinel

_SOCKET_TIMEOUT = 10
_TLS_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_FORMS = (
    "write it like redis://:password@host:6379/0 or redis+sentinel://:password@host1,host2/name/0, "
    "with any of /?#@ in a password percent-encoded, and ssl_ options only after rediss"
)


def open_client(url: str | None, settings: BaseSettings) -> redis.Redis:
    """Not yet connected. `url` wins over the settings, which supply everything else."""
    try:
        client = _described(url or settings.get("REDIS_URL") or "", settings)
        pool = client.connection_pool
        pool.connection_class(**pool.connection_kwargs)  # Only this refuses an unknown option.
    except (ValueError, TypeError, redis.RedisError):  # Their text may quote the password.
        raise BadInput(f"redis_url is not valid; {_FORMS}") from None
    for option in _TLS_FILES:
        if (file := pool.connection_kwargs.get(option)) and not os.access(file, os.R_OK):
            raise BadInput(f"redis_url: cannot read {file}, which {option} names")
    return client


def _described(url: str, settings: BaseSettings) -> redis.Redis:
    timeouts = dict.fromkeys(("socket_timeout", "socket_connect_timeout"), _SOCKET_TIMEOUT)
    options = timeouts | {"retry_on_timeout": False} | settings.getdict("REDIS_PARAMS")
    _, _, after_host = url.partition("://")[2].partition("/")
    if not url.startswith("unix:") and "@" in urlsplit(f"/{after_host}").path:
        raise ValueError("the start of a password would be taken for the host, and be shown")
    if url.startswith(sentinel.SCHEMES):
        options.pop("redis_cls", None)
        return sentinel.sentinel_client(url, options)
    own = BaseSettings({name: settings[name] for name in settings if name.startswith("REDIS_")})
    own["REDIS_PARAMS"], own["REDIS_URL"] = options, url
    client: redis.Redis = get_redis_from_settings(own)
    return client
