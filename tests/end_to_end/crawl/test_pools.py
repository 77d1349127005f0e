import base64
from collections import Counter
from contextlib import ExitStack, closing

import pytest

from tests.support.outcome import Outcome
from tests.support.real_proxies import Tinyproxy
from tests.support.replies import Reply, challenge, in_turn, page, redirect, robots
from tests.support.web import PROXY_FAULTS

PASSWORD = "correct-horse.battery"


def peers(site):
    return {visit.peer for visit in site.visits}


@pytest.fixture(scope="module")
def proxies():
    with ExitStack() as stack:
        yield [stack.enter_context(closing(Tinyproxy("user", PASSWORD))).start() for _ in range(3)]


@pytest.fixture(scope="module")
def crawl(shared_web, shared_project, crawl_together, proxies):
    web = shared_web
    keeper = web.site({"/rules.txt": robots()})
    elsewhere = web.catalogue(1, {"/landing": page()})
    unpooled = web.catalogue(1, {"/landing": page()})
    hopping = {
        "/robots.txt": redirect(keeper.url("/rules.txt")),
        "/1": redirect(elsewhere.url("/landing")),
        "/2": redirect(unpooled.url("/landing")),
    }
    pooled = {
        "plain": web.catalogue(8),
        "secure": web.catalogue(8, tls=True),
        "hopping": web.catalogue(2, hopping),
        "challenging": web.catalogue(3, {"/1": in_turn(challenge(), page())}),
        "picky": web.catalogue(2, {"/1": in_turn(Reply(403), page()), "/2": Reply(403)}),
    }
    shared_project.import_proxies([proxy.url for proxy in proxies[:2]], *pooled.values())
    shared_project.import_proxies([proxies[2].url], elsewhere)
    settings = {"ca_file": str(web.ca_file), "request_delay": 0.1, "challenge_backoff": 0.5}
    outcome = crawl_together(
        elsewhere=elsewhere,
        unpooled=unpooled,
        **{name: (site, settings) for name, site in pooled.items()},
    )
    outcome.keeper = keeper
    return outcome


@pytest.mark.parametrize("name", ["plain", "secure"])
def test_a_pool_takes_turns_under_one_pace(crawl, proxies, name):
    site = getattr(crawl, name)
    turns = Counter(visit.peer for visit in site.visits)
    assert turns == {proxies[0].outgoing: 5, proxies[1].outgoing: 5}
    assert min(site.gaps) >= 0.1
    assert len(crawl.pages(site)) == 9


def test_attempts_name_the_proxy_that_the_site_saw(crawl, proxies):
    address = {proxy.outgoing: proxy.address for proxy in proxies}
    recorded = [row["proxy"] for row in crawl.attempts(crawl.secure)]
    assert recorded == [address[visit.peer] for visit in crawl.secure.visits]


def test_a_redirect_uses_the_pool_of_the_domain_it_leads_to(crawl, proxies):
    assert "/landing" in crawl.elsewhere.paths
    assert peers(crawl.elsewhere) == {proxies[2].outgoing}
    assert "/landing" in crawl.unpooled.paths
    assert peers(crawl.unpooled).isdisjoint(proxy.outgoing for proxy in proxies)


def test_a_robots_redirect_to_an_unknown_host_stays_in_the_pool(crawl, proxies):
    [visit] = crawl.keeper.visits
    assert visit.peer in (proxies[0].outgoing, proxies[1].outgoing)


def test_a_challenge_pauses_every_proxy(crawl):
    assert crawl.challenging.gaps[crawl.challenging.paths.index("/1")] >= 0.5


def test_a_403_gets_one_second_opinion(crawl):
    for path in ("/1", "/2"):
        first, second = crawl.picky.visits_to(path)
        assert first.peer != second.peer
    assert crawl.pages(crawl.picky).keys() == {"/", "/1"}


def test_no_site_is_sent_the_proxys_credentials(crawl):
    for site in (crawl.plain, crawl.secure, crawl.unpooled):
        assert {visit.headers["Proxy-Authorization"] for visit in site.visits} == {None}


def test_the_password_is_only_in_the_database(crawl):
    secrets = [PASSWORD.encode(), base64.b64encode(f"user:{PASSWORD}".encode())]
    files = [path for path in crawl.project.state_dir.rglob("*") if path.is_file()]
    places = {path: path.read_bytes() for path in files if "treadlight.db" not in path.name}
    places |= {"output": crawl.output.encode(), "export": str(crawl.attempts(crawl.plain)).encode()}
    assert [place for place, data in places.items() if any(it in data for it in secrets)] == []


def test_broken_proxies_cost_no_page_and_no_retry(web, project, tinyproxy):
    good, dead, locked = tinyproxy(), tinyproxy(), tinyproxy("user", PASSWORD)
    dead.stop()
    broken = [web.broken_proxy(fault).origin for fault in PROXY_FAULTS]
    wrong_password = locked.url.replace(PASSWORD, "not-the-password")
    sites = [web.catalogue(2), web.catalogue(2, tls=True)]
    project.configure(sites, {"ca_file": str(web.ca_file), "timeout": 1, "max_retries": 0})
    project.import_proxies([*broken, dead.url, wrong_password, good.url], *sites)

    outcome = Outcome(project, project.crawl("-L", "DEBUG"))

    for site in sites:
        assert outcome.pages(site).keys() == {"/", "/1", "/2"}
        assert peers(site) == {good.outgoing}
        refused = [row for row in outcome.attempts(site) if row["proxy"] == locked.address]
        assert {row["verdict"] for row in refused} == {"proxy_error"}
    assert "not-the-password" not in outcome.output


def test_five_failures_bench_a_proxy_for_that_domain_only(web, project, tinyproxy):
    first, second = tinyproxy(), tinyproxy()
    hostile, friendly = web.catalogue(20), web.catalogue(20)
    for path, reply in dict(hostile.pages).items():
        hostile.pages[path] = lambda visit, reply=reply: (
            Reply(403) if visit.peer == second.outgoing else reply
        )
    project.configure({hostile: {}, friendly: {"request_delay": 0.1}})
    project.import_proxies([first.url, second.url], hostile, friendly)

    project.crawl()

    assert sum(visit.status == 403 for visit in hostile.visits) == 5
    assert sum(visit.status == 200 for visit in hostile.visits) == 21
    assert sum(visit.peer == second.outgoing for visit in friendly.visits) == 11


def ban(site, servers):
    banned = {server.outgoing for server in servers}
    for path, reply in dict(site.pages).items():
        site.pages[path] = lambda visit, reply=reply: Reply(403) if visit.peer in banned else reply


def test_two_banned_proxies_do_not_waive_robots_txt_and_a_real_403_costs_no_more(
    web, project, tinyproxy
):
    servers = [tinyproxy() for _ in range(4)]
    hostile = web.catalogue(3, {"/robots.txt": robots("Disallow: /2")})
    ban(hostile, servers[:2])
    ruleless, closed = web.catalogue(3, {"/robots.txt": Reply(403)}), web.site(fallback=Reply(403))
    project.configure([hostile, ruleless, closed])
    project.import_proxies([server.url for server in servers], hostile, ruleless, closed)

    project.crawl(status=3)

    assert set(hostile.page_paths) == {"/", "/1", "/3"}
    assert sorted(ruleless.paths) == ["/", "/1", "/2", "/3", "/robots.txt", "/robots.txt"]
    assert closed.paths == ["/robots.txt", "/robots.txt", "/", "/"]


def test_a_proxy_that_was_only_down_does_not_vouch_for_a_403_on_robots_txt(web, project, tinyproxy):
    servers = [tinyproxy() for _ in range(3)]
    site = web.catalogue(3, {"/robots.txt": in_turn(Reply(502), robots("Disallow: /2"))})
    ban(site, servers[1:])
    project.configure([site])
    project.import_proxies([server.url for server in servers], site)
    project.crawl()
    assert set(site.page_paths) == {"/", "/1", "/3"}


def test_a_dead_pool_stops_the_domain_and_nothing_goes_direct(web, project, tinyproxy):
    site, proxy, ambient = web.catalogue(2), tinyproxy(), web.broken_proxy("502")
    proxy.stop()
    project.configure([site])
    project.import_proxies([proxy.url], site)
    project.environment |= {"http_proxy": ambient.origin, "no_proxy": site.host}

    run = project.crawl(status=3)

    assert site.visits == ambient.visits == []
    assert site.host in run.output
    assert "its proxies are benched" in run.output and "disabled" not in run.output
