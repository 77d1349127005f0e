"""Each frontier's steady clock, under a wall clock that is set."""

import time
from dataclasses import replace

import pytest
from redis import Redis

from crawler.frontier.interface import QueueEntry

DAY = 86400


@pytest.fixture
def step_clock(request, monkeypatch):
    """Redis's clock cannot be set, but to the script a change of its skew is the same."""

    def step(seconds):
        if request.node.callspec.params["open_frontier"] == "local":
            before = time.time
            monkeypatch.setattr(time, "time", lambda: before() + seconds)
        else:
            with Redis.from_url(request.getfixturevalue("redis").url) as client:
                client.hincrbyfloat("treadlight:meta", "skew", seconds)

    return step


async def pause_for_a_minute(frontier):
    now = frontier.now()
    frontier.add(QueueEntry("paused.example", 1, b"{}"))
    frontier.settle(
        "paused.example", None, lambda gate: replace(gate, last_ended_at=now, paused_until=now + 60)
    )
    await frontier.take(0)


@pytest.mark.parametrize("step", [DAY, -DAY])
async def test_a_step_neither_ends_a_pause_nor_lengthens_it(open_frontier, step_clock, step):
    frontier = await open_frontier()
    await pause_for_a_minute(frontier)

    step_clock(step)

    taken = await frontier.take(1)
    assert not taken.grants and 30 < taken.wait <= 60.1
    assert frontier.wall() == pytest.approx(time.time(), abs=5)
    await frontier.close()


async def test_waits_stored_a_day_ahead_keep_their_own_length(open_frontier, step_clock):
    step_clock(DAY)
    ahead = await open_frontier()
    await pause_for_a_minute(ahead)
    now = ahead.now()
    ahead.add(QueueEntry("open.example", 2, b"{}", wait=0.001))
    ahead.settle("open.example", None, lambda gate: replace(gate, last_ended_at=now, next_at=now))
    await ahead.close()
    step_clock(-DAY)

    for _ in range(2):
        frontier = await open_frontier()
        time.sleep(0.05)
        taken = await frontier.take(5)
        assert [permit.domain for permit, _ in taken.grants] == ["open.example"]
        assert 30 < taken.wait <= 60.1
        assert frontier.wall() == pytest.approx(time.time(), abs=5)
        await frontier.close()
