"""Pools that are too large to be read ahead, or to be held as standings."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from crawler.config.domains import Domains
from crawler.config.schema import Config
from crawler.db.pools import manage, reader, steps
from crawler.db.pools.store import domain_names, import_proxies, pools_revision
from crawler.errors import BadInput, ServiceUnavailable
from crawler.fetching import pool_registry
from crawler.fetching.pool_registry import PoolRegistry
from crawler.politeness.ticket import Ticket
from proxies.pool import Wishes
from proxies.proxy import Proxy
from proxies.standing import DEFAULT_POOL, FIRST_COOLDOWN
from tests.db.samples import run_sql
from tests.support.coroutines import run

A, B, C = "a.example", "b.example", "c.example"
MANY = [Proxy("127.0.0.1", n, country_code="DE" if n <= 150 else "FR") for n in range(1, 301)]


@pytest.fixture(autouse=True)
def nothing_read_ahead(monkeypatch):
    monkeypatch.setattr(reader, "READ_AHEAD_UP_TO", 0)


def registry(engine, **config):
    domains = Domains(Config.model_validate(config), domain_names(engine))
    return PoolRegistry(engine, domains, "worker", time.time)


def loaded(pools, domain):
    return pools.loaded(lambda: pools.of(domain))


def picks(pool, count, **wishes):
    ids = []
    for _ in range(count):
        if standing := pool.pick(time.time(), Wishes(**wishes)):
            pool.release(standing)
        ids.append(standing and standing.proxy.id)
    return ids


def test_a_pool_is_read_when_needed_and_a_change_reaches_only_those_it_concerns(engine):
    import_proxies(engine, MANY, [A, B, C])
    pools, changed = registry(engine), []
    pools.on_change = lambda domain, pool: changed.append(domain)
    assert not pools.for_request(f"http://www.{A}/", Ticket()).is_loaded
    assert pools.loading() == [A]
    a, b = loaded(pools, A), loaded(pools, B)
    assert (a.active, picks(a, 2), pools.loading()) == (300, [1, 2], [])
    assert len(a.made) < 50

    manage.disable(engine, [3], [A])
    pools.refresh()
    assert (changed, a.active, picks(a, 1), b.active) == ([A], 299, [4], 300)
    assert a.standings[200].proxy is b.standings[200].proxy

    manage.delete_proxies(engine, [5])
    manage.set_rotating(engine, [6], True)
    pools.refresh()
    assert (picks(a, 1), b.active, b.standings[6].proxy.is_rotating) == ([6], 299, True)
    assert not pools.of(C).is_loaded


def test_an_edit_to_the_config_reaches_only_the_pools_that_it_concerns(engine):
    import_proxies(engine, MANY, [A, B])
    domains = Domains(Config(), domain_names(engine))
    pools, changed = PoolRegistry(engine, domains, "worker", time.time), []
    a, _, c = (loaded(pools, domain) for domain in (A, B, C))
    pools.on_change = lambda domain, pool: changed.append(domain)

    def edit(options):
        changed.clear()
        domains.take_up(Config.model_validate({"domains": options}))
        pools.follow_config(pools.usage_under(domains))
        return changed

    assert edit({A: {"country": "FR"}, B: {"request_delay": 9}}) == [A]
    assert (a.active, c) == (150, None)
    assert edit({A: {"country": "FR"}, C: {"require_proxy": True}}) == [C]
    assert pools.of(C).active == 0
    assert edit({}) == [A, C]
    assert (a.active, pools.of(C)) == (300, None)


def test_the_rotation_goes_on_where_the_last_run_left_it(engine):
    import_proxies(engine, MANY, [A])
    soon = datetime.now(UTC) + timedelta(seconds=FIRST_COOLDOWN)
    for change in (
        "last_used_at = '2026-01-02 00:00:00' WHERE proxy_id <= 100",
        "last_used_at = '2026-01-01 00:00:00' WHERE proxy_id > 200",
        "is_active = false WHERE proxy_id = 150",
        f"is_active = false, trial_at = '{soon.isoformat(' ')}' WHERE proxy_id = 250",
        "priority = 9 WHERE proxy_id = 50",
    ):
        run_sql(engine, f"UPDATE domain_proxies SET {change}")
    pool = loaded(registry(engine), A)
    assert (len(pool.standings), pool.active, picks(pool, 1, keep=280)) == (299, 298, [280])
    order = [n for n in (*range(101, 301), *range(1, 101)) if n not in (50, 150, 250, 280)]
    assert picks(pool, 2 * 297) == [*order, 280] * 2


@pytest.mark.parametrize("strategy", ["lru", "random", "health", "geo"])
def test_every_strategy_spends_the_budget_of_every_proxy(engine, strategy):
    import_proxies(engine, MANY, [DEFAULT_POOL])
    manage.disable(engine, [7], [A])
    options = {"strategy": strategy, "max_requests_per_proxy_per_hour": 1}
    pools = registry(engine, domains={A: options, B: options | {"country": "FR"}})
    *ids, last = picks(loaded(pools, A), 300)
    assert (sorted(ids), last) == ([n for n in range(1, 301) if n != 7], None)
    assert set(picks(loaded(pools, B), 151)) == {*range(151, 301), None}
    if strategy == "geo":
        assert [n <= 150 for n in ids[:100]] == [True, False] * 50


def test_a_domain_waits_through_an_outage_until_max_wait(engine, monkeypatch):
    def fail(*_):
        raise ServiceUnavailable("the database is down")

    import_proxies(engine, MANY, [A])
    pools = registry(engine, max_wait=0.05)
    monkeypatch.setattr(reader.PoolReader, "read", fail)
    monkeypatch.setattr(pool_registry, "_REFRESH_EVERY", 0.01)
    assert not pools.are_loaded(A)
    with pytest.raises(ServiceUnavailable):
        run(pools.follow_database())
    assert not pools.for_request(f"http://{A}/", Ticket()).is_loaded


def test_past_the_limit_pools_may_change_but_not_grow(engine, monkeypatch):
    import_proxies(engine, MANY[:6], [A, B])
    monkeypatch.setattr(steps, "MAX_ASSIGNMENTS", 10)
    before = pools_revision(engine)
    with pytest.raises(BadInput, match=r"19 pairs.*--default"):
        import_proxies(engine, MANY[:7], [C])
    with pytest.raises(BadInput, match="default pool"):
        manage.assign(engine, None, [C])
    assert (pools_revision(engine), domain_names(engine)) == (before, [A, B])
    assert import_proxies(engine, MANY[:6], [A, B]).assigned == 0
    assert import_proxies(engine, MANY[6:12], [A], replace=True).added == 6
    assert import_proxies(engine, MANY, [DEFAULT_POOL]).assigned == 300
    with pytest.raises(BadInput, match="default pool"):
        manage.disable(engine, None, [C])
    assert loaded(registry(engine), A).active == 6
