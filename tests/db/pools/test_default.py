import pytest
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from crawler.client import ProxyService
from crawler.config.domains import Domains
from crawler.config.schema import Config
from crawler.db.models import AssignmentRow
from crawler.db.pools import manage
from crawler.db.pools.reports import list_proxies, with_default_totals
from crawler.db.pools.store import domain_names, import_proxies, register_domains
from crawler.db.read import admin_rows
from crawler.db.sql.columns import utc
from crawler.db.sql.transactions import read_value, reading
from crawler.db.write.records import ProxyUseRecord
from crawler.errors import BadInput
from crawler.fetching.pool_registry import PoolRegistry
from crawler.fetching.proxy_health import count_failure, count_success
from crawler.monitoring.alerts.queries import take_snapshot
from crawler.monitoring.alerts.rules import findings
from crawler.monitoring.overview import Survey
from proxies.proxy import Proxy
from proxies.standing import DEFAULT_POOL, FAILURES_TO_BENCH
from tests.db.samples import NOON

A, B = "a.example", "b.example"
CONFIG = Config.model_validate({})
THREE = [Proxy("127.0.0.1", port) for port in (1, 2, 3)]


def registry(engine):
    return PoolRegistry(engine, Domains(CONFIG), "worker", lambda: NOON)


def members(pools, host):
    pools.refresh()
    pool = pools.of_host(host)
    return pool and sorted(pool.standings)


def bench(pools, write, domain, proxy_id):
    pool = pools.of(domain)
    for _ in range(FAILURES_TO_BENCH):
        write(*count_failure(pool, pool.standings[proxy_id], NOON, domain, "refused"))


def states(engine, domain):
    return [entry.state for entry in list_proxies(engine, [domain])]


def test_it_serves_each_domain_that_has_no_pool_and_never_lets_one_go_direct_unasked(engine):
    pools = registry(engine)
    assert members(pools, A) is None
    import_proxies(engine, THREE[:2], [DEFAULT_POOL])
    assert members(pools, A) == members(pools, "www.later.example") == [1, 2]
    import_proxies(engine, THREE[2:], [B])
    assert members(pools, f"www.{B}") == [3]
    manage.unassign(engine, None, [B])
    assert members(pools, B) == []
    manage.go_direct(engine, [B])
    assert members(pools, B) is None
    manage.use_default(engine, [B])
    assert members(pools, B) == [1, 2]
    manage.delete_proxies(engine, None)
    assert members(pools, A) == []
    manage.go_direct(engine, [DEFAULT_POOL])
    assert members(pools, A) is None
    assert domain_names(engine) == [B]


def test_a_bench_is_one_domains_and_only_a_used_pair_takes_a_row(engine, write):
    import_proxies(engine, THREE, [DEFAULT_POOL])
    register_domains(engine, [B])
    pools = registry(engine)
    bench(pools, write, A, 1)
    assert read_value(engine, select(func.count(AssignmentRow.id))) == 4
    assert states(engine, A) == ["benched", "active", "active"]
    assert states(engine, B) == states(engine, "unseen.example") == ["active"] * 3
    for each in (pools, registry(engine)):
        assert (each.of(A).active, each.of(B).active) == (2, 3)
    sizes = {d.name: d.proxies for d in Survey(engine, CONFIG, utc(NOON)).overviews()}
    assert sizes == {A: (3, 2, 1), B: (3, 3, 0)}
    with reading(engine) as connection:
        found = findings(take_snapshot(connection, CONFIG, NOON), CONFIG.alerts)
    assert [f.message for f in found if f.message] == [f"{A} has 2 active proxies, fewer than 3"]
    manage.enable(engine, [1], [DEFAULT_POOL])
    pools.refresh()
    assert pools.of(A).active == 3


def test_changes_to_it_reach_the_domains_that_have_used_it(engine, write):
    import_proxies(engine, THREE, [DEFAULT_POOL])
    pools = registry(engine)
    pool = pools.of(A)
    uses = [r for each in pool.standings.values() for r in count_success(pool, each, NOON, 5)]
    write(*uses)
    manage.set_priority(engine, [3], [DEFAULT_POOL], 1)
    manage.disable(engine, [2], [DEFAULT_POOL])
    manage.disable(engine, [1], [A])
    assert (members(pools, A), members(pools, B)) == ([3], [1, 3])
    assert pools.of(A).standings[3].priority == 1
    with pytest.raises(BadInput, match="uses the default one"):
        manage.unassign(engine, [3], [A])
    import_proxies(engine, THREE[:2], [DEFAULT_POOL], replace=True)
    assert (members(pools, A), members(pools, B)) == ([], [1])
    manage.assign(engine, [2], [A])
    assert write(*uses).rejected == 0  # They were on their way.
    assert [(e.id, e.success_count, e.is_default) for e in list_proxies(engine, [A])] == [
        (2, 0, False)
    ]


def test_its_totals_are_those_of_its_borrowers(engine, write):
    import_proxies(engine, THREE[:2], [DEFAULT_POOL], price_per_gb=2)
    manage.assign(engine, [1], ["own.example"])
    for domain, success in ((A, True), (B, None), ("own.example", True)):
        used = registry(engine).of(domain).standings[1].assignment
        write(ProxyUseRecord(used, NOON, success=success, bytes=10**9, requests=1))
    used, unused = with_default_totals(engine, list_proxies(engine, [DEFAULT_POOL]))
    assert (used.request_count, used.success_rate, used.cost) == (2, 50, 4)
    assert (used.last_used_at, unused.request_count) == (utc(NOON), 0)


def test_a_small_one_is_one_alert(engine, write):
    import_proxies(engine, THREE[:1], [DEFAULT_POOL])
    for pool in map(registry(engine).of, (A, B)):
        write(*count_success(pool, pool.standings[1], NOON, 5))
    with reading(engine) as connection:
        found = findings(take_snapshot(connection, CONFIG, NOON), CONFIG.alerts)
    said = [f.message for f in found if f.message]
    assert said == ["the default pool has 1 active proxy, fewer than 3"]


def test_the_proxy_service_hands_it_out(engine):
    import_proxies(engine, THREE, [DEFAULT_POOL])
    register_domains(engine, [A])
    [domain] = admin_rows.domains(engine)
    with Session(engine) as session:
        service = ProxyService(session, CONFIG)
        picked = [service.get_proxy_for_domain(domain["id"])["proxy_id"] for _ in range(4)]
    assert picked == [1, 2, 3, 1]
