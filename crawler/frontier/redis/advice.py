"""What an operator can do about an error of Redis."""

import ssl

import redis
from redis.exceptions import OutOfMemoryError

from crawler.errors import causes_of


def advice_for(error: BaseException) -> str:
    """redis-py hides the cause of a failed connection behind an error of its own."""
    for cause in causes_of(error):
        match cause:
            case ssl.SSLCertVerificationError():
                return "name its CA with ?ssl_ca_certs=FILE in redis_url, and its certified host"
            case ssl.SSLError():
                return "check the ssl_ options in redis_url, and that this port speaks TLS"
            case redis.AuthenticationError():
                return "check the user and password in redis_url"
            case ConnectionResetError():
                return "if it speaks TLS, begin redis_url with rediss"
            case OutOfMemoryError():
                return "raise its `maxmemory`, or free some"
            case redis.ReadOnlyError():
                return "name the primary in redis_url, or its Sentinels"
    is_up = isinstance(error, redis.ResponseError)
    return "see its log and settings" if is_up else "start it, or check redis_url"
