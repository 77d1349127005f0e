"""A proxy's user name as screens show it: enough to tell logins on one gateway apart."""

import re

from crawler.db.models import ProxyRow
from crawler.db.sql.statements import AnyRow

HAS_PASSWORD = (
    ProxyRow.proxy_password.is_not(None) | ProxyRow.encrypted_password.is_not(None)
).label("has_password")
_KEY = re.compile(r"[A-Za-z0-9]{20,}|[0-9a-fA-F-]{36}")
_SHOWN_OF_A_KEY = 4


def shown_login(row: AnyRow) -> str | None:
    """Of a row with `proxy_username` and `HAS_PASSWORD`.

    Some providers take an API key as the user name, often with no password. Only its end shows.
    """
    username: str | None = row.proxy_username
    if not username:
        return None
    if not row.has_password:
        return _end_of(username)
    return _KEY.sub(lambda key: _end_of(key[0]), username)


def _end_of(key: str) -> str:
    return "…" + (key[-_SHOWN_OF_A_KEY:] if len(key) >= 4 * _SHOWN_OF_A_KEY else "")
