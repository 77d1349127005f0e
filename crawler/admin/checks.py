import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Event, Thread

from crawler.errors import TreadlightError

logger = logging.getLogger(__name__)
_SECONDS_TO_FINISH = 5


@dataclass
class Checks:
    """The server's checks for alerts, in a thread that outlasts their failures."""

    check: Callable[[], None]
    every: Callable[[], float]
    _woken: Event = field(default_factory=Event)
    _is_stopped: bool = False

    @contextmanager
    def running(self) -> Iterator[None]:
        # A daemon, so that a webhook that hangs cannot hold up the exit.
        thread = Thread(target=self._repeat, name="alerts", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._is_stopped = True
            self._woken.set()
            thread.join(_SECONDS_TO_FINISH)

    def check_soon(self) -> None:
        self._woken.set()

    def _repeat(self) -> None:
        while not self._is_stopped:
            try:
                self.check()
            except TreadlightError as error:
                logger.warning("Alerts were not checked: %s", error)
            except Exception:
                logger.exception("Alerts were not checked")
            self._woken.wait(self.every())
            self._woken.clear()
