"""Keeps a crawl that stays up from giving the same warning at every visit."""

import logging
import time
from collections.abc import Callable

_DAY = 86_400
_REMEMBERED = 100_000


class DailyWarnings:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._since = clock()
        self._said: set[int] = set()

    def warn(self, logger: logging.Logger, message: str, *args: object) -> None:
        """A warning once a day, and at INFO in between."""
        if self._clock() - self._since >= _DAY or len(self._said) >= _REMEMBERED:
            self._since, self._said = self._clock(), set()
        key = hash(message % args)
        logger.log(logging.INFO if key in self._said else logging.WARNING, message, *args)
        self._said.add(key)
