"""What a bad proxy may cost when several requests are out, or in a later run."""

import pytest

from proxies.pool import Pool, Wishes
from proxies.proxy import Proxy
from proxies.standing import FAILURES_TO_BENCH, Standing


def standing(number, **history):
    return Standing(Proxy("127.0.0.1", number, id=number), number, **history)


@pytest.mark.parametrize("wishes", [Wishes(), Wishes(session="cart"), Wishes(keep=1)])
def test_the_only_proxy_gets_five_requests_once_it_dies(wishes):
    only = standing(1, last_success_at=1)
    pool, sent = Pool([only]), 0
    while pool.active:
        while only.in_flight < 4 and pool.pick(2, wishes):
            sent += 1
        only.fail(2)
        pool.release(only)
        pool.refile(only)
    assert sent == FAILURES_TO_BENCH


def test_a_session_leaves_a_proxy_that_failed_it_before_ever_working():
    pool = Pool([standing(1), standing(2)])
    first = pool.pick(1, Wishes(session="cart"))
    assert pool.pick(1, Wishes(session="cart")) is first
    assert pool.pick(2, Wishes(session="cart", failed=[first.proxy.id])) is not first


def test_the_first_witness_of_a_run_is_one_that_worked_in_the_last():
    pool = Pool([standing(1), standing(2), standing(3, successes=9)])
    assert pool.pick(1, Wishes(failed=[1], witness=True)).proxy.id == 3
