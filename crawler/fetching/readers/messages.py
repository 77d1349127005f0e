"""What a crawl and its readers say to each other."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from logging import LogRecord
from typing import Any, NamedTuple

from crawler import pickles
from crawler.config.fields import FieldRule
from crawler.config.markers import Marker
from crawler.config.schema import DomainOptions


class Hello(NamedTuple):
    """A reader's first message."""

    pid: int
    code_hash: bytes


@dataclass(slots=True)
class Answer:
    """What a call returned or raised, and what it logged."""

    value: Any = None
    error: Exception | None = None
    log: list[LogRecord] = field(default_factory=list)


def framed(message: object) -> bytes:
    return pickles.framed(message, _Pickler)


class _ReadingOptions(NamedTuple):
    """All that a reader gets of a domain's options. The rest may be huge, or secret."""

    fields: dict[str, FieldRule]
    ignore: tuple[str, ...]
    blocked_if: tuple[Marker, ...]
    not_blocked_if: tuple[Marker, ...]


def _reduced(options: DomainOptions) -> tuple[Callable[..., _ReadingOptions], tuple[bytes]]:
    """Both ends keep what they made of it last time, since rules are slow to compile."""
    selectors = options.ignore, options.blocked_if, options.not_blocked_if
    return _unpickled, (_pickled(tuple(options.fields.items()), selectors),)


@lru_cache(maxsize=1024)
def _pickled(rules: tuple[tuple[str, FieldRule], ...], selectors: object) -> bytes:
    written = {name: rule.model_dump(by_alias=True, exclude_defaults=True) for name, rule in rules}
    return pickle.dumps((written, selectors))


@lru_cache(maxsize=1024)
def _unpickled(pickled: bytes) -> _ReadingOptions:
    written, selectors = pickle.loads(pickled)
    rules = {name: FieldRule.model_validate(rule) for name, rule in written.items()}
    return _ReadingOptions(rules, *selectors)


class _Pickler(pickle.Pickler):
    dispatch_table = {DomainOptions: _reduced}  # noqa: RUF012
