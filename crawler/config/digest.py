"""A short name for a config's settings, by which workers tell whether they have the same."""

import hashlib
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from pydantic import BaseModel, SecretStr

from crawler.config.schema import Config
from crawler.config.watchlist import WatchlistRow
from crawler.errors import BadInput

_BYTES = 6
_OF_THE_MACHINE = frozenset(
    {"state_dir", "cache_dir", "chromium", "readers", "database_url", "redis_url"}
)


def settings_hash(config: Config) -> bytes:
    """Blocks. It covers secrets and is quick to guess at, so only `digest_of` it may be shown."""
    return hashlib.sha256(repr(_portable(config)).encode()).digest()


@lru_cache(maxsize=4)
def digest_of(settings: bytes, database_id: str) -> str:
    """Salted and slow, as a password's hash is."""
    salt = database_id.encode()
    return hashlib.scrypt(settings, salt=salt, n=2**12, r=8, p=1, dklen=_BYTES).hex()


def watchlist_digest(rows: Iterable[WatchlistRow]) -> str:
    """Of which product is listed where, and on what terms, in any order."""
    terms = (repr((r.product, r.url_key, r.our_price, r.target_price, r.gtin)) for r in rows)
    return hashlib.sha256("".join(sorted(terms)).encode()).digest()[:_BYTES].hex()


def _portable(value: object, key: str = "") -> object:
    """Without what differs between two machines that are set up alike, such as paths."""
    match value:
        case None | bool() | int() | float() | str():
            return float(value) if isinstance(value, int | float) else value
        case BaseModel():
            return [(k, _portable(each, k)) for k, each in value if k not in _OF_THE_MACHINE]
        case dict():
            return [(name, _portable(value[name])) for name in sorted(value)]
        case tuple() | list():
            return [_portable(each) for each in value]
        case Path():
            return _content_hash(value) if key == "urls_file" else True
        case SecretStr():
            return value.get_secret_value()
        case re.Pattern():
            return value.pattern
    return str(value)


def _content_hash(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
