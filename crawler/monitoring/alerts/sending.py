"""The only module that uses Apprise, which is slow to import."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING

from pydantic import SecretStr

from crawler.monitoring.alerts.store import AlertEvent

if TYPE_CHECKING:
    from apprise import Apprise

# Chat services read these as mentions, links and tags, even in what is sent as plain text.
_INERT = str.maketrans({"<": "\u2039", ">": "\u203a", "@": "@\u200b", "`": "'"})
_LOGGERS_THAT_QUOTE_URLS = ("apprise", "urllib3.connectionpool", "urllib3.connection")
_is_sending = ContextVar("is_sending", default=False)


def load() -> None:
    """Imports Apprise and its plugins."""
    is_valid(SecretStr("json://localhost"))


def is_valid(url: SecretStr) -> bool:
    with _unlogged():
        return bool(_client(url))


def longest_body(url: SecretStr) -> int:
    """In characters. Some services refuse a longer message."""
    with _unlogged():
        return min((service.body_maxlen for service in _client(url)), default=0)


def inert(text: str) -> str:
    return text.translate(_INERT).replace("](", "] (")


def send(url: SecretStr, event: AlertEvent) -> bool:
    body = inert(event.body)
    # Any of a hundred plugins may raise, in words that quote the URL.
    with _unlogged(), suppress(Exception):
        title = f"treadlight: {event.title}"
        return bool(_client(url).notify(body, title, event.level, body_format="text"))
    return False


def _client(url: SecretStr) -> Apprise:
    from apprise import Apprise, AppriseAsset

    asset = AppriseAsset(async_mode=False, interpret_emojis=False, interpret_escapes=False)
    client = Apprise(asset=asset)
    client.add([url.get_secret_value()])
    return client


@contextmanager
def _unlogged() -> Iterator[None]:
    for name in _LOGGERS_THAT_QUOTE_URLS:
        logging.getLogger(name).addFilter(_is_not_ours)
    token = _is_sending.set(True)
    try:
        yield
    finally:
        _is_sending.reset(token)


def _is_not_ours(record: logging.LogRecord) -> bool:
    return not _is_sending.get()
