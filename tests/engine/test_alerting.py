import asyncio
from itertools import accumulate, chain
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from crawler.config.domains import Domains
from crawler.config.schema import Config
from crawler.engine.background import alerting
from tests.support.coroutines import run


def test_only_checks_that_stay_slow_put_off_the_next(monkeypatch):
    took, rests = [60, 0, 1, 2], []
    clock = accumulate(chain.from_iterable((0, each) for each in took))
    monkeypatch.setattr(alerting, "time", SimpleNamespace(monotonic=clock.__next__))
    monkeypatch.setattr(alerting, "Watchdog", Mock())
    monkeypatch.setattr(alerting, "Thread", lambda target, **_: Inline(target))

    class Inline:
        def __init__(self, target):
            self.start, self.is_alive = target, lambda: False

    class Sleeper:
        async def sleep(self, seconds):
            rests.append(seconds)
            if len(rests) > len(took):
                raise asyncio.InvalidStateError

    monkeypatch.setattr(alerting, "Sleeper", Sleeper)
    with pytest.raises(asyncio.InvalidStateError):
        run(alerting.Alerting(Domains(Config()), None, Mock()).keep_checking())
    assert rests == [30, 30, 30, 30, 300]
