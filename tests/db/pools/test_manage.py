import pytest

from crawler.db.pools import manage
from crawler.db.pools.names import find_proxies
from crawler.db.pools.reports import busiest_hour, list_proxies
from crawler.db.pools.store import import_proxies, pools_revision
from crawler.db.sql.columns import utc
from crawler.db.write.records import ProxyBenchRecord, ProxyUseRecord
from crawler.errors import BadInput
from proxies.proxy import Proxy
from tests.db.samples import DOMAIN, NOON, attempt, load_pools, pool


def test_an_unknown_proxy_changes_nothing(engine):
    pool(engine)
    with pytest.raises(BadInput, match="no proxy 9"):
        manage.assign(engine, [1, 9], ["other.example"])
    assert list(load_pools(engine)) == [DOMAIN]


def test_each_change_is_announced_once(engine):
    pool(engine, 2)
    for change in (
        lambda: manage.assign(engine, None, ["other.example"]),
        lambda: manage.set_priority(engine, [1], [DOMAIN], 1),
        lambda: manage.disable(engine, [1]),
        lambda: manage.enable(engine, [1]),
        lambda: manage.disable(engine, [1], [DOMAIN]),
        lambda: manage.unassign(engine, None, [DOMAIN]),
        lambda: manage.go_direct(engine, [DOMAIN]),
        lambda: manage.delete_proxies(engine, None),
    ):
        before = pools_revision(engine)
        change()
        change()
        assert pools_revision(engine) == before + 1
    assert load_pools(engine) == {"other.example": []}


def test_disable_cancels_the_trial_and_enable_clears_the_streak(engine, write):
    [key] = pool(engine)
    write(ProxyUseRecord(key, NOON, False), ProxyBenchRecord(key, "dead", NOON, 2))
    assert list_proxies(engine)[0].state == "benched"
    manage.disable(engine, [1], [DOMAIN])
    assert load_pools(engine) == {DOMAIN: []}
    manage.enable(engine, [1], [DOMAIN])
    [s] = load_pools(engine)[DOMAIN]
    assert (s.failures, s.failures_in_a_row, s.trial_at, s.failed_trials) == (1, 0, None, 0)
    assert s.revision == 2


def test_an_address_names_every_entry_on_its_gateway(engine):
    import_proxies(engine, [Proxy("gw.test", 1, "http", user) for user in "ab"], [])
    assert find_proxies(engine, ["gw.test:1"]) == [1, 2]
    with pytest.raises(BadInput) as error:
        find_proxies(engine, ["a:hunter2@gw.test:2"])
    assert "hunter2" not in str(error.value)


def test_cost_is_traffic_times_price(engine, write):
    import_proxies(engine, [Proxy("gw.test", 1)], [DOMAIN], price_per_gb=4)
    write(ProxyUseRecord(1, NOON, True, bytes=500_000_000))
    assert [(e.bytes, e.cost) for e in list_proxies(engine, [DOMAIN])] == [(500_000_000, 2)]


def test_the_busiest_hour_may_start_at_any_minute(engine, write):
    write(*(attempt(at=NOON + minute * 60) for minute in (0, 50, 65, 70, 200)))
    assert busiest_hour(engine, DOMAIN, utc(NOON)) == 3
