"""Each strategy's distribution over a simulated day, at a request a minute."""

from collections import Counter
from itertools import pairwise
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from proxies.pool import Pool, PoolRules, Wishes
from proxies.proxy import Proxy
from proxies.standing import Standing
from proxies.strategies import STRATEGIES, health_score

NOW = 1_000_000
DAY = range(NOW, NOW + 86400, 60)
every_strategy = pytest.mark.parametrize("strategy", STRATEGIES)


def member(number, provider=None, country=None, **fields):
    proxy = Proxy("p.test", number, provider=provider, country_code=country, id=number)
    return Standing(proxy, number, **fields)


def pool_of(strategy, *members, **rules):
    return Pool(members, PoolRules(strategy, **rules), NOW, Random(1))


def use(pool, now, **wishes):
    standing = pool.pick(now, Wishes(**wishes))
    if standing:
        standing.succeed(now, standing.average_ms or 100)
        pool.release(standing)
    return standing and standing.proxy.id


def a_day_of(pool):
    return [use(pool, now) for now in DAY]


def test_lru_is_exactly_even():
    assert a_day_of(pool_of("lru", *map(member, range(1, 7)))) == [1, 2, 3, 4, 5, 6] * 240


def test_random_takes_one_of_the_three_least_recently_used():
    picks = a_day_of(pool_of("random", *map(member, range(1, 7))))
    assert all(len(set(picks[n : n + 4])) == 4 for n in range(len(picks) - 4))
    assert all(200 < count < 280 for count in Counter(picks).values())
    assert len(set(pairwise(picks))) == 30


def test_health_shares_requests_by_score_and_starts_with_the_best():
    poor = member(1, successes=50_000, failures=50_000, average_ms=6000)
    good = member(2, successes=100_000, average_ms=200)
    picks = a_day_of(pool_of("health", poor, good))
    assert picks[0] == 2
    assert picks.count(2) / picks.count(1) == pytest.approx(85 / 35, rel=0.02)


@pytest.mark.parametrize(
    ("fields", "score"),
    [
        ({}, 25 + 15 + 20),
        ({"successes": 9, "failures": 1, "average_ms": 500, "last_used_at": NOW}, 45 + 30 + 5),
        ({"successes": 1, "average_ms": 1000, "last_used_at": NOW - 3601}, 50 + 25 + 10),
        ({"successes": 1, "average_ms": 2000, "last_used_at": NOW - 6 * 3600}, 50 + 20 + 15),
        ({"successes": 1, "average_ms": 5000, "last_used_at": NOW - 7 * 3600}, 50 + 10 + 20),
        ({"failures": 1, "average_ms": 5001, "last_used_at": NOW - 3600}, 0 + 5 + 5),
    ],
)
def test_health_score(fields, score):
    assert health_score(member(1, **fields), NOW) == score


def test_geo_changes_provider_and_country_each_time():
    places = {1: "aX", 2: "aX", 3: "bY", 4: "bY", 5: "cZ", 6: "cZ"}
    picks = a_day_of(pool_of("geo", *(member(n, *place) for n, place in places.items())))
    assert all(places[one] != places[two] for one, two in pairwise(picks))
    assert all(238 < count < 242 for count in Counter(picks).values())


def test_geo_relaxes_to_either_and_then_to_lru():
    either = pool_of("geo", member(1, "a", "X"), member(2, "a", "X"), member(3, "a", "Y"))
    assert a_day_of(either)[:4] == [1, 3, 2, 3]
    assert a_day_of(pool_of("geo", member(1), member(2), member(3)))[:4] == [1, 2, 3, 1]


@every_strategy
def test_a_lower_tier_waits_until_the_upper_has_none(strategy):
    members = member(1, priority=1), member(2, priority=1), member(3, priority=9)
    assert set(a_day_of(pool_of(strategy, *members))) == {1, 2}
    members = member(1, priority=1, trial_at=1e12), member(3, priority=9)
    assert set(a_day_of(pool_of(strategy, *members))) == {3}


@every_strategy
def test_a_revisit_takes_another_proxy(strategy):
    pool, last_visits = pool_of(strategy, *map(member, range(1, 4))), {}
    for number, now in enumerate(DAY):
        before = last_visits.get(number % 6)
        last_visits[number % 6] = use(pool, now, last_visit=before)
        assert last_visits[number % 6] != before


@every_strategy
def test_a_country_restricts_the_pool(strategy):
    members = member(1, country="DE"), member(2, country="FR"), member(3)
    assert set(a_day_of(pool_of(strategy, *members, country="DE"))) == {1}


@every_strategy
def test_a_session_keeps_its_proxy_until_that_is_benched(strategy):
    pool = pool_of(strategy, *map(member, range(1, 5)))
    (mine,) = {use(pool, now, session="cart") for now in DAY[:100]}
    for _ in range(5):
        pool.standings[mine].fail(DAY[100])
    pool.refile(pool.standings[mine])
    (replacement,) = {use(pool, now, session="cart") for now in DAY[100:]}
    assert replacement != mine


@given(
    st.sampled_from(list(STRATEGIES)),
    st.integers(1, 8),
    st.lists(st.floats(0, 900), min_size=40, max_size=40),
)
def test_no_hour_holds_more_than_the_budget(strategy, budget, gaps):
    pool, now, times = pool_of(strategy, member(1), member(2), hourly_budget=budget), NOW, {}
    for gap in gaps:
        now += gap
        if (proxy_id := use(pool, now)) is None:
            assert now < pool.next_rested().rests_until <= now + 3660
            now = pool.next_rested().rests_until
            proxy_id = use(pool, now)
        times.setdefault(proxy_id, []).append(now)
    assert None not in times
    for used in times.values():
        assert all(late - early >= 3600 for early, late in zip(used, used[budget:], strict=False))
