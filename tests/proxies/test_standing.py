import pytest

from proxies.proxy import Proxy
from proxies.standing import Standing


@pytest.mark.parametrize(("stored", "expected"), [(1200, 1700), (1000 + 86400, 1500)])
def test_a_stored_bench_is_never_longer_than_its_cool_down(stored, expected):
    standing = Standing(Proxy("127.0.0.1", 1), 1, last_used_at=stored, trial_at=stored)
    standing.move_to_clock(now=1500, skew=500)
    assert (standing.trial_at, standing.last_used_at) == (expected, 1500)
