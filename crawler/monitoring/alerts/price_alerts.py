"""Sends the events of `alerts.rules`, for a crawl or for `serve`."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from threading import Event, Thread

from sqlalchemy import Engine

from crawler.config.schema import PriceRule
from crawler.db.events.listed import judge_postponed
from crawler.errors import ServiceUnavailable
from crawler.monitoring.alerts.outbox import Outbox
from crawler.monitoring.alerts.recipients import rule_recipients
from crawler.monitoring.words import plural

logger = logging.getLogger(__name__)

_LOOK_EVERY = 1.0
_SECONDS_TO_STOP = 3.0
_REST_PER_SECOND_OF_WORK = 50


class PriceAlerts:
    """Each recipient has a thread while it has events, so that one that hangs holds up no other.

    All are daemons, which cannot keep the process from exiting.
    """

    def __init__(
        self, engine: Engine, rules: Callable[[], Sequence[PriceRule]], *, visited_since: float = 0
    ) -> None:
        """Until `finish`, an offer from before `visited_since` is left to its coming visit."""
        self._engine = engine
        self._rules = rules
        self._visited_since = visited_since
        self._is_finishing, self._is_over = Event(), Event()
        self._senders: dict[str, Thread] = {}
        self._thread = Thread(target=self._run, name="price-alerts", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def finish(self) -> None:
        """Sends what is left, with one more try for a recipient that has failed. Does not block."""
        self._is_finishing.set()

    @property
    def is_busy(self) -> bool:
        return self._thread.is_alive()

    def stop(self, patience: float) -> None:
        """Starts no further message, and waits so long for those on their way."""
        self._is_over.set()
        self._is_finishing.set()
        self._thread.join(patience)
        with _never_failing():
            if self._rules() and (waiting := self._outbox().waiting()):
                left = plural(waiting, "price event")
                logger.warning("Not sent yet: %s. The next crawl or `serve` goes on", left)

    @contextmanager
    def running(self) -> Iterator[None]:
        self.start()
        try:
            yield
        finally:
            self.stop(_SECONDS_TO_STOP)

    def _run(self) -> None:
        rest = _LOOK_EVERY
        while not self._is_finishing.wait(rest):
            started = time.monotonic()
            with _never_failing():
                self._look(self._visited_since)
            rest = max(_LOOK_EVERY, (time.monotonic() - started) * _REST_PER_SECOND_OF_WORK)
        with _never_failing():
            self._send_the_rest()

    def _send_the_rest(self) -> None:
        """Waits for other processes' claims too: one that has died leaves its queue to us."""
        at_once = True
        while self._rules() and not self._is_over.is_set():
            self._look(0, at_once=at_once)
            for sender in self._senders.values():
                sender.join()
            if not self._outbox().is_under_way():
                return
            at_once = False
            self._is_over.wait(_LOOK_EVERY / 4)
        for sender in self._senders.values():
            sender.join()

    def _look(self, visited_since: float, *, at_once: bool = False) -> None:
        if not (rules := self._rules()):
            return
        judge_postponed(self._engine, rules, visited_since)
        outbox = self._outbox()
        for recipient in outbox.ready(at_once=at_once):
            sender = self._senders.get(recipient.key)
            if not (sender and sender.is_alive()):
                send = partial(outbox.deliver_to, recipient, at_once=at_once, stop=self._is_over)
                sender = Thread(target=_never_failing()(send), name="price-sender", daemon=True)
                self._senders[recipient.key] = sender
                sender.start()

    def _outbox(self) -> Outbox:
        return Outbox(self._engine, rule_recipients(self._rules()), time.time)


@contextmanager
def _never_failing() -> Iterator[None]:
    try:
        yield
    except ServiceUnavailable:
        pass  # Others report outages, and the events are still there afterwards.
    except Exception:
        logger.exception("Price events could not be sent")
