from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from crawler.db.pools.store import (
    ImportResult,
    domain_names,
    import_proxies,
    pools_revision,
    register_domains,
)
from crawler.db.write.records import ProxyBenchRecord, ProxyUseRecord
from crawler.errors import BadInput
from proxies.proxy import Proxy
from tests.db.samples import DOMAIN, NOON, load_pools, pool, rows, run_sql

A, B, C = (Proxy("gateway.example", port) for port in (1, 2, 3))


def members(engine):
    return {name: [s.proxy for s in standings] for name, standings in load_pools(engine).items()}


def test_importing_twice_changes_nothing(engine):
    def everything():
        tables = ("installation", "domains", "proxies", "domain_proxies")
        return [rows(engine, table) for table in tables]

    assert import_proxies(engine, [A, B, A], ["Shop.Example."]) == ImportResult(2, 0, 2, 0)
    before = everything()
    again = import_proxies(engine, [A, B], [DOMAIN], replace=True, priority=1)
    assert (again, everything()) == (ImportResult(0, 2, 0, 0), before)


def test_credentials_tell_proxies_apart(engine):
    logins = [(None, None), ("me", None), ("me", "one"), ("me", "two"), ("you", "two")]
    proxies = [replace(A, username=user, password=password) for user, password in logins]
    import_proxies(engine, proxies, [DOMAIN])
    assert members(engine) == {DOMAIN: proxies}


def test_details_are_filled_in_and_never_blanked(engine):
    import_proxies(engine, [replace(A, provider="acme")], [DOMAIN], priority=2)
    import_proxies(engine, [replace(A, country_code="DE")], [])
    [standing] = load_pools(engine)[DOMAIN]
    assert (standing.proxy.provider, standing.proxy.country_code) == ("acme", "DE")
    assert standing.priority == 2


def test_replace_touches_only_the_named_domains(engine):
    import_proxies(engine, [A, B], ["a.example", "b.example"])
    assert import_proxies(engine, [B, C], ["a.example"], replace=True) == ImportResult(1, 1, 1, 1)
    pools = members(engine)
    assert pools == {"a.example": [B, C], "b.example": [A, B]}
    assert pools["a.example"][0] is pools["b.example"][1]


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM domain_proxies",
        "DELETE FROM proxies",
        "UPDATE proxies SET is_active = false",
        "UPDATE domain_proxies SET is_active = false",
    ],
)
def test_an_emptied_pool_is_still_a_pool(engine, change):
    register_domains(engine, ["direct.example"])
    pool(engine)
    run_sql(engine, change)
    assert load_pools(engine) == {DOMAIN: []}


def test_an_assignment_made_in_plain_sql_is_a_pool(engine):
    run_sql(engine, f"INSERT INTO domains (domain_name) VALUES ('{DOMAIN}')")
    run_sql(engine, "INSERT INTO proxies (proxy_url, proxy_port) VALUES ('gateway.example', 1)")
    run_sql(engine, "INSERT INTO domain_proxies (domain_id, proxy_id) VALUES (1, 1)")
    assert members(engine) == {DOMAIN: [A]}
    run_sql(engine, "DELETE FROM domains")
    assert rows(engine, "domain_proxies") == []


def test_the_revision_follows_operators_and_not_the_crawl(engine, write):
    at_first = pools_revision(engine)
    [key] = pool(engine)
    after_import = pools_revision(engine)
    write(ProxyUseRecord(key, NOON, False), ProxyBenchRecord(key, "dead", NOON))
    register_domains(engine, ["new.example"])
    assert at_first < after_import == pools_revision(engine)


def test_a_bad_domain_imports_nothing(engine):
    with pytest.raises(BadInput, match="not a domain"):
        import_proxies(engine, [A], [DOMAIN, "https://shop.example/"])
    assert rows(engine, "proxies") == rows(engine, "domains") == []


def test_simultaneous_imports_and_registrations_add_each_row_once(engine):
    names = [f"shop{n:02}.example" for n in range(40)]

    def start_up(_):
        register_domains(engine, names)
        return import_proxies(engine, [A, B], names).added

    with ThreadPoolExecutor(4) as threads:
        assert sum(threads.map(start_up, range(4))) == 2
    assert domain_names(engine) == names
    assert members(engine) == {name: [A, B] for name in names}
