import asyncio
import random

import pytest
from scrapy.utils.defer import deferred_f_from_coro_f

from crawler.engine.cohorts import MOST_BYTES, MOST_MEMBERS, Cohorts


async def steps_taken(sizes):
    cohorts, steps = Cohorts(), []

    async def member(number, size):
        async with cohorts.member(size) as end_step:
            steps.append(("first", number))
            await end_step()
            steps.append(("second", number))

    await asyncio.gather(*(member(number, size) for number, size in enumerate(sizes)))
    return steps


@pytest.mark.parametrize(
    ("sizes", "cohorts"),
    [
        ([1], [[0]]),
        ([1, 1, 1], [[0, 1, 2]]),
        ([1] * (MOST_MEMBERS + 1), [range(MOST_MEMBERS), [MOST_MEMBERS]]),
        ([MOST_BYTES // 2] * 3, [[0, 1], [2]]),
        ([1, MOST_BYTES + 1, 1], [[0], [1], [2]]),
    ],
)
@deferred_f_from_coro_f
async def test_members_go_in_step_in_order_of_arrival_and_within_the_bounds(sizes, cohorts):
    assert await steps_taken(sizes) == [
        (step, number) for cohort in cohorts for step in ("first", "second") for number in cohort
    ]


@pytest.mark.parametrize("seed", range(40))
@deferred_f_from_coro_f
async def test_members_that_fail_or_are_cancelled_at_any_moment_hold_nobody_up(seed):
    chance, cohorts, inside, crowds = random.Random(seed), Cohorts(), set(), []

    async def member(number, *, fails):
        async with cohorts.member(chance.choice([1, MOST_BYTES // 3])) as end_step:
            inside.add(number)
            crowds.append(len(inside))
            try:
                await end_step()
                if fails:
                    raise ValueError
            finally:
                inside.remove(number)
        return "done"

    async def crowd():
        tasks = []
        for number in range(80):
            tasks.append(asyncio.create_task(member(number, fails=chance.random() < 0.2)))
            if chance.random() < 0.3:
                await asyncio.sleep(0)
                chance.choice(tasks[-10:]).cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        return await member(80, fails=False)

    assert await asyncio.wait_for(crowd(), 30) == "done"
    assert 1 < max(crowds) <= MOST_MEMBERS
