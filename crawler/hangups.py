"""SIGHUP, which has a watch or `serve` read its files again. Windows has none."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_listeners: list[Callable[[], object]] = []


def ignore_hangups() -> None:
    """While a process starts, before it listens for them. Its children inherit this."""
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, signal.SIG_IGN)


@contextmanager
def on_hangup(listener: Callable[[], object]) -> Iterator[None]:
    """One handler serves all the crawlers of a process. It stays, so that shutdown is safe too."""
    if hasattr(signal, "SIGHUP") and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGHUP, _tell_listeners)
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


def _tell_listeners(_number: int, _frame: object) -> None:
    for listener in _listeners:
        listener()
