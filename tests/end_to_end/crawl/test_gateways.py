"""Providers' gateways, played by scripted sites that relay nothing."""

import json
from dataclasses import replace
from itertools import pairwise
from urllib.parse import urlsplit

import pytest

from crawler.client import Fetcher
from tests.support.project import QUICK
from tests.support.replies import HANG_UP, Reply, content, in_turn, page, robots

SPENT = Reply(402, b"Bandwidth limit reached.", {"X-Webshare-Reason": "bandwidthlimit"})
KEPT = {"Proxy-Connection": "keep-alive"}


def gateway(web, site, own=lambda visit: None, offers=KEPT):
    """Answers as `site` would, unless `own` has a reply of the gateway's."""

    def answer(visit):
        reply = own(visit) or site.pages.get(urlsplit(visit.path).path, site.fallback)
        return replace(reply, headers=reply.headers | offers)

    return web.site(fallback=answer, host="127.0.0.1")


def import_rotating(project, proxy, site):
    listing = project.write("gateway.txt", proxy.origin)
    project.run("proxies", "import", listing, "--domain", site.host, "--rotating")


def proxy_states(project):
    return [
        json.loads(x)["state"] for x in project.run("proxies", "list", "--json").stdout.splitlines()
    ]


def test_a_spent_quota_is_named_and_its_tries_are_spaced(web, project):
    site = web.catalogue(1)
    proxy = gateway(web, site, lambda visit: SPENT)
    project.configure([site])
    project.import_proxies([proxy.origin], site)
    summary = project.crawl(status=3).output.splitlines()[-1]
    assert "quota is spent" in summary and "bandwidthlimit" in summary
    assert len(proxy.gaps) == 4 and all(gap >= 0.05 * 2**n for n, gap in enumerate(proxy.gaps))


def test_a_gateways_error_is_never_content_even_with_a_200(web, project):
    site, error = web.catalogue(1), content("No peer", headers={"x-brd-err-code": "peer_30000"})
    proxy = gateway(web, site, lambda visit: visit.path.endswith("/1") and error)
    project.configure([site])
    project.import_proxies([proxy.origin], site)
    project.crawl(status=3)
    assert [row["url"] for row in project.export("pages")] == [site.url()]


def test_a_busy_gateway_rests_unbenched_and_the_site_is_not_blamed(web, project):
    busy = Reply(429, headers={"X-Crawlera-Error": "too_many_conns", "Retry-After": "0.1"})
    site = web.catalogue(1)
    proxy = gateway(web, site, in_turn(*[busy] * 7, None))
    project.configure([site])
    project.import_proxies([proxy.origin], site)
    assert "0 refused" in project.crawl().output
    assert min(proxy.gaps[:7]) >= 0.1 and proxy_states(project) == ["active"]


def test_a_gateway_that_stays_busy_ends_the_run(web, project):
    site = web.catalogue(1, tls=True)
    proxy = web.site(fallback=Reply(429, headers={"Retry-After": "0.01"}), host="127.0.0.1")
    project.configure([site])
    project.import_proxies([proxy.origin], site)
    assert "the proxy is busy" in project.crawl(status=3).output.splitlines()[-1]


@pytest.mark.parametrize("bad", [Reply(403), Reply(502), HANG_UP], ids=["403", "502", "hang-up"])
def test_bad_exits_of_a_rotating_gateway_lose_no_page_and_bench_nothing(web, project, bad):
    site = web.catalogue(8)
    proxy = gateway(web, site, lambda visit: len(proxy.visits_to(visit.path)) < 3 and bad)
    project.configure([site], {"retry_backoff_base": 0.01})
    import_rotating(project, proxy, site)
    project.crawl()
    assert len(project.export("pages")) == 9 and proxy_states(project) == ["active"]
    assert len({visit.peer_port for visit in proxy.visits}) == len(proxy.visits)


def test_a_page_that_every_exit_is_forbidden_is_asked_a_few_times(web, project):
    site = web.catalogue(20, {"/20": Reply(403)})
    proxy = gateway(web, site)
    project.configure([site])
    import_rotating(project, proxy, site)
    assert "1 forbidden" in project.crawl().output
    assert len(proxy.visits_to(site.url("/20"))) == 3


@pytest.mark.parametrize("sticky", [True, False])
@pytest.mark.parametrize("client", ["crawl", "Fetcher"])
def test_under_sticky_the_first_exit_that_works_is_kept(web, project, client, sticky):
    site = web.catalogue(2)
    proxy = gateway(web, site, in_turn(Reply(403), None), offers={} if sticky else KEPT)
    project.configure([site], {"sticky": sticky})
    import_rotating(project, proxy, site)
    if client == "crawl":
        project.crawl()
    else:
        with Fetcher(QUICK | {"sticky": sticky, "state_dir": project.state_dir}) as fetcher:
            assert all(fetcher.fetch(site.url(path)) for path in site.pages)
    is_new = [before.peer_port != after.peer_port for before, after in pairwise(proxy.visits)]
    assert is_new == [True] + [not sticky] * 3


def test_a_4xx_for_robots_txt_replaces_no_good_rules_at_once(web, project):
    site = web.site({"/": page(links=["/private"]), "/private": page()})
    site.pages["/robots.txt"] = in_turn(robots("Disallow: /private"), Reply(404))
    project.configure([site], {"cache_ttl": 0})
    project.crawl()
    project.crawl("-a", "refresh=1")
    assert not site.visits_to("/private")
    for _ in range(2):
        project.crawl()
    assert (len(site.visits_to("/private")), len(site.visits_to("/robots.txt"))) == (2, 3)


def test_a_bare_403_from_a_gateway_is_not_kept_as_the_rules(web, project):
    site, spent = web.catalogue(2, {"/robots.txt": robots("Disallow: /2")}), [Reply(403)]
    proxy = gateway(web, site, lambda visit: spent and spent[0])
    project.configure([site])
    project.import_proxies([proxy.origin], site)
    project.crawl(status=3)
    spent.clear()
    project.crawl()
    assert not proxy.visits_to(site.url("/2")) and len(project.export("pages")) == 2


def test_a_subdomains_pool_shares_its_domains_gate_and_can_be_paused_alone(web, project):
    site = web.catalogue(2)
    bare, www = gateway(web, site), gateway(web, site)
    starts = ["http://shop.test/", "http://www.shop.test/"]
    domains = {"shop.test": {"start_urls": starts, "request_delay": 0.1, "cache_ttl": 0}}
    project.configure([], domains=domains, require_proxy=True)
    for name, proxy in (("shop.test", bare), ("www.shop.test", www)):
        project.run("proxies", "import", project.write("list", proxy.origin), "--domain", name)
    project.crawl()
    assert {urlsplit(path).hostname for path in www.paths} == {"www.shop.test"}
    times = sorted(visit.at for visit in (*bare.visits, *www.visits))
    assert len(times) == 8 and min(b - a for a, b in pairwise(times)) >= 0.1
    project.run("pause", "www.shop.test")
    assert "www.shop.test is paused" in project.crawl(status=3).output
    assert (len(bare.visits), len(www.visits)) == (7, 4)


def test_a_subdomains_dead_pool_leaves_the_rest_of_its_domain_to_finish(web, project):
    site = web.catalogue(5)
    pools = {"shop.test": gateway(web, site), "www.shop.test": web.broken_proxy("407")}
    domains = {"shop.test": {"start_urls": [f"http://{name}/" for name in pools]}}
    project.configure([], domains=domains, require_proxy=True)
    for name, proxy in pools.items():
        project.run("proxies", "import", project.write("list", proxy.origin), "--domain", name)
    assert "(pool: www.shop.test)" in project.crawl(status=3).output
    assert len(project.export("pages")) == 6


def test_busy_from_two_proxies_is_the_sites_rate_limit_if_a_site_could_have_said_it(web, project):
    site = web.catalogue(1)
    limit = Reply(429, headers={"X-Error-Description": "Slow down", "Retry-After": "3600"})
    proxies = [gateway(web, site, lambda visit: limit) for _ in range(4)]
    project.configure([site])
    project.import_proxies([proxy.origin for proxy in proxies], site)
    assert "rate_limited" in project.crawl(status=3).output
    assert sum(len(proxy.visits) for proxy in proxies) == 2


def test_under_sticky_an_exit_that_gets_only_robots_txt_is_left(web, project):
    site = web.catalogue(2)

    def first_exit_is_banned(visit):
        is_first = visit.peer_port == proxy.visits[0].peer_port
        return is_first and not visit.path.endswith("/robots.txt") and Reply(403)

    proxy = gateway(web, site, first_exit_is_banned)
    project.configure([site], {"sticky": True})
    import_rotating(project, proxy, site)
    assert "3 fetched" in project.crawl().output
    assert len({visit.peer_port for visit in proxy.visits}) == 2
