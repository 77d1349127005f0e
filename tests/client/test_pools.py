import logging
import multiprocessing
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext

import pytest
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from crawler.client import FetchError, NoProxyAvailableError, ProxyService
from crawler.db.connection import open_database
from crawler.db.models import AssignmentRow
from crawler.db.pools.store import import_proxies
from proxies.formats import parse_url
from proxies.proxy import Proxy
from tests.client.rotating import plain_engine, rotate
from tests.support.loopback import free_port
from tests.support.replies import Reply, content, redirect, robots

THREE = [Proxy("127.0.0.1", port, "http", "me", "s3cret") for port in (1, 2, 3)]


def store(url, proxies, domain="shop.example"):
    engine = open_database(url)
    import_proxies(engine, proxies, [domain])
    engine.dispose()


def pairs(url):
    engine = plain_engine(url)
    with engine.connect() as connection:
        rows = connection.execute(select(AssignmentRow).order_by(AssignmentRow.proxy_id)).all()
    engine.dispose()
    return rows


def entry_for(server, password="s3cret"):
    return Proxy("127.0.0.1", server.port, server.scheme, "me", password)


@pytest.fixture
def own_database(project):
    return f"sqlite:///{project.state_dir}/treadlight.db"


@pytest.fixture
def session(database_url):
    store(database_url, THREE)
    engine = plain_engine(database_url)
    with Session(engine) as session:
        yield session
    engine.dispose()


@pytest.mark.parametrize("tls", [False, True], ids=["http", "https"])
def test_fetcher_rotates_through_http_and_socks_proxies(
    web, fetcher_for, tinyproxy, microsocks, project, own_database, caplog, tls
):
    caplog.set_level(logging.DEBUG)
    site = web.site(fallback=content("ok"), tls=tls)
    servers = [tinyproxy("me", "s3cret"), microsocks("me", "s3cret:@/é")]
    dead = Proxy("127.0.0.1", free_port())
    store(own_database, [*(entry_for(s, s.password) for s in servers), dead], site.host)
    fetcher = fetcher_for(site, state_dir=project.state_dir, ca_file=web.ca_file)
    assert [fetcher.fetch(f"/{n}") for n in range(5)] == ["ok"] * 5
    assert Counter(visit.peer for visit in site.visits) == {s.outgoing: 3 for s in servers}
    assert [row.success_count for row in pairs(own_database)] == [3, 3, 0]
    assert pairs(own_database)[2].failure_count > 0
    assert "s3cret" not in caplog.text + str(project.log_lines())


@pytest.mark.parametrize("tls", [False, True], ids=["http", "https"])
def test_refused_passwords_are_never_shown_and_nothing_goes_direct(
    web, fetcher_for, tinyproxy, microsocks, project, own_database, caplog, tls
):
    caplog.set_level(logging.DEBUG)
    site = web.site(fallback=content("ok"), tls=tls)
    servers = [tinyproxy("me", "other"), microsocks("me", "other")]
    store(own_database, [entry_for(server) for server in servers], site.host)
    with pytest.raises(FetchError) as raised:
        fetcher_for(site, database_url=own_database).fetch("/")
    shown = "".join(traceback.format_exception(raised.value))
    assert "s3cret" not in shown + caplog.text + str(project.log_lines())
    assert not site.visits
    assert [row.is_active for row in pairs(own_database)] == [False, False]


def test_a_large_dead_pool_is_not_tried_to_its_end(web, fetcher_for, own_database):
    site, port = web.site(), free_port()
    store(
        own_database, [Proxy("127.0.0.1", port, "http", f"u{n}", "p") for n in range(40)], site.host
    )
    with pytest.raises(FetchError, match="gave up"):
        fetcher_for(site, database_url=own_database).fetch("/")
    assert sum(row.failure_count for row in pairs(own_database)) == 30


@pytest.mark.parametrize(("sticky", "opinions"), [(False, 2), (True, 1)])
def test_a_403_gets_a_second_opinion_unless_the_domain_is_sticky(
    web, fetcher_for, tinyproxy, own_database, sticky, opinions
):
    site = web.site({"/private": Reply(403)})
    store(own_database, [parse_url(tinyproxy().url) for _ in range(2)], site.host)
    with pytest.raises(FetchError, match="403"):
        fetcher_for(site, database_url=own_database, sticky=sticky).fetch("/private")
    assert len(site.visits_to("/private")) == len({visit.peer for visit in site.visits}) == opinions


@pytest.mark.parametrize("require_proxy", [False, True])
def test_a_robots_redirect_to_another_host_stays_on_its_proxy(
    web, fetcher_for, tinyproxy, own_database, require_proxy
):
    keeper = web.site({"/rules": robots("Disallow: /private")})
    site = web.site({"/robots.txt": redirect(keeper.url("/rules"))})
    store(own_database, [parse_url(tinyproxy().url) for _ in range(2)], site.host)
    fetcher = fetcher_for(site, database_url=own_database, require_proxy=require_proxy)
    assert "/private" in fetcher.get_robots_txt()
    assert [visit.peer for visit in keeper.visits] == [visit.peer for visit in site.visits]


def test_a_robots_redirect_to_a_configured_domain_goes_by_that_domains_rules(
    web, fetcher_for, tinyproxy, own_database
):
    keeper = web.site({"/rules": robots("Disallow: /private")})
    site = web.site({"/robots.txt": redirect(keeper.url("/rules"))})
    store(own_database, [parse_url(tinyproxy().url)], site.host)
    domains = {site.host: {"require_proxy": True}, keeper.host: {}}
    fetcher = fetcher_for(site, database_url=own_database, domains=domains)
    assert "/private" in fetcher.get_robots_txt()
    assert keeper.visits[0].peer != site.visits[0].peer


def test_two_banned_proxies_do_not_waive_robots_txt(web, fetcher_for, tinyproxy, own_database):
    servers = [tinyproxy() for _ in range(3)]

    def unless_banned(reply):
        return lambda visit: reply if visit.peer == servers[2].outgoing else Reply(403)

    rules = {"/robots.txt": unless_banned(robots("Disallow: /private"))}
    site = web.site(rules, fallback=unless_banned(content("ok")))
    store(own_database, [parse_url(server.url) for server in servers], site.host)
    fetcher = fetcher_for(site, database_url=own_database)
    assert fetcher.fetch("/") == "ok"
    with pytest.raises(FetchError, match="disallowed"):
        fetcher.fetch("/private")
    assert "/private" not in site.paths


def test_a_real_403_for_robots_txt_costs_two_requests(web, fetcher_for, tinyproxy, own_database):
    site = web.site({"/robots.txt": Reply(403)}, fallback=content("ok"))
    store(own_database, [parse_url(tinyproxy().url) for _ in range(3)], site.host)
    fetcher = fetcher_for(site, database_url=own_database)
    assert [fetcher.fetch(f"/{n}") for n in range(3)] == ["ok"] * 3
    assert site.paths == ["/robots.txt", "/robots.txt", "/0", "/1", "/2"]
    assert len({visit.peer for visit in site.visits[2:]}) == 3


@pytest.mark.parametrize(("said", "expected"), [({}, 3), ({"Proxy-Connection": "Keep-Alive"}, 1)])
def test_a_relaying_proxy_is_used_again_only_if_it_offers(
    web, fetcher_for, own_database, said, expected
):
    site, large = web.site(), "Comes in several reads. " * 50_000
    replies = {"/robots.txt": (404, b""), "/": (200, large.encode()), "/1": (200, b"small")}
    pages = {site.url(path): Reply(*reply, said) for path, reply in replies.items()}
    proxy = web.site(pages, host="127.0.0.1")
    store(own_database, [parse_url(proxy.origin)], site.host)
    fetcher = fetcher_for(site, database_url=own_database)
    assert [fetcher.fetch("/"), fetcher.fetch("/1")] == [large, "small"]
    assert len({visit.peer_port for visit in proxy.visits}) == expected


@pytest.mark.parametrize("is_trusted", [True, False])
def test_a_tls_proxy_is_checked_for_plain_pages_too(web, fetcher_for, own_database, is_trusted):
    site, proxy = web.site(), web.site(fallback=content("ok"), tls=True, host="127.0.0.1")
    store(own_database, [parse_url(proxy.origin)], site.host)
    ca_file = web.ca_file if is_trusted else None
    fetcher = fetcher_for(site, database_url=own_database, ca_file=ca_file)
    with nullcontext() if is_trusted else pytest.raises(FetchError):
        assert fetcher.fetch("/") == "ok"
    assert bool(proxy.visits) == is_trusted


def test_pools_are_not_used_unless_named(web, fetcher_for, own_database):
    site = web.site({"/": content("direct")})
    store(own_database, [Proxy("127.0.0.1", free_port())], site.host)
    assert fetcher_for(site).fetch("/") == "direct"


def test_service_rotates_and_counts(session, database_url):
    service = ProxyService(session)
    picks = [service.get_proxy_for_domain(1) for _ in range(6)]
    assert picks[0] == {
        "proxy_id": 1,
        "proxy_url": "127.0.0.1",
        "proxy_port": 1,
        "proxy_protocol": "http",
        "proxy_username": "me",
        "proxy_password": "s3cret",
    }
    assert [pick["proxy_id"] for pick in picks] == [1, 2, 3] * 2
    service.mark_proxy_used(1, 1, True, 120)
    service.mark_proxy_used(1, 2, False)
    service.mark_proxy_used(1, 99, False)
    service.mark_proxy_used(99, 1, False)
    counts = [
        (r.success_count, r.failure_count, r.avg_response_time_ms) for r in pairs(database_url)
    ]
    assert counts == [(1, 0, 120), (0, 1, None), (0, 0, None)]
    with pytest.raises(NoProxyAvailableError):
        service.get_proxy_for_domain(99)


def test_the_fifth_failure_in_a_row_benches(session, database_url):
    service = ProxyService(session)
    for success in [False] * 4 + [True] + [False] * 4:
        service.mark_proxy_used(1, 1, success)
    assert pairs(database_url)[0].is_active
    service.mark_proxy_used(1, 1, False)
    assert not pairs(database_url)[0].is_active
    assert {service.get_proxy_for_domain(1)["proxy_id"] for _ in range(4)} == {2, 3}
    for proxy_id in [2, 3] * 5:
        service.mark_proxy_used(1, proxy_id, False)
    with pytest.raises(NoProxyAvailableError):
        service.get_proxy_for_domain(1)


def test_a_pair_that_an_operator_disabled_meanwhile_is_counted_and_stays_off(session, database_url):
    session.execute(update(AssignmentRow).filter_by(proxy_id=1).values(is_active=False))
    ProxyService(session).mark_proxy_used(1, 1, True, 50)
    row = pairs(database_url)[0]
    assert (row.success_count, row.is_active) == (1, False)


def test_service_follows_the_domains_strategy(project, own_database):
    project.write("treadlight.yaml", "domains: {shop.example: {strategy: geo}}")
    countries = enumerate(["DE", "DE", "FR"], 1)
    store(own_database, [Proxy("127.0.0.1", n, country_code=code) for n, code in countries])
    engine = open_database(own_database)
    with Session(engine) as session:
        picks = [ProxyService(session).get_proxy_for_domain(1)["proxy_id"] for _ in range(4)]
    engine.dispose()
    assert picks == [1, 3, 2, 3]


def test_processes_on_postgres_rotate_evenly_and_lose_no_count(postgres):
    url = postgres.new_database()
    store(url, THREE)
    context = multiprocessing.get_context("forkserver")
    with ProcessPoolExecutor(3, context, context.Barrier(3).wait, (60,)) as processes:
        picks = sum(processes.map(rotate, [url] * 3, [20] * 3), Counter())
    assert picks == {1: 20, 2: 20, 3: 20}
    assert [row.success_count for row in pairs(url)] == [20] * 3
