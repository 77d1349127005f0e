"""Settings of the whole process, which only a command may change."""

import gc
import sys
from contextlib import suppress

from scrapy import signals
from scrapy.crawler import Crawler

# Pages make many short-lived objects and few cycles, so collecting often only costs time.
_GC_THRESHOLDS = (20_000, 20, 50)
_SWITCH_INTERVAL = 0.001
"""A thread may wait this long for the GIL after each system call. Python's 5 ms starve a writer."""
_OPEN_FILES = (65_536, 10_240)
"""The second is the most that macOS grants."""


def tune_for_crawling(crawler: Crawler) -> None:
    gc.freeze()
    gc.set_threshold(*_GC_THRESHOLDS)
    sys.setswitchinterval(_SWITCH_INTERVAL)
    crawler.signals.connect(_settle, signals.engine_started)
    _allow_many_connections()


def _settle() -> None:
    """Most modules, the config and the frontier are only loaded by now, and they stay."""
    gc.collect()
    gc.freeze()


def _allow_many_connections() -> None:
    """The usual soft limit, 1,024 or 256, is below what open and idle connections may take."""
    if sys.platform == "win32":
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for most in _OPEN_FILES:
        wanted = most if hard == resource.RLIM_INFINITY else min(most, hard)
        if 0 <= soft < wanted:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
                return
